#include "reference.h"

void reference(const unsigned char *rgb, struct expected *grey, int width, int height, int pitch)
{
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const unsigned char *pixel = &rgb[y * pitch + 3 * x];
            grey[y * width + x].value = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2] + 128) >> 8;
        }
}
