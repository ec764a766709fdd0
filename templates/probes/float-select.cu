// probe: float-select
// tries: a float that ?: chooses in a device function
#include "probe.h"

__device__ float larger(float a, float b)
{
    return a > b ? a : b;
}

__global__ void float_select(const int *in, float *out)
{
    out[threadIdx.x] = larger(in[threadIdx.x] + 0.5f, 20.25f);
}

int main()
{
    Probe<float> probe;
    float_select<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++)
        probe.expect("the larger of two", 0, t, t < 19 ? 20.25f : t + 1.5f);
    return probe.finish();
}
