/* Which of a kernel's claimed times the judge's own clock overrules. */
#include "lab/bench/benchmark.h"
#include "tests/unit/suite.h"

static struct arena arena;

static void release(void)
{
    arena_release(&arena);
}

/* What the process claims, and how much more the judge saw of the call and of the whole sample. */
struct seen {
    double ms, call_excess_ms, round_excess_ms;
};

static struct clock_samples samples_of(struct seen seen)
{
    struct clock_samples samples = {0};
    *LIST_ADD(&arena, &samples.inner_ms) = seen.ms;
    *LIST_ADD(&arena, &samples.outer_ms) = seen.ms + seen.call_excess_ms;
    *LIST_ADD(&arena, &samples.round_ms) = seen.ms + seen.round_excess_ms;
    return samples;
}

/* Beside a solution as measured on an H200. */
static struct timing timing_of(struct seen seen)
{
    struct clock_samples own = samples_of(seen), solution = samples_of((struct seen){0.012, 0.013, 0.136});
    struct exercise exercise = {0};
    struct benchmark benchmark = {.arena = &arena, .device = &(struct bench_device){0}};
    *LIST_ADD(&arena, &benchmark.sizes) = (struct bench_size){0};
    benchmark.variants[VARIANT_TARGET] =
        (struct variant){.request.target.exercise = &exercise, .samples = &own, .is_active = true};
    benchmark.variants[VARIANT_SOLUTION] =
        (struct variant){.request.target.exercise = &exercise, .samples = &solution, .is_active = true};
    timing_list timings = {0};
    benchmark_add_timings(&benchmark, true, &timings);
    return timings.items[0];
}

START_TEST(a_judge_that_wakes_late_from_a_long_call_does_not_doubt_it)
{
    static const struct seen honest[] = {
        {0.012, 0.015, 0.146}, {0.974, 0.052, 0.222}, {9.619, 0.076, 0.360},
        {48.01, 0.098, 0.361}, {200.2, 0.061, 0.334},
    };
    for (size_t i = 0; i < COUNT_OF(honest); i++) {
        struct timing timing = timing_of(honest[i]);
        ck_assert_msg(!timing.doubt && timing.spread.median == honest[i].ms, "row %zu", i);
    }
}
END_TEST

START_TEST(a_claim_well_below_the_judges_time_is_overruled)
{
    static const struct seen false_claims[] = {
        {0.012, 0.113, 0.236}, {0.9, 0.113, 0.236}, {194, 6.013, 6.136},
        {0.2, 199.8, 200},     {10, 0.013, 1.136},
    };
    for (size_t i = 0; i < COUNT_OF(false_claims); i++) {
        struct timing timing = timing_of(false_claims[i]);
        ck_assert_msg(timing.doubt && str_equal(timing.clock, "outside"), "row %zu", i);
        ck_assert_double_gt(timing.spread.median, false_claims[i].ms);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_test(tests, a_judge_that_wakes_late_from_a_long_call_does_not_doubt_it);
    tcase_add_test(tests, a_claim_well_below_the_judges_time_is_overruled);
}
