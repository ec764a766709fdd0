// probe: dynamic-shared-memory
// tries: a shared array that the launch sizes, beside a fixed one
#include "probe.h"

__global__ void dynamic_shared_memory(const int *in, int *out)
{
    extern __shared__ int sized_at_launch[];
    __shared__ int fixed[THREADS];
    int t = threadIdx.x;
    sized_at_launch[t] = in[t];
    fixed[t] = 100 * in[t];
    __syncthreads();
    out[t] = sized_at_launch[THREADS - 1 - t] + fixed[THREADS - 1 - t];
}

int main()
{
    Probe<int> probe;
    dynamic_shared_memory<<<1, THREADS, THREADS * sizeof(int)>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++)
        probe.expect("a read of both arrays", 0, t, 101 * (THREADS - t));
    return probe.finish();
}
