// probe: doubles
// tries: doubles, with all 53 bits and their whole range
// known: CuMetal's doubles have about 48 bits, unless the runner's flags have --fp64=ieee64
#include "probe.h"

__device__ double add(double a, double b)
{
    return a + b;
}

__global__ void doubles(const int *in, double *out)
{
    int t = threadIdx.x;
    double x = in[t];
    out[t] = add(1.0, x * 0x1p-52);
    out[THREADS + t] = x * 0x1p600;
}

int main()
{
    Probe<double> probe;
    doubles<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++) {
        probe.expect("an addition in the last bit", 0, t, 1.0 + (t + 1) * 0x1p-52);
        probe.expect("a product beyond a float's range", 1, t, (t + 1) * 0x1p600);
    }
    return probe.finish();
}
