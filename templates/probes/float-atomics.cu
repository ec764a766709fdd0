// probe: float-atomics
// tries: atomicAdd of floats in global memory
#include "probe.h"

__global__ void float_atomics(const int *in, float *out)
{
    atomicAdd(out, in[threadIdx.x] * 0.25f);
}

int main()
{
    Probe<float> probe;
    float_atomics<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    probe.expect("atomicAdd", 0, 0, 520.0f);
    return probe.finish();
}
