#include "spot.h"

void spot(struct input rgb, struct picks *grey, int width, int height, int pitch)
{
    (void)height;
    for (int64_t i; next_pick(grey, &i);) {
        int64_t red = i / width * pitch + 3 * (i % width);
        expect(grey, (int)(77 * at(rgb, red) + 150 * at(rgb, red + 1) + 29 * at(rgb, red + 2) + 128) >> 8, 0);
    }
}
