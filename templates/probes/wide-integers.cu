// probe: wide-integers
// tries: 64-bit shifts and products
// known: CuMetal has this right from 0.7.0
#include "probe.h"

__global__ void wide_integers(const int *in, unsigned long long *out)
{
    int t = threadIdx.x;
    out[t] = 1ull << (in[t] - 1);
    out[THREADS + t] = (unsigned long long)in[t] * 0x123456789ull >> 3;
}

int main()
{
    Probe<unsigned long long> probe;
    wide_integers<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++) {
        probe.expect("a shift of 1ull", 0, t, 1ull << t);
        probe.expect("a 64-bit product", 1, t, (t + 1) * 0x123456789ull >> 3);
    }
    return probe.finish();
}
