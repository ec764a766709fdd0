#include "lab/run/run.h"

#include "kit/base/clock.h"
#include "lab/run/demands.h"
#include "lab/run/mistranslation.h"
#include "lab/run/pipeline.h"
#include "lab/run/sandbox_attempt.h"

/* The cross-check is the same request on the emulator, at the same time: choosing a GPU must not weaken the
 * verdict. */
static bool needs_cross_check(const struct request *request, const struct runner *runner)
{
    return !runner->toolchain->checks_every_run && request->target.exercise && !request->has_args &&
           request->purpose != PURPOSE_PROFILE && (!request->skips_emulator || request_has_demands(request));
}

/* Why the emulator's attempt says nothing about the learner's code; NULL if it does. */
static const char *why_unusable(const struct attempt *cross_check)
{
    if (cross_check->is_refused)
        return NULL;
    const struct finding *error = result_first_error(cross_check->result);
    if (error && (!cross_check->is_built || error->kind == FINDING_UNSUPPORTED))
        return error->message;
    return cross_check->met_limit ? "it met a limit there" : cross_check->result->gap;
}

static void take_finding(struct arena *arena, struct result *result, const struct finding *finding)
{
    for (size_t i = 0; i < result->findings.count; i++) {
        struct finding *known = &result->findings.items[i];
        bool is_same_line = sites_share_line(&known->at, &finding->at);
        /* Triton's interpreter meets as it runs what Triton's compiler has refused. */
        if (is_same_line && known->is_error && known->kind == FINDING_COMPILE)
            return;
        if (!findings_are_alike(known, finding))
            continue;
        if (known->at.line == 0 && finding->at.line > 0) {
            /* The GPU knew that something was wrong, and the emulator knows where. */
            const char *symptom = known->message;
            *known = *finding;
            strings_add(arena, &known->consequences, str_format(arena, "on the GPU: %s", symptom));
            return;
        }
        if (is_same_line && !str_equal(known->tool, finding->tool))
            return;
    }
    result_add_finding(arena, result, *finding);
}

static void take_from_emulator(struct arena *arena, const struct attempt *cross_check, struct result *result)
{
    const struct result *seen = cross_check->result;
    if (cross_check->is_refused) {
        sandbox_take_refusal(cross_check, result);
        return;
    }
    result->kernels = seen->kernels;
    result->counted_by = seen->counted_by;
    if (cross_check->request->skips_emulator)
        return;
    if (!result->failure)
        result->failure = seen->failure;
    for (size_t i = 0; i < seen->findings.count; i++)
        if (seen->findings.items[i].kind != FINDING_COMPILE)
            take_finding(arena, result, &seen->findings.items[i]);
    for (size_t i = 0; i < seen->notes.count; i++)
        result_note(arena, result, seen->notes.items[i]);
    for (size_t i = 0; i < seen->cases.count; i++) {
        const struct case_result *emulated = &seen->cases.items[i];
        struct case_result *judged = result_case(arena, result, emulated->name);
        judged->is_checked |= emulated->is_checked && emulated->verdict != VERDICT_SKIPPED;
        if (emulated->verdict != VERDICT_FAIL || judged->verdict != VERDICT_PASS)
            continue;
        result_fail_case(arena, result, emulated->name,
                         str_format(arena, "on the emulator: %s", emulated->message));
        if (!result_first_error(seen))
            result_note(
                arena, result,
                "the emulator got a wrong answer where this runner got the right one, so the code may "
                "depend on the order of threads: see `--on cpu`");
    }
}

/* What the emulator saw before it had to stop is no less true. True if there was any. */
static bool take_earlier_faults(const struct attempt *cross_check, struct result *result)
{
    const struct result *seen = cross_check->result;
    bool has_any = false;
    for (size_t i = 0; !cross_check->request->skips_emulator && i < seen->findings.count; i++)
        if (seen->findings.items[i].is_error &&
            finding_kind_has(seen->findings.items[i].kind, TRAIT_CONCLUSIVE)) {
            take_finding(cross_check->arena, result, &seen->findings.items[i]);
            has_any = true;
        }
    return has_any;
}

/* False if the emulator did not get to the end. */
static bool finish_cross_check(struct attempt *cross_check, bool has_started, struct error *failure,
                               struct result *result)
{
    const char *why =
        has_started && attempt_finish(cross_check, failure) ? why_unusable(cross_check) : failure->what;
    bool is_partial = why && cross_check->met_limit && take_earlier_faults(cross_check, result);
    if (why)
        result_note(cross_check->arena, result,
                    str_format(cross_check->arena,
                               is_partial ? "there may be more faults, since the emulator did not finish: %s"
                                          : "not checked for faults, since the emulator could not run it: %s",
                               why));
    else
        take_from_emulator(cross_check->arena, cross_check, result);
    return !why;
}

