/* From samples to timings, and which of them not to believe (docs/reference/bench.md#what-can-be-forged). */
#include "lab/bench/benchmark.h"
#include "lab/course/kernel_spec.h"

#include <math.h>

/* The outside clock also counts our own work. That is allowed this many times what it took beside the
 * solution, and a little more for a busy machine. */
static const double OVERHEAD_MARGIN = 2, GPU_SLACK_MS = 0.05, EMULATOR_SLACK_MS = 20,
                    CALL_OVERHEAD_IF_UNKNOWN_MS = 0.2;

/* The longer a call, the slower the processes that waited for it are to get going again. Beside an H200, the
 * 0.14 ms round a short call grew to 0.36 ms round one of 10 ms. */
static const double SLACK_SHARE = 0.02;

static double median_excess(struct arena *arena, const sample_list *longer, const sample_list *shorter)
{
    sample_list excesses = {0};
    for (size_t i = 0; i < longer->count; i++)
        *LIST_ADD(arena, &excesses) = longer->items[i] - shorter->items[i];
    return samples_spread(&excesses).median;
}

/* A busy machine can lengthen any outer time, and nothing in the timed process can shorten one. So the least
 * of them, less our own work, is a floor under the median that the process claims. */
static void bound_from_outside(const struct benchmark *benchmark, const struct clock_samples *samples,
                               size_t size, struct timing *timing)
{
    struct arena *arena = benchmark->arena;
    const struct variant *solution = &benchmark->variants[VARIANT_SOLUTION];
    const struct clock_samples *trusted = solution->is_active ? &solution->samples[size] : NULL;
    double call_overhead_ms =
        trusted ? median_excess(arena, &trusted->outer_ms, &trusted->inner_ms) : CALL_OVERHEAD_IF_UNKNOWN_MS;
    double round_overhead_ms =
        trusted ? median_excess(arena, &trusted->round_ms, &trusted->inner_ms) : INFINITY;
    double floor_ms = fmax(samples_spread(&samples->outer_ms).least - OVERHEAD_MARGIN * call_overhead_ms,
                           samples_spread(&samples->round_ms).least - OVERHEAD_MARGIN * round_overhead_ms) -
                      (benchmark->is_emulated ? EMULATOR_SLACK_MS : GPU_SLACK_MS);
    if (timing->spread.median >= floor_ms * (1 - SLACK_SHARE) && timing->spread.least > 0)
        return;
    timing->doubt = str_format(arena,
                               "the process claims %.3g ms, which is less than the judge saw from outside; "
                               "the judge's times stand",
                               timing->spread.median);
    timing->clock = "outside";
    timing->samples_ms = (sample_list){0};
    for (size_t i = 0; i < samples->outer_ms.count; i++)
        *LIST_ADD(arena, &timing->samples_ms) =
            fmax(samples->outer_ms.items[i], samples->round_ms.items[i] - round_overhead_ms);
    timing->spread = samples_spread(&timing->samples_ms);
}

static void add_timings(const struct benchmark *benchmark, const struct variant *variant, size_t index,
                        bool is_kernel, timing_list *timings)
{
    const struct bench_size *size = &benchmark->sizes.items[index];
    const struct clock_samples *samples = &variant->samples[index];
    struct timing timing = {.size = size->given.name,
                            .role = variant->role,
                            .name = variant->name,
                            .clock = is_kernel ? "call" : "process",
                            .samples_ms = is_kernel ? samples->inner_ms : samples->outer_ms,
                            .is_emulated = benchmark->is_emulated,
                            .bytes = size->bytes,
                            .flops = size->flops,
                            .ceiling = benchmark->device->ceiling};
    /* Tensor cores multiply these many times faster than the FP32 that was measured. */
    if (is_kernel && kernel_spec_has_narrow_reals(variant->request.target.exercise))
        timing.ceiling.flops_per_s = 0;
    timing.spread = samples_spread(&timing.samples_ms);
    if (is_kernel && variant == &benchmark->variants[VARIANT_TARGET])
        bound_from_outside(benchmark, samples, index, &timing);
    if (!timing.doubt)
        timing.doubt = timing_beyond_ceiling(benchmark->arena, &timing, benchmark->device->cache_bytes);
    *LIST_ADD(benchmark->arena, timings) = timing;
    if (is_kernel || samples->inner_ms.count < samples->outer_ms.count)
        return;
    timing.clock = "reported";
    timing.samples_ms = samples->inner_ms;
    timing.spread = samples_spread(&timing.samples_ms);
    *LIST_ADD(benchmark->arena, timings) = timing;
}

void benchmark_add_timings(const struct benchmark *benchmark, bool is_kernel, timing_list *timings)
{
    static const int shown[] = {VARIANT_TARGET, VARIANT_SOLUTION, VARIANT_PEER};
    for (size_t size = 0; size < benchmark->sizes.count; size++)
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            if (benchmark->variants[shown[i]].is_active)
                add_timings(benchmark, &benchmark->variants[shown[i]], size, is_kernel, timings);
}
