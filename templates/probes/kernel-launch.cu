// probe: kernel-launch
// tries: grids and blocks of three dimensions
#include "probe.h"

__global__ void kernel_launch(const int *in, int *out)
{
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[block * THREADS + thread] = in[thread] + 100 * block;
}

int main()
{
    Probe<int> probe;
    kernel_launch<<<dim3(2, 3, 4), dim3(8, 4, 2)>>>(probe.in, probe.out);
    probe.fetch();
    for (int block = 0; block < 24; block++)
        for (int t = 0; t < THREADS; t++)
            probe.expect("a thread's number", block, t, t + 1 + 100 * block);
    return probe.finish();
}
