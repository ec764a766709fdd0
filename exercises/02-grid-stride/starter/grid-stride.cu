// Squares data[0..n-1] in place. totals[t] is the sum of the squares that thread t made. See lesson.md.

__global__ void square(float *data, float *totals, int n)
{
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    float total = 0;

    // TODO: this is right only while there is a thread for every element.
    if (thread < n) {
        data[thread] *= data[thread];
        total += data[thread];
    }

    totals[thread] = total;
}

// Leave the launch as it is: totals has one element for each of these threads.
extern "C" void solve(float *data, float *totals, int n, int blocks, int threads)
{
    square<<<blocks, threads>>>(data, totals, n);
}
