// The world as bit planes in global memory, and the two kernels that work on it. notes.md explains them.
#ifndef PLANES_CUH
#define PLANES_CUH

#include "goi.cuh"

constexpr int PLANES = 5; // bits for a cell

// A row of a tile is WORDS words. Its cell x is bit x / WORDS of word x % WORDS, so that neighbours are the
// same bit of neighbouring words. The lowest and the highest bit are halo.
constexpr int WORDS = 10;
constexpr int HALO = WORDS; // cells deep round a tile's own, and so the generations that it can play alone
constexpr unsigned OWN_BITS = 0x7ffffffe;
constexpr int STRIP = 30 * WORDS; // a tile's own columns

// In memory, a row's words are followed by copies of their outermost own bits, which are the halo of the
// strips on either side: two words for the west, and two for the east. The lowest bit of every word is a
// stamp, which is 0 except while blocks trade halos.
constexpr int EDGE_BITS = WORDS * PLANES / 2;
constexpr int WEST_EDGE = WORDS * PLANES, EAST_EDGE = WEST_EDGE + 2, SLOTS = EAST_EDGE + 2;

// The world is cut into upright strips, and those into groups of 32 rows. In a group the row is the innermost
// index, so a warp's accesses coalesce, and a thread finds all its slots at constant distances.
constexpr int SLOT_STRIDE = 32, STRIP_STRIDE = SLOTS * SLOT_STRIDE;

struct Layout {
    int rows, cols, strips;

    __host__ __device__ size_t size() const { return (size_t)((rows - 1) / 32 + 1) * strips * STRIP_STRIDE; }
    __device__ ptrdiff_t index(int strip, int row) const
    {
        return ((ptrdiff_t)(row / 32) * strips + strip) * STRIP_STRIDE + row % 32;
    }
};

inline Layout layout_of(int rows, int cols)
{
    return {rows, cols, (cols - 1) / STRIP + 1};
}

// Turns a grid of bytes into planes, with empty edges; a play of no generations fills those in. Here and
// below, pointers are to device memory.
void launch_pack(const uint8_t *grid, unsigned *world, Layout layout);

struct Tiling {
    int rows;            // that a block takes, halo included
    bool is_all_at_once; // the device runs all the blocks together
};

Tiling choose_tiling(Layout layout);

// Fills `next` with the world some generations on, and adds their deaths to *toll. It plays as many of the
// `wanted` generations as one launch can, and returns how many. `invaders`, unless null, land in the first.
// `mail` is room for two worlds, through which blocks trade halos.
int launch_play(const unsigned *world, const unsigned *invaders, unsigned *next, unsigned *mail,
                Layout layout, Tiling tiling, int wanted, unsigned long long *toll);

#endif
