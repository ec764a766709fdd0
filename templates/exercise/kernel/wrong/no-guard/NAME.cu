constexpr int THREADS = 256;

__global__ void scale(const float *in, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 2 * in[i];
}

extern "C" void solve(const float *in, float *out, int n)
{
    scale<<<(n + THREADS - 1) / THREADS, THREADS>>>(in, out, n);
}
