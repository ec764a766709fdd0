// probe: barrier-counts
// tries: __syncthreads_count, _and and _or
// known: CuMetal lacks these up to 0.8.0
#include "probe.h"

__global__ void barrier_counts(const int *in, int *out)
{
    int t = threadIdx.x;
    out[t] = __syncthreads_count(in[t] > 24);
    out[THREADS + t] = __syncthreads_and(in[t] != 40) != 0;
    out[2 * THREADS + t] = __syncthreads_or(in[t] == 40) != 0;
}

int main()
{
    Probe<int> probe;
    barrier_counts<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++) {
        probe.expect("__syncthreads_count", 0, t, 40);
        probe.expect("__syncthreads_and", 1, t, 0);
        probe.expect("__syncthreads_or", 2, t, 1);
    }
    return probe.finish();
}
