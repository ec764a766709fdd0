/* Runs a shell line as each job of an array on $LAB_RUNNER, and prints a record for each as it is taken.
 * usage: array-driver COUNT LINE [PADDING-BYTES]     The line's $0 is the job's index. */
#include "lab/base/record.h"
#include "lab/run/array.h"
#include "runners/runners.h"

#include <stdio.h>
#include <stdlib.h>

struct order {
    const char *line;
    size_t padding;
};

static bool plan(void *context, size_t index, struct arena *scratch, struct job *job, struct error *err)
{
    const struct order *order = context;
    (void)err;
    struct step step = {.title = "run the line", .input = "a secret seed"};
    strings_add_each(scratch, &step.argv, "sh", "-c", order->line, str_format(scratch, "%zu", index), NULL);
    strings_add(scratch, &step.env, "CUDA_VISIBLE_DEVICES=7");
    strings_add(scratch, &step.wants, "padding");
    job_add_file(scratch, job, "padding", arena_alloc(scratch, order->padding + 1, 1), order->padding);
    job_add_step(scratch, job, step);
    return true;
}

static bool take(void *context, size_t index, struct arena *scratch, const struct job_result *result,
                 const struct error *fault, struct error *err)
{
    (void)context;
    (void)err;
    struct text line = {.arena = scratch};
    record_begin(&line, fault ? "fault" : "result");
    record_add_int(&line, "index", (int64_t)index);
    record_add(&line, "text", fault ? fault->what : text_string(&result->steps[0].out));
    if (!fault) {
        record_add_int(&line, "code", result->steps[0].code);
        record_add_int(&line, "padding", (int64_t)job_returned(result, "padding")->length);
    }
    record_end(&line);
    return fputs(line.data, stdout) >= 0 && fflush(stdout) == 0;
}

static void note_stop(int number)
{
    runner_stop_signal = number;
}

static void show(const char *message)
{
    fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return ERROR_USAGE;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_stop}, NULL);
    signal(SIGPIPE, SIG_IGN);
    struct order order = {argv[2], argc > 3 ? strtoul(argv[3], NULL, 10) : 0};
    struct job_array array = {strtoul(argv[1], NULL, 10), &order, plan, take};
    struct arena arena = {0};
    struct config config;
    const struct runner_config *settings;
    struct runner runner = {0};
    struct error err = {0};
    if (!config_load(&arena, toolchain_names(&arena), &config, &err) ||
        !(settings = config_runner(&config, getenv("LAB_RUNNER"), NULL, &err)) ||
        !runner_from_config(&arena, settings, (struct listener){.notice = show}, &runner, &err) ||
        !runner.place->run_array(&runner, &array, &err))
        error_print(&err, "array-driver");
    runner_close(&runner);
    arena_release(&arena);
    return (int)err.kind;
}
