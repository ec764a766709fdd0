#include <cstdio>
#include <cstdlib>

constexpr int THREADS = 256;

__global__ void count_multiples(int n, int divisor, int *count)
{
    int number = blockIdx.x * blockDim.x + threadIdx.x + 1;
    if (number % divisor == 0)
        atomicAdd(count, 1);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: N DIVISOR\n", stderr);
        return 2;
    }
    int n = atoi(argv[1]), divisor = atoi(argv[2]), count = 0, *device_count;
    cudaMalloc(&device_count, sizeof count);
    cudaMemset(device_count, 0, sizeof count);
    count_multiples<<<(n + THREADS - 1) / THREADS, THREADS>>>(n, divisor, device_count);
    cudaMemcpy(&count, device_count, sizeof count, cudaMemcpyDeviceToHost);
    cudaFree(device_count);
    printf("%d\n", count);
    return 0;
}
