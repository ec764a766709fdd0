// probe: local-tables
// tries: tables that are declared inside a kernel
// known: CuMetal has this right from 0.6.0
#include "probe.h"

struct Step {
    int across, down;
};

__global__ void local_tables(const int *in, int *out)
{
    const int primes[6] = {2, 3, 5, 7, 11, 13};
    Step steps[4] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}};
    int t = threadIdx.x;
    out[t] = primes[in[t] % 6];
    out[THREADS + t] = 10 * steps[in[t] % 4].across + steps[in[t] % 4].down;
}

int main()
{
    Probe<int> probe;
    local_tables<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    const int primes[6] = {2, 3, 5, 7, 11, 13};
    for (int t = 0; t < THREADS; t++) {
        probe.expect("a const table", 0, t, primes[(t + 1) % 6]);
        probe.expect("an array of structs", 1, t, 12 + 22 * ((t + 1) % 4));
    }
    return probe.finish();
}
