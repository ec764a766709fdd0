// What every conformance probe shares. A probe prints "ok" and exits with 0, or prints the first wrong result.
#ifndef PROBE_H
#define PROBE_H

#include <cuda_runtime.h>
#include <stdio.h>
#include <time.h>

constexpr int THREADS = 64; // two warps
constexpr int ROWS = 24;
constexpr unsigned FULL_MASK = 0xffffffff;

// A kernel gets in[t] = t + 1, so that no compiler can work the answers out beforehand. Thread t stores its
// result number r in out[r * THREADS + t], which starts as 0. All the comparing is done on the host.
template <typename T> class Probe
{
  public:
    int *in = nullptr;
    T *out = nullptr;

    Probe()
    {
        int numbers[THREADS];
        for (int t = 0; t < THREADS; t++)
            numbers[t] = t + 1;
        check("cudaMalloc", cudaMalloc((void **)&in, sizeof numbers));
        check("cudaMalloc", cudaMalloc((void **)&out, sizeof results));
        check("cudaMemcpy", cudaMemcpy(in, numbers, sizeof numbers, cudaMemcpyHostToDevice));
        check("cudaMemset", cudaMemset(out, 0, sizeof results));
    }

    void check(const char *what, cudaError_t status)
    {
        if (status != cudaSuccess && is_first_fault())
            printf("%s failed: %s\n", what, cudaGetErrorString(status));
    }

    void fetch()
    {
        check("the launch", cudaGetLastError());
        check("the kernel", cudaDeviceSynchronize());
        check("cudaMemcpy", cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost));
    }

    void expect(const char *what, int row, int t, T expected)
    {
        T actual = results[row * THREADS + t];
        if (actual != expected && is_first_fault())
            printf("%s gave %.17g where %.17g is right\n", what, (double)actual, (double)expected);
    }

    bool is_first_fault() { return faults++ == 0; }

    int finish()
    {
        cudaFree(in);
        cudaFree(out);
        if (faults == 0)
            puts("ok");
        return faults > 0;
    }

  private:
    T results[ROWS * THREADS] = {};
    int faults = 0;
};

#endif
