// One generation of a block's tile, which has a row for each thread.
#ifndef TILE_CUH
#define TILE_CUH

#include "cells.cuh"

constexpr int MOST_ROWS = 256;
constexpr unsigned EVERY_LANE = 0xffffffff;

// A row in shared memory, for the threads above and below. It is 13 times 16 bytes, an odd number, so that
// a warp's wide accesses meet no bank conflict.
struct SharedRow {
    uint4 four_planes[WORDS];
    unsigned fifth_plane[WORDS];

    __device__ Cells get(int word) const
    {
        uint4 four = four_planes[word];
        return {{four.x, four.y, four.z, four.w, fifth_plane[word]}};
    }
    // In two loops, so that the compiler joins the fifth plane's stores.
    __device__ void set_all(const Cells (&cells)[WORDS])
    {
#pragma unroll
        for (int word = 0; word < WORDS; word++) {
            const unsigned *p = cells[word].plane;
            four_planes[word] = make_uint4(p[0], p[1], p[2], p[3]);
        }
#pragma unroll
        for (int word = 0; word < WORDS; word++)
            fifth_plane[word] = cells[word].plane[4];
    }
    // Gives an empty cell to the faction in `tally`, if any. Other lanes may be filling the same word.
    __device__ void add(int word, unsigned bit, unsigned tally)
    {
        unsigned *four = (unsigned *)&four_planes[word];
#pragma unroll
        for (int p = 0; p < PLANES; p++)
            if (tally & factions_in(p))
                atomicOr(p < 4 ? four + p : &fifth_plane[word], bit);
    }
};
static_assert(sizeof(SharedRow) / 16 % 2 == 1, "rows would meet in the same banks");

// What lies beyond the first and the last row only reaches the halo, so any row will do.
__device__ inline const SharedRow &row_at(const SharedRow *tile, int row)
{
    return tile[min(max(row, 0), (int)blockDim.x - 1)];
}

struct alignas(8) Spot {
    unsigned row_and_word, bit;
};
constexpr int QUEUE_LENGTH = 64; // for each warp
constexpr int QUEUES_BYTES = MOST_ROWS / 32 * QUEUE_LENGTH * sizeof(Spot);
constexpr int TEAM = 4; // lanes for each contested cell

// Of a cell's eight neighbours, which the lanes of a team share out.
__device__ inline unsigned tally_round(const SharedRow *tile, int row, int word, unsigned bit)
{
    // Two bits for each neighbour, the first lowest: its row and its column in the 3 x 3 square.
    constexpr unsigned ROWS = 0b10'10'10'01'01'00'00'00, COLUMNS = 0b10'01'00'10'00'10'01'00;
    unsigned tally = 0;
#pragma unroll
    for (int i = 0; i < 8 / TEAM; i++) {
        int shift = 2 * (threadIdx.x % TEAM * (8 / TEAM) + i), other = word + (int)(COLUMNS >> shift & 3) - 1;
        bool is_before = other < 0, is_after = other == WORDS;
        const SharedRow &cells = row_at(tile, row + (int)(ROWS >> shift & 3) - 1);
        tally += tally_of(cells.get(is_before  ? WORDS - 1
                                    : is_after ? 0
                                               : other),
                          bit >> is_before << is_after);
    }
#pragma unroll
    for (int distance = 1; distance < TEAM; distance *= 2)
        tally += __shfl_xor_sync(EVERY_LANE, tally, distance);
    return tally;
}

// Adds the births in a warp's contested cells to `next`. They come in clusters, so the lanes queue theirs and
// all help. `bits` is the OR of `contested`. A cell outside the world has at most three neighbours, and so is
// never contested.
__device__ __forceinline__ void settle(const unsigned (&contested)[WORDS], unsigned bits,
                                       const SharedRow *now, SharedRow *next)
{
    __shared__ Spot queues[MOST_ROWS / 32][QUEUE_LENGTH];
    Spot *queue = queues[threadIdx.x / 32];
    int lane = threadIdx.x % 32;
    unsigned bit = 0, words = 0, busy_lanes = __ballot_sync(EVERY_LANE, bits);
    do {
        int count = 0;
        do {
            if (!words) {
                bit = bits & -bits;
                bits ^= bit;
#pragma unroll
                for (int word = 0; word < WORDS; word++)
                    words |= contested[word] & bit ? 1u << word : 0;
            }
            unsigned chosen = (31 - __clz(words)) & 31;
            if (words)
                queue[count + __popc(busy_lanes & ((1u << lane) - 1))] = {threadIdx.x * 16 + chosen, bit};
            words &= ~(1u << chosen);
            count += __popc(busy_lanes);
            busy_lanes = __ballot_sync(EVERY_LANE, bits | words);
        } while (busy_lanes && count <= QUEUE_LENGTH - 32);
        __syncwarp();

#pragma unroll 1
        for (int first = 0; first < count; first += 32 / TEAM) {
            Spot spot = queue[min(first + lane / TEAM, count - 1)];
            int row = spot.row_and_word / 16, word = spot.row_and_word % 16;
            unsigned born = largest_of_three(tally_round(now, row, word, spot.bit));
            if (lane % TEAM == 0 && first + lane / TEAM < count)
                next[row].add(word, spot.bit, born);
        }
        __syncwarp();
    } while (busy_lanes);
}

// Plays one generation of `cells`, the thread's row of `now`, into `next`. Returns how many of its own were
// killed.
__device__ __forceinline__ unsigned step(Cells (&cells)[WORDS], const unsigned (&inside)[WORDS],
                                         const SharedRow *now, SharedRow *next)
{
    const SharedRow &above = row_at(now, (int)threadIdx.x - 1), &below = row_at(now, threadIdx.x + 1);
    Column columns[WORDS + 2];
    columns[WORDS] = column_of(above.get(WORDS - 1), cells[WORDS - 1], below.get(WORDS - 1));
#pragma unroll
    for (int word = 0; word < WORDS - 1; word++)
        columns[word + 1] = column_of(above.get(word), cells[word], below.get(word));
    columns[0] = shifted(columns[WORDS], 1, 0);
    columns[WORDS + 1] = shifted(columns[1], 0, 1);

    unsigned deaths = 0, contested[WORDS], any_contested = 0;
#pragma unroll
    for (int word = 0; word < WORDS; word++) {
        unsigned alive = occupied(cells[word]);
        Fates fates = fates_of(columns[word], columns[word + 1], columns[word + 2], alive, inside[word]);
        deaths += __popc(alive & fates.mixed & OWN_BITS);
        any_contested |= contested[word] = fates.contested;
        cells[word] = fates.next;
    }
    next[threadIdx.x].set_all(cells);
    if (__any_sync(EVERY_LANE, any_contested)) {
        settle(contested, any_contested, now, next);
#pragma unroll
        for (int word = 0; word < WORDS; word++)
            cells[word] = next[threadIdx.x].get(word);
    }
    return deaths;
}

#endif
