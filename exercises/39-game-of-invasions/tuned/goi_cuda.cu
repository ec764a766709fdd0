// Many generations in one launch, with a row of the tile in each thread's registers. notes.md explains it.
#include "halo.cuh"
#include "tile.cuh"

constexpr int MOST_GENERATIONS = 10000; // in a launch, so that a warp's toll fits 32 bits
constexpr int PACK_THREADS = 128;

static __device__ Cells load(const unsigned *row, int word, bool exists)
{
    Cells cells;
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        cells.plane[p] = exists ? row[(word * PLANES + p) * SLOT_STRIDE] : 0;
    return cells;
}

// The bits of a word whose columns lie in the world.
static __device__ unsigned columns_in(Layout layout, int strip, int word)
{
    int bits = (layout.cols - strip * STRIP - word + HALO + WORDS - 1) / WORDS;
    return __funnelshift_lc(~0u, 0, bits) & (strip > 0 ? ~0u : ~1u);
}

// A warp needs only the two beside it. So one that has contested cells does not hold up the whole block.
static __device__ void meet_neighbours()
{
    int warp = threadIdx.x / 32, warps = blockDim.x / 32;
    __syncwarp();
#pragma unroll
    for (int turn = 0; turn < 2; turn++) {
        int border = warp + (warp + turn + 1) % 2; // border b lies between warps b - 1 and b
        if (border > 0 && border < warps)
            asm volatile("bar.sync %0, 64;" ::"r"(border) : "memory");
    }
}

static __device__ void add_to_toll(unsigned deaths, unsigned long long *toll)
{
    for (int distance = 16; distance > 0; distance /= 2)
        deaths += __shfl_xor_sync(EVERY_LANE, deaths, distance);
    if (threadIdx.x % 32 == 0 && deaths > 0)
        atomicAdd(toll, (unsigned long long)deaths);
}

// Invaders take their cells whatever was to become of them. Returns how many they kill that had not fought.
static __device__ unsigned land(Cells &cells, const Cells &invaders, unsigned unharmed)
{
    unsigned taken = occupied(invaders);
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        cells.plane[p] = (cells.plane[p] & ~taken) | invaders.plane[p];
    return __popc(taken & unharmed);
}

// Those of a word who were alive before the generation, with no stranger beside them.
static __device__ unsigned unharmed(const SharedRow *tile, int word)
{
    int t = threadIdx.x;
    const SharedRow *rows[] = {&row_at(tile, t - 1), tile + t, &row_at(tile, t + 1)};
    Column columns[3];
#pragma unroll
    for (int side = -1; side <= 1; side++) {
        int other = (word + side + WORDS) % WORDS;
        columns[side + 1] = shifted(column_of(rows[0]->get(other), rows[1]->get(other), rows[2]->get(other)),
                                    word + side < 0, word + side == WORDS);
    }
    return occupied(rows[1]->get(word)) & ~fates_of(columns[0], columns[1], columns[2], 0, 0).mixed;
}

template <bool LANDS>
__global__ void __launch_bounds__(MOST_ROWS, 1)
    play(const unsigned *world, const unsigned *invaders, unsigned *next, unsigned *mail, Layout layout,
         int generations, unsigned long long *toll)
{
    // Odd and even generations each have a copy of the tile, so that one barrier is enough.
    extern __shared__ SharedRow tiles[];
    int t = threadIdx.x, tile_rows = blockDim.x;
    int strip = blockIdx.x % layout.strips, band = blockIdx.x / layout.strips;
    int row = band * (tile_rows - 2 * HALO) - HALO + t;
    bool exists = row >= 0 && row < layout.rows, is_own = exists && t >= HALO && t < tile_rows - HALO;

    ptrdiff_t index = layout.index(strip, row);
    unsigned inside[WORDS];
#pragma unroll
    for (int word = 0; word < WORDS; word++)
        inside[word] = columns_in(layout, strip, word) & (exists ? ~0u : 0);
    bool has_west = exists && strip > 0, has_east = exists && strip + 1 < layout.strips;
    Cells cells[WORDS] = {};
    receive_row(cells, world + index, exists, has_west, has_east, 0);
    tiles[t].set_all(cells);

    unsigned deaths = 0;
    for (int generation = 0; generation < generations; generation++) {
        if (!LANDS && generation > 0 && generation % HALO == 0) {
            // Two copies take turns, and each gets the stamp that it did not have: at first a 1.
            int trade = generation / HALO + 1;
            unsigned *box = mail + trade % 2 * layout.size() + index, stamp = trade / 2 % 2;
            if (is_own)
                send_row(box, cells, t < 2 * HALO || t >= tile_rows - 2 * HALO, stamp);
            receive_row(cells, box, exists && !is_own, has_west, has_east, stamp);
            tiles[generation % 2 * tile_rows + t].set_all(cells);
        }
        const SharedRow *now = tiles + generation % 2 * tile_rows;
        meet_neighbours();
        deaths += step(cells, inside, now, tiles + (generation + 1) % 2 * tile_rows);
        if (LANDS) {
#pragma unroll
            for (int word = 0; word < WORDS; word++)
                deaths += land(cells[word], load(invaders + index, word, exists), unharmed(now, word));
        }
    }

    if (is_own)
        send_row(next + index, cells, true, 0);
    add_to_toll(is_own ? deaths : 0, toll);
}

