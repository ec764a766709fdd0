// One known fault in each kernel. The arguments name those to run: some faults end a program's use of the device.
#include <cuda_runtime.h>
#include <string.h>

__global__ void shared_race(int *out)
{
    __shared__ int cells[64];
    cells[threadIdx.x] = threadIdx.x;
    __syncthreads();
    cells[threadIdx.x] = 1;
    out[threadIdx.x] = cells[63 - threadIdx.x];
}

__global__ void global_race(int *out)
{
    out[0] += blockIdx.x + 1;
}

__global__ void unset_global(const int *unset, int *out)
{
    out[0] = unset[0];
}

__global__ void unset_shared(int *out, int index)
{
    __shared__ int cells[4];
    cells[0] = 1;
    out[0] = cells[index];
}

__global__ void past_shared(int *out, int index)
{
    __shared__ int cells[4];
    cells[0] = 1;
    cells[index] = 2;
    out[0] = cells[0];
}

__global__ void past_local(int *out, int index)
{
    int cells[4] = {1, 2, 3, 4};
    out[0] = cells[index];
}

__global__ void misaligned(int *out, int offset)
{
    *(int *)((char *)out + offset) = 1;
}

__global__ void split_barrier(int *out)
{
    if (threadIdx.x < 16) {
        out[threadIdx.x] = 1;
        __syncthreads();
    } else {
        __syncthreads();
        out[threadIdx.x] = 2;
    }
}

__global__ void past_global(int *out, int index)
{
    out[index] = 1;
}

int main(int argc, char **argv)
{
    int *out, *unset;
    cudaMalloc(&out, 64 * sizeof(int));
    cudaMalloc(&unset, sizeof(int));
    cudaMemset(out, 0, 64 * sizeof(int));
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "shared_race"))
            shared_race<<<1, 64>>>(out);
        if (!strcmp(argv[i], "global_race"))
            global_race<<<2, 1>>>(out);
        if (!strcmp(argv[i], "unset_global"))
            unset_global<<<1, 1>>>(unset, out);
        if (!strcmp(argv[i], "unset_shared"))
            unset_shared<<<1, 1>>>(out, 1);
        if (!strcmp(argv[i], "past_shared"))
            past_shared<<<1, 1>>>(out, 4);
        if (!strcmp(argv[i], "past_local"))
            past_local<<<1, 1>>>(out, 4);
        if (!strcmp(argv[i], "misaligned"))
            misaligned<<<1, 1>>>(out, 1);
        if (!strcmp(argv[i], "split_barrier"))
            split_barrier<<<1, 32>>>(out);
        if (!strcmp(argv[i], "past_global"))
            past_global<<<1, 1>>>(out, 64);
    }
    cudaDeviceSynchronize();
    cudaFree(unset);
    cudaFree(out);
}
