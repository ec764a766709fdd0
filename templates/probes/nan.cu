// probe: nan
// tries: tests for NaN and infinity
// known: CuMetal has this right from 0.6.0
#include "probe.h"

__global__ void not_a_number(const int *in, int *out)
{
    int t = threadIdx.x;
    // A NaN in odd threads, and infinity in even ones.
    float x = __int_as_float(0x7f800000 + (in[t] + 1) % 2 * 0x400000);
    out[t] = x != x;
    out[THREADS + t] = isnan(x) != 0;
    out[2 * THREADS + t] = isinf(x) != 0;
}

int main()
{
    Probe<int> probe;
    not_a_number<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++) {
        probe.expect("x != x", 0, t, t % 2);
        probe.expect("isnan", 1, t, t % 2);
        probe.expect("isinf", 2, t, 1 - t % 2);
    }
    return probe.finish();
}
