// The loop over generations. Every one is computed, and the command line's shape is ignored.
#include "planes.cuh"

static void upload(const uint8_t *grid, uint8_t *staging, unsigned *world, Layout layout)
{
    CHECK(cudaMemcpy(staging, grid, (size_t)layout.rows * layout.cols, cudaMemcpyHostToDevice));
    launch_pack(staging, world, layout);
}

unsigned long long simulate(const game &game, Shape)
{
    // One allocation holds three worlds, the toll and a grid of bytes: each call costs many generations'
    // time.
    Layout layout = layout_of(game.rows, game.cols);
    size_t size = layout.size();
    unsigned *memory;
    unsigned long long *toll;
    CHECK(cudaMalloc(&memory, 3 * size * sizeof *memory + sizeof *toll + (size_t)game.rows * game.cols));
    unsigned *world = memory, *next = world + size, *invaders = next + size;
    toll = (unsigned long long *)(invaders + size);
    uint8_t *staging = (uint8_t *)(toll + 1);
    CHECK(cudaMemset(toll, 0, sizeof *toll));
    upload(game.grid, staging, world, layout);

    const invasion *coming = game.invasions, *end = game.invasions + game.invasion_count;
    for (int done = 0; done < game.generations;) {
        bool lands = coming != end && coming->time == done + 1;
        if (lands)
            upload(coming++->grid, staging, invaders, layout);
        int until = coming != end ? min(coming->time - 1, game.generations) : game.generations;
        done += launch_play(world, lands ? invaders : nullptr, next, layout, until - done, toll);
        unsigned *old = world;
        world = next;
        next = old;
    }

    unsigned long long deaths;
    CHECK(cudaMemcpy(&deaths, toll, sizeof deaths, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(memory));
    return deaths;
}
