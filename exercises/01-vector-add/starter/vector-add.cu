// out[i] = a[i] + b[i] for every i below n. See lesson.md.

constexpr int THREADS = 256;

__global__ void add(const float *a, const float *b, float *out, int n)
{
    // TODO: work out which element is this thread's, and add it if there is such an element.
}

// Runs on the CPU. a, b and out point to GPU memory.
extern "C" void solve(const float *a, const float *b, float *out, int n)
{
    int blocks = 1; // TODO: enough blocks to give each of the n elements a thread.
    add<<<blocks, THREADS>>>(a, b, out, n);
}
