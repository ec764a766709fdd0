// probe: integer-atomics
// tries: 32-bit integer atomics, global and shared
#include "probe.h"

__global__ void integer_atomics(const int *in, int *out)
{
    __shared__ unsigned total;
    int t = threadIdx.x;
    if (t == 0)
        total = 0;
    __syncthreads();
    atomicAdd(&total, (unsigned)in[t]);
    atomicAdd(&out[0], in[t]);
    atomicMax(&out[1], in[t]);
    atomicOr(&out[2], in[t]);
    __syncthreads();
    if (t == 0)
        out[3] = total;
}

int main()
{
    Probe<int> probe;
    integer_atomics<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    probe.expect("a global atomicAdd", 0, 0, 2080);
    probe.expect("atomicMax", 0, 1, 64);
    probe.expect("atomicOr", 0, 2, 127);
    probe.expect("a shared atomicAdd", 0, 3, 2080);
    return probe.finish();
}
