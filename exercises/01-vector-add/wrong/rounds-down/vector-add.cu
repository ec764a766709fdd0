constexpr int THREADS = 256;

__global__ void add(const float *a, const float *b, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = a[i] + b[i];
}

extern "C" void solve(const float *a, const float *b, float *out, int n)
{
    int blocks = n < THREADS ? 1 : n / THREADS; // wrong: rounds down
    add<<<blocks, THREADS>>>(a, b, out, n);
}
