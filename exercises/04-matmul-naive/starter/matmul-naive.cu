// c (m x n) = a (m x k) times b (k x n), all row after row. See lesson.md.

constexpr int TILE = 16;

__global__ void multiply(const float *a, const float *b, float *c, int m, int n, int k)
{
    // TODO: work out this thread's row and column of c.
    // TODO: if there is such an element, multiply that row of a by that column of b, and store the sum.
}

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k)
{
    dim3 blocks(1, 1); // TODO: enough blocks to cover c.
    dim3 threads(TILE, TILE);
    multiply<<<blocks, threads>>>(a, b, c, m, n, k);
}
