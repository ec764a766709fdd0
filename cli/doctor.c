/* Learns what each runner really does, by giving it programs whose outcome is known. */
#include "cli/choose.h"
#include "lab/base/file.h"
#include "lab/base/path.h"
#include "lab/course/bundle.h"
#include "lab/run/request.h"
#include "reports/json.h"
#include "reports/terminal.h"
#include "runners/runners.h"

#include <stdlib.h>

enum health { HEALTH_OK, HEALTH_ABSENT /* and nobody asked for it */, HEALTH_BROKEN };

struct symptom {
    const char *runner, *subject;
    enum health health;
    const char *detail, *next;
};

struct examination {
    struct invocation *call;
    const char *folder; /* holds the probes */
    LIST(struct symptom) symptoms;
};

/* Each is a kernel of templates/doctor/faulty.cu. */
static const struct probe {
    const char *subject, *kernel, *kind;
    bool needs_emulator;
} probes[] = {
    {"shared-memory races", "shared_race", "race", false},
    {"global-memory races", "global_race", "race", true},
    {"uninitialized global memory", "unset_global", "uninitialized", false},
    {"uninitialized shared memory", "unset_shared", "uninitialized", true},
    {"bounds of shared arrays", "past_shared", "out-of-bounds", true},
    {"bounds of local arrays", "past_local", "out-of-bounds", true},
    {"misaligned accesses", "misaligned", "misaligned", true},
    {"divergent barriers", "split_barrier", "barrier", true},
    {"bounds of global arrays", "past_global", "out-of-bounds", false},
};

static void note(struct examination *exam, struct symptom symptom)
{
    *LIST_ADD(exam->call->arena, &exam->symptoms) = symptom;
}

static void note_error(struct examination *exam, const char *runner, const char *subject, enum health health,
                       const struct error *err)
{
    struct arena *arena = exam->call->arena;
    note(exam, (struct symptom){runner, subject, health, str_copy(arena, err->what),
                                *err->next ? str_copy(arena, err->next) : NULL});
}

static bool run_probe(struct examination *exam, struct runner *runner, const char *name,
                      struct request request, struct result *result, struct error *err)
{
    struct arena *arena = exam->call->arena;
    request.keep_folder = exam->folder;
    request.target = (struct target){.name = name,
                                     .version = "sources",
                                     .folder = exam->folder,
                                     .files = bundle_below(arena, "templates/doctor/")};
    strings_add(arena, &request.target.sources, name);
    const struct file *source = files_find(&request.target.files, name);
    return file_write(path_join(arena, exam->folder, name), source->bytes, source->length, 0644, err) &&
           request_run(arena, &request, runner, NULL, result, err);
}

static bool run_sound_probe(struct examination *exam, struct runner *runner, enum purpose purpose,
                            struct result *result, struct error *err)
{
    if (!run_probe(exam, runner, "sound.cu", (struct request){.purpose = purpose}, result, err))
        return false;
    const struct finding *error = result_first_error(result);
    return result->verdict == VERDICT_PASS ||
           error_set(err, ERROR_RUNNER, "a correct program did not pass: %s",
                     error ? error->message : result->message);
}

static bool has_caught(const struct result *result, const struct probe *probe)
{
    for (size_t i = 0; i < result->findings.count; i++)
        if (str_equal(result->findings.items[i].kind, probe->kind) &&
            str_starts_with(result->findings.items[i].kernel ? result->findings.items[i].kernel : "",
                            probe->kernel))
            return true;
    return false;
}

static void note_probe(struct examination *exam, const struct runner *runner, const struct probe *probe,
                       const struct result *result)
{
    struct symptom symptom = {runner->config->name, probe->subject, HEALTH_OK, "a known fault was caught",
                              NULL};
    if (!has_caught(result, probe)) {
        symptom.health = HEALTH_BROKEN;
        symptom.detail = result->gap ? result->gap : "a known fault was missed";
        symptom.next = runner->toolchain->is_emulator
                           ? "install a current gcc or clang, and name it with 'host_compiler:' in lab.yaml"
                           : "use `lab check --on cpu`";
    }
    note(exam, symptom);
}

/* The emulator is quick enough for a run of each. A GPU takes all that it can see at once, the fatal one
 * last. */
static void examine_checks(struct examination *exam, struct runner *runner)
{
    bool is_emulator = runner->toolchain->is_emulator;
    struct request request = {.purpose = PURPOSE_CHECK};
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        if (is_emulator || !probes[i].needs_emulator)
            strings_add(exam->call->arena, &request.args, probes[i].kernel);
        if (!is_emulator && i + 1 < COUNT_OF(probes))
            continue;
        struct result result;
        struct error err = {0};
        if (!run_probe(exam, runner, "faulty.cu", request, &result, &err)) {
            note_error(exam, runner->config->name, "checks", is_emulator ? HEALTH_BROKEN : HEALTH_ABSENT,
                       &err);
            return;
        }
        for (size_t j = 0; j <= i; j++)
            if (strings_contain(&request.args, probes[j].kernel))
                note_probe(exam, runner, &probes[j], &result);
        request.args = (struct strings){0};
    }
}

