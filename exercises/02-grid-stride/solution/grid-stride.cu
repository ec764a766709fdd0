// Squares data in place with a grid of any size. totals[t] is the sum of the squares that thread t made.

__global__ void square(float *data, float *totals, int n)
{
    // Unsigned, so that the last step past an n near INT_MAX cannot overflow.
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned stride = gridDim.x * blockDim.x;
    float total = 0;

    for (unsigned i = thread; i < (unsigned)n; i += stride) {
        float squared = data[i] * data[i];
        data[i] = squared;
        total += squared;
    }

    totals[thread] = total; // 0 from a thread that had no element
}

extern "C" void solve(float *data, float *totals, int n, int blocks, int threads)
{
    square<<<blocks, threads>>>(data, totals, n);
}
