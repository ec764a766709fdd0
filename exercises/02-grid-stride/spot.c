#include "spot.h"

void spot(struct input data, struct picks *squares, struct picks *totals, int n, int blocks, int threads)
{
    for (int64_t i; next_pick(squares, &i);)
        expect(squares, at(data, i) * at(data, i), 0);
    for (int64_t thread; next_pick(totals, &thread);) {
        double total = 0;
        for (int64_t i = thread; i < n; i += (int64_t)blocks * threads)
            total += at(data, i) * at(data, i);
        expect(totals, total, 0);
    }
}
