// The rules of the game, for 32 cells at once.
#ifndef CELLS_CUH
#define CELLS_CUH

#include "planes.cuh"

constexpr int FACTIONS = 9;

// 32 cells. A cell is the same bit of each plane.
struct Cells {
    unsigned plane[PLANES];
};

// A faction's badge has two of the five bits, and an empty cell's none. So the OR of some badges has three
// bits or more exactly if they are of different factions.
__device__ constexpr unsigned badge_of(int faction)
{
    constexpr unsigned long long BADGES = 0b10100'10010'10001'01100'01010'01001'00110'00101'00011'00000;
    return BADGES >> PLANES * faction & 31;
}

// Any function of three words is one instruction. TABLE is its value for the eight bits of A, B and C.
constexpr unsigned A = 0xf0, B = 0xcc, C = 0xaa;
template <unsigned TABLE> __device__ inline unsigned logic(unsigned a, unsigned b, unsigned c)
{
    unsigned result;
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(TABLE & 0xff));
    return result;
}
constexpr unsigned ANY = A | B | C, ODD = A ^ B ^ C, MOST = (A & B) | (C & (A | B)),
                   CHOICE = (A & B) | (~A & C);

__device__ inline unsigned occupied(const Cells &cells)
{
    return logic<ANY>(cells.plane[0], cells.plane[1], cells.plane[2]); // each badge has one of these
}

// Puts a badge on the empty cells that `where` marks.
__device__ inline void populate(Cells &cells, unsigned where, unsigned badge)
{
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        if (badge >> p & 1)
            cells.plane[p] |= where;
}

// Where three planes or more are set. The first three planes add up to 2 * twos + ones.
__device__ inline unsigned three_or_more(const Cells &cells)
{
    const unsigned *p = cells.plane;
    unsigned ones = logic<ODD>(p[0], p[1], p[2]), twos = logic<MOST>(p[0], p[1], p[2]);
    return logic<MOST>(ones, twos, logic<MOST>(twos, p[3], p[4]));
}

// What a cell has with those above and below it. Three of these make its square.
struct Column {
    Cells any;          // the OR of the badges
    unsigned low, high; // the two bits of the number alive
};

__device__ inline Column column_of(const Cells &above, const Cells &level, const Cells &below)
{
    Column column;
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        column.any.plane[p] = logic<ANY>(above.plane[p], level.plane[p], below.plane[p]);
    unsigned a = occupied(above), b = occupied(level), c = occupied(below);
    column.low = logic<ODD>(a, b, c);
    column.high = logic<MOST>(a, b, c);
    return column;
}

// West of a row's first word lies its last, one bit down; and the other way round.
__device__ inline Column shifted(Column column, int up, int down)
{
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        column.any.plane[p] = column.any.plane[p] << up >> down;
    column.low = column.low << up >> down;
    column.high = column.high << up >> down;
    return column;
}

struct Fates {
    Cells next;
    unsigned mixed;     // squares with more than one faction
    unsigned contested; // empty cells of those with four neighbours or more, which `next` leaves out
};

// One generation of the cells in the middle column. Only those that `inside` marks exist.
__device__ inline Fates fates_of(const Column &west, const Column &middle, const Column &east, unsigned alive,
                                 unsigned inside)
{
    Cells near;
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        near.plane[p] = logic<ANY>(west.any.plane[p], middle.any.plane[p], east.any.plane[p]);
    Fates fates;
    fates.mixed = three_or_more(near);

    // The square, its centre included, has ones + 2 * (carry + twos) + 4 * fours alive.
    unsigned ones = logic<ODD>(west.low, middle.low, east.low);
    unsigned carry = logic<MOST>(west.low, middle.low, east.low);
    unsigned twos = logic<ODD>(west.high, middle.high, east.high);
    unsigned fours = logic<MOST>(west.high, middle.high, east.high);
    unsigned one_pair = logic<(A ^ B) & ~C>(carry, twos, fours);
    unsigned two_pairs = logic<~(A ^ B) & (A ^ C)>(carry, twos, fours);

    // In a square of one faction the game is Conway's, and `near` is that faction's badge.
    unsigned conway = logic<(A & B) | C>(ones, one_pair, logic<A & ~B & C>(two_pairs, ones, alive));
    unsigned lives = logic<A & ~B & C>(conway, fates.mixed, inside);
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        fates.next.plane[p] = near.plane[p] & lives;

    // In a mixed square, a birth takes three of one faction and at least one stranger.
    unsigned over_three = logic<(A & B) | C>(carry, twos, fours);
    fates.contested = logic<A & ~B & C>(fates.mixed, alive, over_three);
    return fates;
}

// A tally has three bits for each faction, the largest lowest, so that tallies can be added. These are their
// lowest bits.
constexpr unsigned ONE_OF_EACH = 0111111111;

__device__ constexpr unsigned factions_in(int plane)
{
    unsigned tally = 0;
    for (int faction = 1; faction <= FACTIONS; faction++)
        tally |= (badge_of(faction) >> plane & 1) << 3 * (FACTIONS - faction);
    return tally;
}

// Of the cell that `bit` marks. A plane that is not set rules out all who are in it.
__device__ inline unsigned tally_of(const Cells &cells, unsigned bit)
{
    unsigned tally = ONE_OF_EACH;
#pragma unroll
    for (int p = 0; p < PLANES; p++)
        if (!(cells.plane[p] & bit))
            tally &= ~factions_in(p);
    return tally;
}

// A tally of one, for the largest faction that has exactly three; or 0. One that has eight spills over as a 1
// for the next, which does no harm.
__device__ inline unsigned largest_of_three(unsigned tally)
{
    unsigned threes = tally & tally >> 1 & ~(tally >> 2) & ONE_OF_EACH;
    return threes & -threes;
}

#endif
