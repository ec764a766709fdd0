// out[i] = a[i] + b[i], with one thread for each element.

constexpr int THREADS = 256;

__global__ void add(const float *a, const float *b, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) // the last block may reach past the end
        out[i] = a[i] + b[i];
}

extern "C" void solve(const float *a, const float *b, float *out, int n)
{
    int blocks = (n + THREADS - 1) / THREADS;
    add<<<blocks, THREADS>>>(a, b, out, n);
}
