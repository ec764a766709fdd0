// probe: exact-rounding
// tries: __fmul_rn kept apart from __fadd_rn, and the sign of a rounded zero
// known: CuMetal has this wrong up to 0.8.0
#include "probe.h"

__global__ void exact_rounding(const int *in, int *out)
{
    int t = threadIdx.x;
    // The square is 1 + 2^-12 + 2^-26, and rounding it drops the last term. A fused multiply-add keeps it.
    float x = 1 + (in[t] - t) * 0x1p-13f;
    out[t] = __float_as_int(__fadd_rn(__fmul_rn(x, x), -1.0f));
    out[THREADS + t] = __float_as_int(roundf(-0.25f * x)) < 0;
}

int main()
{
    Probe<int> probe;
    exact_rounding<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++) {
        probe.expect("the bits of a product plus a number", 0, t, 0x39800000);
        probe.expect("the sign bit of roundf(-0.25)", 1, t, 1);
    }
    return probe.finish();
}
