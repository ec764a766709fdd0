// Turns a picture grey, with one thread for each pixel.

// The eye is most sensitive to green. The weights add up to 256.
__device__ unsigned char brightness(int red, int green, int blue)
{
    return (77 * red + 150 * green + 29 * blue + 128) / 256;
}

__global__ void to_grey(const unsigned char *rgb, unsigned char *grey, int width, int height, int pitch)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        const unsigned char *pixel = rgb + y * pitch + 3 * x;
        grey[y * width + x] = brightness(pixel[0], pixel[1], pixel[2]);
    }
}

extern "C" void solve(const unsigned char *rgb, unsigned char *grey, int width, int height, int pitch)
{
    dim3 threads(32, 8); // a warp to a row
    dim3 blocks((width + threads.x - 1) / threads.x, (height + threads.y - 1) / threads.y);
    to_grey<<<blocks, threads>>>(rgb, grey, width, height, pitch);
}
