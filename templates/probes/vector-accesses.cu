// probe: vector-accesses
// tries: loads and stores of four elements at once
#include "probe.h"

__global__ void vector_accesses(const int *in, float *out)
{
    int t = threadIdx.x;
    if (t < THREADS / 4) {
        int4 four = ((const int4 *)in)[t];
        ((float4 *)out)[t] = make_float4(four.w, four.z, four.y, four.x);
    }
}

int main()
{
    Probe<float> probe;
    vector_accesses<<<1, THREADS>>>(probe.in, probe.out);
    probe.fetch();
    for (int t = 0; t < THREADS; t++)
        probe.expect("a float4 made from an int4", 0, t, (t ^ 3) + 1.0f);
    return probe.finish();
}
