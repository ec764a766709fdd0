// How a thread's row goes to and from global memory, where other blocks may be waiting for it.
#ifndef HALO_CUH
#define HALO_CUH

#include "cells.cuh"

// An atomic load or store, which is all that volatile meant before compute capability 7.0.
#if __CUDA_ARCH__ >= 700
#define ATOMIC "relaxed.gpu"
#else
#define ATOMIC "volatile"
#endif

__device__ inline unsigned read_slot(const unsigned *row, int slot)
{
    unsigned bits;
    asm volatile("ld." ATOMIC ".global.u32 %0, [%1];"
                 : "=r"(bits)
                 : "l"(row + slot * SLOT_STRIDE)
                 : "memory");
    return bits;
}

__device__ inline void write_slot(unsigned *row, int slot, unsigned bits)
{
    asm volatile("st." ATOMIC ".global.u32 [%0], %1;" ::"l"(row + slot * SLOT_STRIDE), "r"(bits) : "memory");
}

// Writes the row's edges, and its cells too if `is_whole`. Each word's lowest bit is `stamp`.
__device__ inline void send_row(unsigned *row, const Cells (&cells)[WORDS], bool is_whole, unsigned stamp)
{
    if (is_whole) {
#pragma unroll
        for (int slot = 0; slot < WEST_EDGE; slot++)
            write_slot(row, slot, logic<CHOICE>(1, stamp, cells[slot / PLANES].plane[slot % PLANES]));
    }
    unsigned west[2] = {}, east[2] = {};
#pragma unroll
    for (int slot = WEST_EDGE - 1; slot >= 0; slot--) {
        unsigned bits = cells[slot / PLANES].plane[slot % PLANES];
        west[slot / EDGE_BITS] = __funnelshift_l(bits << 30, west[slot / EDGE_BITS], 1);
        east[slot / EDGE_BITS] = __funnelshift_l(bits << 1, east[slot / EDGE_BITS], 1);
    }
#pragma unroll
    for (int i = 0; i < 2; i++) {
        write_slot(row, WEST_EDGE + i, west[i] << 1 | stamp);
        write_slot(row, EAST_EDGE + i, east[i] << 1 | stamp);
    }
}

// Fills the halo from the strips on either side, and the row's other cells too if `is_whole`. It reads again
// until every word has `stamp`.
__device__ inline void receive_row(Cells (&cells)[WORDS], const unsigned *row, bool is_whole, bool has_west,
                                   bool has_east, unsigned stamp)
{
    unsigned west[2], east[2], stale;
    do {
        stale = 0;
#pragma unroll
        for (int i = 0; i < 2; i++) {
            west[i] = has_west ? read_slot(row - STRIP_STRIDE, EAST_EDGE + i) : stamp;
            east[i] = has_east ? read_slot(row + STRIP_STRIDE, WEST_EDGE + i) : stamp;
        }
        if (is_whole) {
#pragma unroll
            for (int slot = 0; slot < WEST_EDGE; slot++)
                stale |= (cells[slot / PLANES].plane[slot % PLANES] = read_slot(row, slot)) ^ stamp;
        }
#pragma unroll
        for (int i = 0; i < 2; i++)
            stale |= (west[i] ^ stamp) | (east[i] ^ stamp);
    } while (stale & 1);

#pragma unroll
    for (int slot = 0; slot < WEST_EDGE; slot++) {
        unsigned &bits = cells[slot / PLANES].plane[slot % PLANES];
        int place = slot % EDGE_BITS + 1;
        bits = logic<CHOICE>(1, west[slot / EDGE_BITS] >> place, bits);
        bits = logic<CHOICE>(1u << 31, east[slot / EDGE_BITS] << (31 - place), bits);
    }
}

#endif
