#include "spot.h"

void spot(struct input a, struct input b, struct picks *out, int n)
{
    (void)n;
    for (int64_t i; next_pick(out, &i);)
        expect(out, at(a, i) + at(b, i), 0);
}