static size_t largest_case(const struct exercise *exercise)
{
    size_t largest = 0;
    double most = 0;
    for (size_t i = 0; i < exercise->cases.count; i++) {
        double elements = 0;
        for (size_t j = 0; j < exercise->arguments.count; j++)
            elements += (double)exercise->cases.items[i].settings[j].count;
        if (elements > most && exercise->cases.items[i].is_checked &&
            !case_is_hidden(exercise->cases.items[i].name)) {
            most = elements;
            largest = i;
        }
    }
    return most > 0 ? largest : (size_t)(exercise_profiled_case(exercise) - exercise->cases.items);
}

/* Honest work may leave a small input to the host, or launch a grid made for a large one. So what the
 * profiled case finds unmet is counted again in the largest, which decides. */
static bool judge_requirements(struct arena *arena, const struct request *request, struct runner *counter,
                               struct result *result, struct error *err)
{
    const struct exercise *exercise = request->target.exercise;
    if (!result->counted_by || !exercise_profiled_case(exercise)->is_profiled || result->failure ||
        result_first_error(result) || result_first_failure(result) ||
        requirements_judge(arena, exercise, &result->kernels, NULL))
        return true;
    struct exercise_case largest = exercise->cases.items[largest_case(exercise)];
    struct exercise alone = *exercise;
    alone.cases.items = &largest;
    alone.cases.count = 1;
    struct request again = *request;
    again.target.exercise = &alone;
    again.keeps = KEEPS_NOTHING;
    struct result seen = {0};
    struct attempt attempt = {.arena = arena, .runner = counter, .request = &again, .result = &seen};
    if (!largest.is_profiled && !(attempt_start(&attempt, err) && attempt_finish(&attempt, err)))
        return false;
    if (seen.counted_by)
        requirements_judge(arena, &alone, &seen.kernels, result);
    else
        requirements_judge(arena, exercise, &result->kernels, result);
    return true;
}

bool request_run(struct arena *arena, const struct request *request, struct runner *runner,
                 struct runner *emulator, struct result *result, struct error *err)
{
    static const enum case_choice choices[] = {ALL_CASES, CHECKED_CASES, PROFILED_CASE};
    double started_ms = clock_ms() - runner->connect_ms;
    request_describe(arena, request, result);
    struct attempt main = {.arena = arena,
                           .runner = runner,
                           .request = request,
                           .result = result,
                           .cases = choices[request->purpose]};
    struct result seen = {0};
    struct attempt cross_check = {.arena = arena,
                                  .runner = emulator,
                                  .request = request,
                                  .result = &seen,
                                  .is_cross_check = true,
                                  .cases = request->skips_emulator ? PROFILED_CASE : CHECKED_CASES};
    if (!attempt_start(&main, err))
        return false;
    struct error failure = {0};
    bool needs_emulator = needs_cross_check(request, runner);
    bool has_started = needs_emulator && attempt_start(&cross_check, &failure);
    if (!attempt_finish(&main, err))
        return false;

    double waited_from_ms = clock_ms();
    bool is_emulated = false;
    /* After a limit too: a card hangs at a barrier or shuffle that the emulator can name. */
    if (needs_emulator && main.is_built)
        is_emulated = finish_cross_check(&cross_check, has_started, &failure, result);
    else if (!runner->toolchain->checks_every_run && request->purpose == PURPOSE_RUN && main.is_built)
        result_note(arena, result,
                    runner->toolchain->checks_only_bounds || request->target.is_python
                        ? NOTE_UNCHECKED "`lab check --on cpu` does that"
                        : NOTE_UNCHECKED "`lab check` does that");
    mistranslation_check(&main, is_emulated ? &seen : NULL);
    if (!may_go_on(err))
        return false;
    if (request_has_requirements(request) &&
        !judge_requirements(arena, request, needs_emulator ? emulator : runner, result, err))
        return false;
    if (request_has_demands(request) && (main.is_built || !result->gap) &&
        !result_error(result, FINDING_UNSUPPORTED))
        demands_judge(arena, request->target.exercise, result);

    result->is_built = main.is_built;
    request_name_runner(runner, result);
    result->phases_ms[PHASE_CONNECT] = runner->connect_ms;
    result->phases_ms[PHASE_CHECK] += clock_ms() - waited_from_ms;
    result->phases_ms[PHASE_TOTAL] = clock_ms() - started_ms;
    result->cost = config_cost(runner->config, result->phases_ms[PHASE_TOTAL]);
    result_settle(arena, result);
    return true;
}
