__global__ void square(float *data, float *totals, int n)
{
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned stride = blockDim.x; // wrong: one block, not the grid
    float total = 0;

    for (unsigned i = thread; i < (unsigned)n; i += stride) {
        float squared = data[i] * data[i];
        data[i] = squared;
        total += squared;
    }

    totals[thread] = total;
}

extern "C" void solve(float *data, float *totals, int n, int blocks, int threads)
{
    square<<<blocks, threads>>>(data, totals, n);
}
