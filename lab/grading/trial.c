#include "lab/grading/trial.h"

#include "lab/run/confining.h"

#include <math.h>
#include <string.h>

enum {
    /* However slow the machine, a submission gets this many times what the solution needs there. */
    SOLUTION_MARGIN = 10,
    /* Rounds that run out of time without passing a case, after which the rest is given up. */
    MOST_FRUITLESS_WAITS = 2
};

struct case_result trial_case(const struct result *result, const char *name)
{
    for (size_t i = 0; i < result->cases.count; i++)
        if (str_equal(result->cases.items[i].name, name))
            return result->cases.items[i];
    return (struct case_result){.name = name};
}

const struct finding *trial_error(const struct result *result, const char *kind)
{
    for (size_t i = 0; i < result->findings.count; i++)
        if (result->findings.items[i].is_error && str_equal(result->findings.items[i].kind, kind))
            return &result->findings.items[i];
    return NULL;
}

bool trial_may_be_crowded_out(const struct result *result)
{
    static const char *const signs[] = {"cudaErrorMemoryAllocation", "killed by signal 9 "};
    for (size_t i = 0; i < result->findings.count; i++)
        for (size_t j = 0; result->findings.items[i].is_error && j < COUNT_OF(signs); j++)
            if (strstr(result->findings.items[i].message, signs[j]))
                return true;
    return trial_error(result, "timeout");
}

bool trial_was_built(const struct result *result)
{
    for (size_t i = 0; i < result->cases.count; i++)
        if (result->cases.items[i].verdict != VERDICT_SKIPPED)
            return true;
    return false;
}

const struct finding *trial_refusal(const struct result *result)
{
    const struct finding *error = trial_error(result, "compile");
    return error && !trial_was_built(result) && str_equal(error->tool, REFUSED_BY) ? error : NULL;
}

static struct request request_for(const struct desk *desk, const struct assignment *assignment,
                                  const struct target *target, const struct exercise *exercise)
{
    struct request request = {.target = *target,
                              .seed = assignment->seed,
                              .hidden_seed = assignment->hidden_seed,
                              .sandbox = desk->sandbox,
                              .skips_hot_path = true};
    request.target.exercise = exercise;
    return request;
}

static struct exercise without_cases(const struct exercise *exercise)
{
    struct exercise bare = *exercise;
    bare.cases.count = bare.cases.capacity = bare.demands.count = bare.demands.capacity = 0;
    return bare;
}

/* The cases that are yet to be judged. */
static struct exercise next_round(struct arena *arena, const struct exercise *exercise,
                                  const struct result *merged)
{
    struct exercise round = without_cases(exercise);
    for (size_t i = 0; i < exercise->cases.count; i++) {
        const struct exercise_case *candidate = &exercise->cases.items[i];
        if (trial_case(merged, candidate->name).verdict != VERDICT_SKIPPED)
            continue;
        *LIST_ADD(arena, &round.cases) = *candidate;
        /* Any demand has the case counted. The real ones are judged when marks are given. */
        if (candidate->is_profiled)
            *LIST_ADD(arena, &round.demands) =
                (struct demand){.per_count = COUNT_KINDS, .per_size = 1, .at_least = 0, .at_most = INFINITY};
    }
    return round;
}

static void merge_findings(struct arena *arena, struct result *merged, const struct result *round,
                           bool is_hidden)
{
    size_t earlier_count = merged->findings.count;
    for (size_t i = 0; i < round->findings.count; i++) {
        struct finding finding = round->findings.items[i];
        if (is_hidden && !case_is_hidden(finding.case_name))
            finding.case_name = HIDDEN_CASE;
        bool is_known = false;
        for (size_t j = 0; j < earlier_count; j++) {
            const struct finding *known = &merged->findings.items[j];
            is_known |= str_equal(known->kind, finding.kind) && known->is_error == finding.is_error &&
                        known->at.line == finding.at.line && str_equal(known->at.file, finding.at.file) &&
                        (!case_is_hidden(known->case_name) || case_is_hidden(finding.case_name));
        }
        if (!is_known)
            *LIST_ADD(arena, &merged->findings) = finding;
    }
}

struct headway {
    size_t judged, passed;
};

static struct headway merge(struct arena *arena, struct result *merged, const struct exercise *asked,
                            const struct result *round)
{
    struct headway headway = {0};
    for (size_t i = 0; i < asked->cases.count; i++) {
        struct case_result judged = trial_case(round, asked->cases.items[i].name);
        judged.is_checked &= !round->gap;
        *result_case(arena, merged, judged.name) = judged;
        headway.judged += judged.verdict != VERDICT_SKIPPED;
        headway.passed += judged.verdict == VERDICT_PASS;
        if (asked->cases.items[i].is_profiled && judged.verdict != VERDICT_SKIPPED) {
            merged->kernels = round->kernels;
            merged->counted_by = round->counted_by;
        }
    }
    bool is_hidden = case_is_hidden(asked->cases.items[0].name);
    merge_findings(arena, merged, round, is_hidden);
    for (size_t i = 0; i < round->notes.count; i++)
        result_note(arena, merged, round->notes.items[i]);
    if (round->gap)
        result_note(arena, merged, round->gap);
    if (!is_hidden && !*merged->out && !*merged->err) {
        merged->out = round->out;
        merged->err = round->err;
    }
    for (enum phase phase = 0; phase < PHASE_KINDS; phase++)
        merged->phases_ms[phase] += round->phases_ms[phase];
    return headway;
}

