#include "reference.h"

void reference(const float *data, struct expected *squares, struct expected *totals, int n, int blocks,
               int threads)
{
    for (int i = 0; i < n; i++) {
        squares[i].value = (double)data[i] * data[i];
        totals[i % (blocks * threads)].value += squares[i].value;
    }
}
