// Multiplies matrices with one thread for each element of c.

constexpr int TILE = 16;

__global__ void multiply(const float *a, const float *b, float *c, int m, int n, int k)
{
    // x runs along a row, so that a warp's loads from b and its stores to c are coalesced.
    int row = blockIdx.y * TILE + threadIdx.y;
    int column = blockIdx.x * TILE + threadIdx.x;
    if (row < m && column < n) {
        float sum = 0;
        for (int i = 0; i < k; i++)
            sum += a[row * k + i] * b[i * n + column];
        c[row * n + column] = sum;
    }
}

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k)
{
    dim3 blocks((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    dim3 threads(TILE, TILE);
    multiply<<<blocks, threads>>>(a, b, c, m, n, k);
}
