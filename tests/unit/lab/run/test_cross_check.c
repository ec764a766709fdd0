/* What the emulator saw is merged into a GPU's result. */
#include "lab/run/run.c" // NOLINT(bugprone-suspicious-include)
#include "tests/unit/suite.h"

static struct arena arena;

static struct finding overrun(const char *tool, int line)
{
    return (struct finding){.kind = FINDING_OUT_OF_BOUNDS,
                            .is_error = true,
                            .tool = tool,
                            .message = tool,
                            .at = {.file = line ? "a.cu" : NULL, .line = line}};
}

static struct result one_case(enum verdict verdict, bool is_checked)
{
    struct result result = {0};
    *result_case(&arena, &result, "n=1") =
        (struct case_result){.name = "n=1", .verdict = verdict, .message = "wrong", .is_checked = is_checked};
    return result;
}

static void merge(struct result *gpu, struct result *emulated)
{
    static const struct request request;
    take_from_emulator(&arena, &(struct attempt){.request = &request, .result = emulated}, gpu);
    result_settle(&arena, gpu);
}

/* A wrong answer on the emulator alone, with no fault to explain it, also gets a note. */
static const struct {
    enum verdict gpu, emulated;
    bool has_fault;
    enum verdict of_case, of_run;
    size_t notes;
} merges[] = {{VERDICT_PASS, VERDICT_PASS, false, VERDICT_PASS, VERDICT_PASS, 0},
              {VERDICT_PASS, VERDICT_PASS, true, VERDICT_PASS, VERDICT_FAIL, 0},
              {VERDICT_PASS, VERDICT_FAIL, false, VERDICT_FAIL, VERDICT_FAIL, 1},
              {VERDICT_PASS, VERDICT_FAIL, true, VERDICT_FAIL, VERDICT_FAIL, 0},
              {VERDICT_PASS, VERDICT_SKIPPED, false, VERDICT_PASS, VERDICT_PASS, 0},
              {VERDICT_FAIL, VERDICT_PASS, false, VERDICT_FAIL, VERDICT_FAIL, 0},
              {VERDICT_SKIPPED, VERDICT_PASS, false, VERDICT_SKIPPED, VERDICT_INCONCLUSIVE, 0}};

START_TEST(the_emulator_can_fail_a_run_but_never_pass_one)
{
    struct result gpu = one_case(merges[_i].gpu, false), emulated = one_case(merges[_i].emulated, true);
    if (merges[_i].has_fault)
        result_add_finding(&arena, &emulated, overrun("emulator", 3));
    merge(&gpu, &emulated);
    ck_assert_int_eq(gpu.cases.items[0].verdict, merges[_i].of_case);
    ck_assert_int_eq(gpu.verdict, merges[_i].of_run);
    ck_assert_uint_eq(gpu.notes.count, merges[_i].notes);
    ck_assert(gpu.cases.items[0].is_checked == (merges[_i].emulated != VERDICT_SKIPPED));
}
END_TEST

/* The findings when the GPU reports an overrun at this line, and the emulator at line 3. */
static finding_list merged_findings(int line)
{
    struct result gpu = {0}, emulated = {0};
    result_add_finding(&arena, &gpu, overrun("memcheck", line));
    result_add_finding(&arena, &emulated, overrun("emulator", 3));
    merge(&gpu, &emulated);
    return gpu.findings;
}

START_TEST(a_fault_that_both_saw_is_told_once_and_at_its_line)
{
    ck_assert_uint_eq(merged_findings(3).count, 1);
    ck_assert_uint_eq(merged_findings(4).count, 2);
    finding_list placed = merged_findings(0);
    ck_assert(placed.count == 1 && placed.items[0].at.line == 3);
    ck_assert(strings_contain(&placed.items[0].consequences, "on the GPU: memcheck"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_emulator_can_fail_a_run_but_never_pass_one, 0, COUNT_OF(merges));
    tcase_add_test(tests, a_fault_that_both_saw_is_told_once_and_at_its_line);
}
