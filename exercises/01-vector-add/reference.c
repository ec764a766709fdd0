#include "reference.h"

void reference(const float *a, const float *b, struct expected *out, int n)
{
    for (int i = 0; i < n; i++)
        out[i].value = (double)a[i] + b[i];
}
