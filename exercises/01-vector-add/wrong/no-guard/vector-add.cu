constexpr int THREADS = 256;

__global__ void add(const float *a, const float *b, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = a[i] + b[i]; // wrong: i may be n or more
}

extern "C" void solve(const float *a, const float *b, float *out, int n)
{
    int blocks = (n + THREADS - 1) / THREADS;
    add<<<blocks, THREADS>>>(a, b, out, n);
}
