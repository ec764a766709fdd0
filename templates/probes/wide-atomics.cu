// probe: wide-atomics
// tries: atomicAdd of 64-bit integers
#include "probe.h"

__global__ void wide_atomics(const int *in, unsigned long long *out)
{
    // The sum carries out of the low 32 bits many times.
    atomicAdd(out, (unsigned long long)(0xc0000000u + in[threadIdx.x]));
}

int main()
{
    Probe<unsigned long long> probe;
    wide_atomics<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    probe.expect("a 64-bit atomicAdd", 0, 0, THREADS * 0xc0000000ull + 2080);
    return probe.finish();
}
