// grey = the brightness of each pixel of rgb, whose rows are pitch bytes apart. See lesson.md.

// The eye is most sensitive to green. The weights add up to 256.
__device__ unsigned char brightness(int red, int green, int blue)
{
    return (77 * red + 150 * green + 29 * blue + 128) / 256;
}

__global__ void to_grey(const unsigned char *rgb, unsigned char *grey, int width, int height, int pitch)
{
    // TODO: work out this thread's x and y, and convert that pixel if there is one. This does only the first.
    if (threadIdx.x == 0 && threadIdx.y == 0)
        grey[0] = brightness(rgb[0], rgb[1], rgb[2]);
}

extern "C" void solve(const unsigned char *rgb, unsigned char *grey, int width, int height, int pitch)
{
    dim3 threads(32, 8);
    dim3 blocks(1, 1); // TODO: enough blocks to cover the picture.
    to_grey<<<blocks, threads>>>(rgb, grey, width, height, pitch);
}
