/* Preloaded in place of a card: device memory is the host's, and a launch does nothing. */
#include <stdlib.h>
#include <string.h>

int cudaMalloc(void **pointer, size_t bytes)
{
    return (*pointer = malloc(bytes)) ? 0 : 2;
}

int cudaFree(void *pointer)
{
    free(pointer);
    return 0;
}

int cudaMemcpy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return 0;
}

/* The compute mode. */
int cudaDeviceGetAttribute(int *value)
{
    *value = getenv("CUDA_IS_EXCLUSIVE") ? 3 : 0;
    return 0;
}

#define SUCCEEDS(name)                                                                                       \
    int name(void)                                                                                           \
    {                                                                                                        \
        return 0;                                                                                            \
    }

SUCCEEDS(cudaMemset)
SUCCEEDS(cudaLaunchKernel)
SUCCEEDS(cudaDeviceSynchronize)
SUCCEEDS(cudaGetLastError)
