// probe: large-shared-memory
// tries: 48 KB of shared memory in a block
// known: an Apple GPU has 32 KB
#include "probe.h"

constexpr int WORDS = 48 * 1024 / sizeof(int);

__global__ void large_shared_memory(const int *in, int *out)
{
    extern __shared__ int words[];
    int t = threadIdx.x;
    words[WORDS - 1 - t] = in[t];
    __syncthreads();
    out[t] = words[WORDS - THREADS + t];
}

int main()
{
    Probe<int> probe;
    large_shared_memory<<<1, THREADS, WORDS * sizeof(int)>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++)
        probe.expect("a read near the end", 0, t, THREADS - t);
    return probe.finish();
}
