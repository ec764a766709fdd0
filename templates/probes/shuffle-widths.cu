// probe: shuffle-widths
// tries: shuffles within groups of 2, 4, 8 and 16 lanes
// known: CuMetal has this wrong up to 0.8.0
#include "probe.h"

__global__ void shuffle_widths(const int *in, int *out)
{
    int t = threadIdx.x;
    for (int width = 2; width <= 16; width *= 2, out += 4 * THREADS) {
        out[t] = __shfl_down_sync(FULL_MASK, in[t], 1, width);
        out[THREADS + t] = __shfl_up_sync(FULL_MASK, in[t], 1, width);
        out[2 * THREADS + t] = __shfl_xor_sync(FULL_MASK, in[t], width - 1, width);
        out[3 * THREADS + t] = __shfl_sync(FULL_MASK, in[t], 1, width);
    }
}

int main()
{
    Probe<int> probe;
    shuffle_widths<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int width = 2, row = 0; width <= 16; width *= 2, row += 4) {
        char what[4][40];
        const char *kinds[] = {"_down", "_up", "_xor", ""};
        for (int k = 0; k < 4; k++)
            snprintf(what[k], sizeof what[k], "__shfl%s_sync of width %d", kinds[k], width);
        for (int t = 0; t < THREADS; t++) {
            int place = t % width;
            probe.expect(what[0], row, t, (place + 1 < width ? t + 1 : t) + 1);
            probe.expect(what[1], row + 1, t, (place > 0 ? t - 1 : t) + 1);
            probe.expect(what[2], row + 2, t, (t ^ (width - 1)) + 1);
            probe.expect(what[3], row + 3, t, t - place + 2);
        }
    }
    return probe.finish();
}
