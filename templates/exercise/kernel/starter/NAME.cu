constexpr int THREADS = 256;

__global__ void scale(const float *in, float *out, int n)
{
    // TODO: double this thread's element, if there is such an element.
}

extern "C" void solve(const float *in, float *out, int n)
{
    scale<<<(n + THREADS - 1) / THREADS, THREADS>>>(in, out, n);
}
