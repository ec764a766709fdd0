// probe: event-timing
// tries: timing a kernel with events
// known: CuMetal has this right from 0.7.1; lab bench uses the host's clock there
#include "probe.h"

constexpr double LONG_ENOUGH_MS = 10; // to dwarf the cost of a launch
constexpr int TRIES = 5;              // a busy host can stretch any one of them

__global__ void churn(const int *in, unsigned *out, int rounds)
{
    unsigned x = in[threadIdx.x];
    for (int i = 0; i < rounds; i++)
        x = (x ^ x >> 7) * 1664525u + 1013904223u;
    out[threadIdx.x] = x;
}

static double now_ms()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main()
{
    Probe<unsigned> probe;
    cudaEvent_t start, stop;
    probe.check("cudaEventCreate", cudaEventCreate(&start));
    probe.check("cudaEventCreate", cudaEventCreate(&stop));
    churn<<<1, THREADS>>>(probe.in, probe.out, 1); // the first launch may load or compile the kernel
    probe.fetch();

    double host_ms = 0;
    float event_ms = 0;
    bool agree = false;
    for (int rounds = 1024, tries = 0; !agree && tries < TRIES && rounds < 1 << 28;) {
        double began_ms = now_ms();
        probe.check("cudaEventRecord", cudaEventRecord(start));
        churn<<<1, THREADS>>>(probe.in, probe.out, rounds);
        probe.check("cudaEventRecord", cudaEventRecord(stop));
        probe.check("the kernel", cudaDeviceSynchronize());
        host_ms = now_ms() - began_ms;
        probe.check("cudaEventElapsedTime", cudaEventElapsedTime(&event_ms, start, stop));
        agree = host_ms >= LONG_ENOUGH_MS && event_ms > host_ms / 2 && event_ms < host_ms * 2;
        tries += host_ms >= LONG_ENOUGH_MS;
        rounds *= 2;
    }
    if (!agree && probe.is_first_fault())
        printf("events gave %.2f ms for a kernel that took %.2f ms\n", event_ms, host_ms);
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
    return probe.finish();
}