static void examine_runner(struct examination *exam, const char *name, bool is_wanted)
{
    struct runner runner;
    struct result result = {0};
    struct error err = {0};
    if (!make_runner(exam->call, name, NULL, &runner, &err) ||
        !run_sound_probe(exam, &runner, PURPOSE_RUN, &result, &err)) {
        note_error(exam, name, "builds and runs CUDA", is_wanted ? HEALTH_BROKEN : HEALTH_ABSENT, &err);
        runner_close(&runner);
        return;
    }
    note(exam,
         (struct symptom){name, "builds and runs CUDA", HEALTH_OK,
                          str_format(exam->call->arena, "%s, %s", result.device,
                                     result.toolchain_version ? result.toolchain_version : "version unknown"),
                          NULL});
    examine_checks(exam, &runner);
    if (!run_sound_probe(exam, &runner, PURPOSE_PROFILE, &result, &err))
        note_error(exam, name, "profiles", runner.toolchain->is_emulator ? HEALTH_BROKEN : HEALTH_ABSENT,
                   &err);
    else if (result.kernels.count == 1 && result.kernels.items[0].totals[COUNT_GLOBAL_STORE_SECTORS] == 8)
        note(exam, (struct symptom){name, "profiles", HEALTH_OK, "a known kernel was counted right", NULL});
    else
        note(exam,
             (struct symptom){name, "profiles", HEALTH_BROKEN, "a known kernel was counted wrong", NULL});
    runner_close(&runner);
}

static void examine_record(struct examination *exam)
{
    const char *path = config_database_path(exam->call->arena, &exam->call->config);
    struct store store;
    struct error err = {0};
    result_list latest;
    if (store_open(exam->call->arena, path, true, &store, &err) &&
        store_find(&store, (struct run_filter){.limit = 1}, &latest, &err))
        note(exam, (struct symptom){NULL, "the record", HEALTH_OK, path, NULL});
    else
        note_error(exam, NULL, "the record", HEALTH_BROKEN, &err);
    store_close(&store);
}

static void tell(const struct examination *exam)
{
    static const char *const healths[] = {"ok", "absent", "broken"};
    static const enum tone tones[] = {TONE_GOOD, TONE_WARY, TONE_BAD};
    struct arena *arena = exam->call->arena;
    struct page page = page_open(arena, stdout);
    json_t *list = exam->call->options[OPTION_JSON] ? json_array() : NULL;
    for (size_t i = 0; i < exam->symptoms.count; i++) {
        const struct symptom *symptom = &exam->symptoms.items[i];
        if (symptom->health == HEALTH_BROKEN)
            exam->call->status = ERROR_RUNNER;
        if (list) {
            json_array_append_new(list, json_pack("{so ss ss so so}", "runner",
                                                  json_from_text(arena, symptom->runner), "name",
                                                  symptom->subject, "status", healths[symptom->health],
                                                  "message", json_from_text(arena, symptom->detail), "next",
                                                  json_from_text(arena, symptom->next)));
            continue;
        }
        if (i == 0 || !str_equal(symptom->runner, symptom[-1].runner))
            page_print(&page, TONE_STRONG, "%s\n", symptom->runner ? symptom->runner : "lab");
        page_print(&page, tones[symptom->health], "  %-7s", healths[symptom->health]);
        page_print(&page, TONE_PLAIN, "%-28s %s\n", symptom->subject, symptom->detail);
        if (symptom->next)
            page_print(&page, TONE_PLAIN, "         next: %s\n", symptom->next);
    }
    if (list)
        json_print(list);
}

static bool doctor(struct invocation *call, struct error *err)
{
    const char *origin, *named = named_runner(call, &origin), *temporary = getenv("TMPDIR");
    struct examination exam = {.call = call};
    if ((named && !config_runner(&call->config, named, origin, err)) ||
        !(exam.folder = folder_make_unique(call->arena, temporary && *temporary ? temporary : "/tmp",
                                           "lab-doctor-", err)))
        return false;
    exam.folder = path_real(call->arena, exam.folder);
    examine_record(&exam);
    if (!call->options[OPTION_ON] && !str_equal(named, "cpu"))
        examine_runner(&exam, "cpu", true);
    if (named)
        examine_runner(&exam, named, true);
    if (!call->options[OPTION_ON] && !str_equal(named, "gpu"))
        examine_runner(&exam, "gpu", false);
    folder_remove(exam.folder);
    if (runner_stop_signal)
        return error_set(err, ERROR_RUNNER, "interrupted");
    tell(&exam);
    return true;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "find out what works here, and how to mend the rest",
    .details =
        "Runs a correct program and a faulty one on cpu, gpu and your default runner, or on the one that\n"
        "--on names, and says which checks really work there.",
    .options = TAKES(OPTION_ON),
    .needs_config = true,
    .run = doctor,
};
