// probe: unsigned-min-max
// tries: atomicMin and atomicMax of unsigned numbers
// known: CuMetal has this right from 0.6.0
#include "probe.h"

__global__ void unsigned_min_max(const int *in, unsigned *out)
{
    int t = threadIdx.x;
    // Half of these would be negative as ints.
    unsigned x = (t % 2 ? 0x80000000u : 0u) + in[t];
    if (t == 0)
        out[0] = 0xffffffffu;
    __syncthreads();
    atomicMin(&out[0], x);
    atomicMax(&out[1], x);
}

int main()
{
    Probe<unsigned> probe;
    unsigned_min_max<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    probe.expect("atomicMin", 0, 0, 1u);
    probe.expect("atomicMax", 0, 1, 0x80000040u);
    return probe.finish();
}