static int blocks_for(Layout layout, int tile_rows)
{
    return ((layout.rows - 1) / (tile_rows - 2 * HALO) + 1) * layout.strips;
}

static int shared_bytes_for(int tile_rows)
{
    return 2 * tile_rows * (int)sizeof(SharedRow);
}

// The smallest blocks that can all run at once, one on each multiprocessor; failing that, the largest.
Tiling choose_tiling(Layout layout)
{
    int device, multiprocessors, shared_bytes, cooperates;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    CHECK(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    CHECK(cudaDeviceGetAttribute(&cooperates, cudaDevAttrCooperativeLaunch, device));
    int rows = 32;
    while (rows < MOST_ROWS && shared_bytes_for(rows + 32) + QUEUES_BYTES <= shared_bytes &&
           blocks_for(layout, rows) > multiprocessors)
        rows += 32;
    CHECK(cudaFuncSetAttribute(play<false>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               shared_bytes_for(rows)));
    CHECK(cudaFuncSetAttribute(play<true>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               shared_bytes_for(rows)));
    return {rows, cooperates && blocks_for(layout, rows) <= multiprocessors};
}

int launch_play(const unsigned *world, const unsigned *invaders, unsigned *next, unsigned *mail,
                Layout layout, Tiling tiling, int wanted, unsigned long long *toll)
{
    int generations = invaders ? 1 : min(wanted, tiling.is_all_at_once ? MOST_GENERATIONS : HALO);
    auto kernel = invaders ? play<true> : play<false>;
    int blocks = blocks_for(layout, tiling.rows), bytes = shared_bytes_for(tiling.rows);
    if (generations > HALO) {
        // Blocks that wait for each other must all be running, which only a cooperative launch promises.
        void *arguments[] = {&world, &invaders, &next, &mail, &layout, &generations, &toll};
        CHECK(cudaMemsetAsync(mail, 0, 2 * layout.size() * sizeof *mail));
        CHECK(cudaLaunchCooperativeKernel((void *)kernel, blocks, tiling.rows, arguments, bytes));
    } else {
        kernel<<<blocks, tiling.rows, bytes>>>(world, invaders, next, mail, layout, generations, toll);
        CHECK(cudaGetLastError());
    }
    return generations;
}

// A thread turns 30 bytes into one word of each plane.
__global__ void pack(const uint8_t *grid, unsigned *world, Layout layout)
{
    size_t place = (size_t)blockIdx.x * PACK_THREADS + threadIdx.x;
    int word = (int)(place % WORDS), strip = (int)(place / WORDS % layout.strips);
    size_t row = place / WORDS / layout.strips;
    if (row >= (size_t)layout.rows)
        return;
    Cells cells = {};
    for (int bit = 1, col = strip * STRIP + word; bit <= 30 && col < layout.cols; bit++, col += WORDS)
        populate(cells, 1u << bit, badge_of(grid[row * layout.cols + col]));
    unsigned *slots = world + layout.index(strip, (int)row);
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        slots[(word * PLANES + p) * SLOT_STRIDE] = cells.plane[p];
    if (WEST_EDGE + word < SLOTS)
        slots[(WEST_EDGE + word) * SLOT_STRIDE] = 0;
}

void launch_pack(const uint8_t *grid, unsigned *world, Layout layout)
{
    unsigned blocks = (unsigned)(((size_t)layout.rows * layout.strips * WORDS - 1) / PACK_THREADS + 1);
    pack<<<blocks, PACK_THREADS>>>(grid, world, layout);
    CHECK(cudaGetLastError());
}
