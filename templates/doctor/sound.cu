// A correct program whose counts are known: two warps store 64 ints, which is 8 sectors.
#include <cuda_runtime.h>

__global__ void number(int *out)
{
    out[threadIdx.x] = threadIdx.x;
}

int main()
{
    int *out, host[64] = {0};
    cudaMalloc(&out, sizeof host);
    number<<<1, 64>>>(out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    cudaFree(out);
    return host[63] == 63 ? 0 : 1;
}
