// probe: votes
// tries: ballots and votes in a warp
#include "probe.h"

__global__ void votes(const int *in, unsigned *out)
{
    int t = threadIdx.x;
    unsigned votes = __ballot_sync(FULL_MASK, in[t] % 4 == 0 || in[t] == 1);
    out[t] = votes;
    out[THREADS + t] = __popc(votes);
    out[2 * THREADS + t] = __any_sync(FULL_MASK, in[t] == 40) != 0;
    out[3 * THREADS + t] = __all_sync(FULL_MASK, in[t] != 40) != 0;
}

int main()
{
    Probe<unsigned> probe;
    votes<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++) {
        unsigned is_first_warp = t < 32;
        probe.expect("__ballot_sync", 0, t, 0x88888888u + is_first_warp);
        probe.expect("__popc", 1, t, 8 + is_first_warp);
        probe.expect("__any_sync", 2, t, !is_first_warp);
        probe.expect("__all_sync", 3, t, is_first_warp);
    }
    return probe.finish();
}
