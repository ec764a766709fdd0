// probe: struct-arguments
// tries: a struct passed to a kernel by value
// known: CuMetal has this right from 0.6.0
#include "probe.h"

struct Line {
    char tag;
    float slope;
    int offset;
};

__global__ void struct_arguments(const int *in, float *out, Line line)
{
    out[threadIdx.x] = line.slope * in[threadIdx.x] + line.offset + line.tag;
}

int main()
{
    Probe<float> probe;
    struct_arguments<<<1, THREADS>>>(probe.in, probe.out, Line{7, 0.5f, 100});
    probe.fetch();
    for (int t = 0; t < THREADS; t++)
        probe.expect("a sum of its members", 0, t, 0.5f * (t + 1) + 107);
    return probe.finish();
}
