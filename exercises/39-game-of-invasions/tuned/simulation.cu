// The loop over generations. Every one is computed, and the command line's shape is ignored.
#include "planes.cuh"

// Grids come up on a stream of their own, while the generations already launched are still being played. Two
// staging areas take turns, since a grid waits in one until its generation comes.
struct Uploader {
    uint8_t *staging;
    cudaStream_t stream;
    cudaEvent_t packed[2];
    int turn = 0;

    explicit Uploader(uint8_t *staging) : staging(staging)
    {
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        for (cudaEvent_t &event : packed)
            CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    }
    ~Uploader()
    {
        for (cudaEvent_t event : packed)
            CHECK(cudaEventDestroy(event));
        CHECK(cudaStreamDestroy(stream));
    }

    void upload(const uint8_t *grid, unsigned *world, Layout layout)
    {
        size_t bytes = (size_t)layout.rows * layout.cols;
        turn = !turn;
        uint8_t *area = staging + turn * bytes;
        CHECK(cudaEventSynchronize(packed[turn])); // its last grid has left
        CHECK(cudaMemcpyAsync(area, grid, bytes, cudaMemcpyHostToDevice, stream));
        CHECK(cudaStreamSynchronize(stream));
        launch_pack(area, world, layout);
        CHECK(cudaEventRecord(packed[turn]));
    }
};

unsigned long long simulate(const game &game, Shape)
{
    // One allocation holds three worlds, the mail, the toll and two grids of bytes: a cudaMalloc costs many
    // generations.
    Layout layout = layout_of(game.rows, game.cols);
    size_t size = layout.size();
    Tiling tiling = choose_tiling(layout);
    unsigned *memory;
    unsigned long long *toll;
    CHECK(cudaMalloc(&memory, 5 * size * sizeof *memory + sizeof *toll + 2 * (size_t)game.rows * game.cols));
    unsigned *world = memory, *next = world + size, *invaders = next + size, *mail = invaders + size;
    toll = (unsigned long long *)(mail + 2 * size);
    Uploader uploader((uint8_t *)(toll + 1));
    CHECK(cudaMemset(toll, 0, sizeof *toll));
    uploader.upload(game.grid, next, layout);
    launch_play(next, nullptr, world, mail, layout, tiling, 0, toll);

    const invasion *coming = game.invasions, *end = game.invasions + game.invasion_count;
    for (int done = 0; done < game.generations;) {
        bool lands = coming != end && coming->time == done + 1;
        if (lands)
            uploader.upload(coming++->grid, invaders, layout);
        int until = coming != end ? min(coming->time - 1, game.generations) : game.generations;
        done +=
            launch_play(world, lands ? invaders : nullptr, next, mail, layout, tiling, until - done, toll);
        unsigned *old = world;
        world = next;
        next = old;
    }

    unsigned long long deaths;
    CHECK(cudaMemcpy(&deaths, toll, sizeof deaths, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(memory));
    return deaths;
}
