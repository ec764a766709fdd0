// probe: constant-memory
// tries: a __constant__ array, filled from device memory
#include "probe.h"

__constant__ int table[THREADS];

__global__ void constant_memory(const int *in, int *out)
{
    out[threadIdx.x] = table[THREADS - in[threadIdx.x]];
}

int main()
{
    Probe<int> probe;
    probe.check("cudaMemcpyToSymbol",
                cudaMemcpyToSymbol(table, probe.in, THREADS * sizeof(int), 0, cudaMemcpyDeviceToDevice));
    constant_memory<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++)
        probe.expect("a read of the table", 0, t, THREADS - t);
    return probe.finish();
}
