// probe: constant-division
// tries: division and remainder by a constant
#include "probe.h"

__global__ void constant_division(const int *in, int *out)
{
    int t = threadIdx.x;
    int x = (in[t] - 30) * 1000003;
    out[t] = x / 3;
    out[THREADS + t] = x % 7;
    out[2 * THREADS + t] = (unsigned)x / 6;
}

int main()
{
    Probe<int> probe;
    constant_division<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++) {
        int x = (t - 29) * 1000003;
        probe.expect("x / 3", 0, t, x / 3);
        probe.expect("x % 7", 1, t, x % 7);
        probe.expect("an unsigned x / 6", 2, t, (unsigned)x / 6);
    }
    return probe.finish();
}
