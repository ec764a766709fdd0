// probe: async-copies
// tries: cudaMemcpyAsync to ordinary host memory
// known: CuMetal has this right from 0.6.0
#include "probe.h"

__global__ void async_copies(const int *in, int *out)
{
    out[threadIdx.x] = in[threadIdx.x];
}

int main()
{
    Probe<int> probe;
    async_copies<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    // A copy from the device to pageable memory has ended when the call returns.
    static int copy[THREADS];
    probe.check("cudaMemcpyAsync", cudaMemcpyAsync(copy, probe.out, sizeof copy, cudaMemcpyDeviceToHost, 0));
    if (copy[THREADS - 1] != THREADS && probe.is_first_fault())
        puts("the copy had not arrived when the call returned");
    probe.check("the copy", cudaDeviceSynchronize());
    return probe.finish();
}