static void fail_the_rest(struct arena *arena, struct result *merged, const char *why)
{
    for (size_t i = 0; i < merged->cases.count; i++)
        if (merged->cases.items[i].verdict == VERDICT_SKIPPED)
            result_fail_case(arena, merged, merged->cases.items[i].name, why);
}

static void take_provenance(struct result *merged, const struct result *round)
{
    merged->runner = round->runner;
    merged->device = round->device;
    merged->toolchain = round->toolchain;
    merged->toolchain_version = round->toolchain_version;
    merged->flags = round->flags;
    merged->build_path = round->build_path;
    merged->seed = round->seed;
}

struct rounds {
    bool is_alone;
    double time_limit_ms;
    size_t count, fruitless_waits;
};

/* Whether another round is of use. */
static bool take_round(struct arena *arena, const struct assignment *assignment, struct rounds *rounds,
                       const struct exercise *asked, const struct result *round, struct result *merged)
{
    struct headway headway = merge(arena, merged, asked, round);
    bool is_first = rounds->count++ == 0, has_timed_out = trial_error(round, "timeout");
    if (is_first)
        take_provenance(merged, round);
    if (is_first && round->failure && headway.judged == 0) {
        merged->failure = round->failure;
        return false;
    }
    if (trial_error(round, "unsupported") || (!rounds->is_alone && trial_may_be_crowded_out(round)))
        return false;
    if (is_first && round->failure && assignment->terms->needs_kernels)
        result_fail_case(arena, merged, RULE_CASE, round->failure);
    else if (headway.judged > 0 &&
             (rounds->fruitless_waits += has_timed_out && headway.passed == 0) < MOST_FRUITLESS_WAITS)
        return true;
    fail_the_rest(arena, merged,
                  has_timed_out ? "not reached: earlier cases ran out of time"
                                : "not reached: the program ended before it");
    return false;
}

static bool run_rounds(struct arena *arena, struct desk *desk, const struct assignment *assignment,
                       const struct target *target, struct rounds rounds, struct result *merged,
                       struct error *err)
{
    const struct exercise *exercise = &assignment->exercise;
    *merged = result_begin(arena, "run", target);
    for (size_t i = 0; i < exercise->cases.count; i++)
        result_case(arena, merged, exercise->cases.items[i].name);
    for (bool goes_on = true; goes_on;) {
        struct exercise asked = next_round(arena, exercise, merged);
        if (asked.cases.count == 0)
            break;
        struct request request = request_for(desk, assignment, target, &asked);
        request.time_limit_ms = rounds.time_limit_ms;
        struct result round;
        struct runner *emulator = desk_runner(desk, POST_EMULATOR);
        bool ok = request_run(arena, &request, desk_runner(desk, POST_MAIN), emulator, &round, err);
        /* A request that ends early leaves the emulator's job beside it running. */
        if (!ok || round.verdict != VERDICT_PASS)
            runner_close(emulator);
        if (!ok)
            return false;
        goes_on = take_round(arena, assignment, &rounds, &asked, &round, merged);
    }
    result_settle(arena, merged);
    return true;
}

bool trial_cases(struct arena *arena, struct desk *desk, const struct assignment *assignment,
                 const struct target *target, struct result *result, struct error *err)
{
    return run_rounds(arena, desk, assignment, target, (struct rounds){0}, result, err);
}

/* Other users may load the machine too. The solution, run just before, shows by how much. */
static bool find_fair_limit(struct arena *arena, struct desk *desk, const struct assignment *assignment,
                            double *limit_ms, struct error *err)
{
    *limit_ms = assignment->exercise.time_limit_ms;
    if (!assignment->solution)
        return true;
    struct target solution;
    struct result control;
    if (!target_from_solution(arena, &assignment->exercise, &solution, err) ||
        !trial_cases(arena, desk, assignment, &solution, &control, err))
        return false;
    if (control.verdict != VERDICT_PASS)
        return error_set(err, ERROR_RUNNER,
                         "%s is too busy or unwell: even the solution does not pass there now",
                         control.runner);
    /* A program's limit is for each case. */
    double runs =
        assignment->exercise.kind == EXERCISE_PROGRAM ? (double)assignment->exercise.cases.count : 2;
    double needed_ms = (control.phases_ms[PHASE_LAUNCH] + control.phases_ms[PHASE_EXECUTE]) / runs;
    *limit_ms = fmax(*limit_ms, SOLUTION_MARGIN * needed_ms);
    return true;
}

bool trial_cases_alone(struct arena *arena, struct desk *desk, const struct assignment *assignment,
                       const struct target *target, struct result *result, struct error *err)
{
    struct rounds rounds = {.is_alone = true};
    return find_fair_limit(arena, desk, assignment, &rounds.time_limit_ms, err) &&
           run_rounds(arena, desk, assignment, target, rounds, result, err);
}

bool trial_nvcc(struct arena *arena, struct desk *desk, const struct assignment *assignment,
                const struct target *target, struct result *result, struct error *err)
{
    struct exercise bare = without_cases(&assignment->exercise);
    struct request request = request_for(desk, assignment, target, &bare);
    request.skips_emulator = true;
    return request_run(arena, &request, desk_runner(desk, POST_NVCC), NULL, result, err);
}

bool trial_speed(struct arena *arena, struct desk *desk, const struct assignment *assignment,
                 const struct target *target, struct result *result, struct error *err)
{
    struct exercise timed = assignment->terms->exercise;
    timed.demands.count = 0;
    struct request request = request_for(desk, assignment, target, &timed);
    request.skips_emulator = true;
    struct bench_options options = {.skips_peer = true, .prefers_tuned = assignment->terms->is_against_tuned};
    return bench_run(arena, &request, options, desk_runner(desk, POST_MAIN), &desk->device, result, err);
}
