#include "reference.h"

/* solve's arguments, on the host. Each output is an array of struct expected. */
void reference(const float *in, struct expected *out, int n)
{
    for (int i = 0; i < n; i++)
        out[i].value = 2.0 * in[i];
}
