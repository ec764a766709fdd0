// probe: shared-float-atomics
// tries: atomicAdd of floats in shared memory
#include "probe.h"

__global__ void shared_float_atomics(const int *in, float *out)
{
    __shared__ float total;
    int t = threadIdx.x;
    if (t == 0)
        total = 0;
    __syncthreads();
    atomicAdd(&total, in[t] * 0.25f);
    __syncthreads();
    out[t] = total;
}

int main()
{
    Probe<float> probe;
    shared_float_atomics<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++)
        probe.expect("a shared atomicAdd", 0, t, 520.0f);
    return probe.finish();
}
