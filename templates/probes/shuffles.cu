// probe: shuffles
// tries: shuffles across a whole warp
#include "probe.h"

__global__ void shuffles(const int *in, float *out)
{
    int t = threadIdx.x;
    float x = in[t] + 0.5f;
    out[t] = __shfl_down_sync(FULL_MASK, x, 3);
    out[THREADS + t] = __shfl_up_sync(FULL_MASK, x, 3);
    out[2 * THREADS + t] = __shfl_xor_sync(FULL_MASK, x, 17);
    out[3 * THREADS + t] = __shfl_sync(FULL_MASK, in[t], 31);
}

int main()
{
    Probe<float> probe;
    shuffles<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++) {
        int lane = t % 32;
        probe.expect("__shfl_down_sync", 0, t, (lane + 3 < 32 ? t + 3 : t) + 1.5f);
        probe.expect("__shfl_up_sync", 1, t, (lane >= 3 ? t - 3 : t) + 1.5f);
        probe.expect("__shfl_xor_sync", 2, t, (t ^ 17) + 1.5f);
        probe.expect("__shfl_sync", 3, t, t - lane + 32.0f);
    }
    return probe.finish();
}
