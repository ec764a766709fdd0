__global__ void square(float *data, float *totals, int n)
{
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned chunk = (n - 1) / (gridDim.x * blockDim.x) + 1; // wrong: neighbours go to one thread
    float total = 0;

    for (unsigned i = thread * chunk; i < (thread + 1) * chunk && i < (unsigned)n; i++) {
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
