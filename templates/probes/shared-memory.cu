// probe: shared-memory
// tries: shared arrays and barriers
#include "probe.h"

__global__ void shared_memory(const int *in, int *out)
{
    __shared__ int cells[THREADS];
    int t = threadIdx.x;
    cells[t] = in[t];
    __syncthreads();
    out[t] = cells[THREADS - 1 - t];
}

int main()
{
    Probe<int> probe;
    shared_memory<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++)
        probe.expect("a read of the other warp's cell", 0, t, THREADS - t);
    return probe.finish();
}
