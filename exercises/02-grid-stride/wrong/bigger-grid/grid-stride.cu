__global__ void square(float *data, float *totals, int n, int total_count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        data[i] *= data[i];
    if (i < total_count)
        totals[i] = i < n ? data[i] : 0;
}

extern "C" void solve(float *data, float *totals, int n, int blocks, int threads)
{
    square<<<blocks + n / threads, threads>>>(data, totals, n, blocks * threads); // wrong: not the given grid
}
