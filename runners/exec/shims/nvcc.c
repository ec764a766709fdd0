/* nvcc: lab-cc at the runner, which builds for the emulator or hands the command to the toolkit. */
#include "kit/base/file.h"
#include "kit/base/path.h"
#include "lab/run/diagnostics.h"
#include "lab/run/kit.h"
#include "lab/util/backup.h"
#include "lab/util/files.h"
#include "runners/exec/shims/dependencies.h"
#include "runners/exec/shims/findings.h"
#include "runners/exec/shims/inputs.h"
#include "runners/toolchains/cuda_errors.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RULES_BYTES = 64 * 1024 * 1024 };

static const char *with_extension(struct arena *arena, const char *path, const char *extension)
{
    return str_format(arena, "%.*s%s", (int)(strlen(path) - strlen(path_extension(path))), path, extension);
}

static bool mend_rules_in(const struct shim_call *call, const char *path, struct error *err)
{
    struct text rules = {.arena = call->arena};
    struct stat before;
    if (stat(path, &before) != 0)
        return error_from_errno(err, "read", path);
    if (!file_read(path, RULES_BYTES, &rules, err))
        return false;
    const char *mended = dependencies_keep_local(call->arena, shim_printed(call, &rules));
    if (!backup_rewrite(path, mended, strlen(mended), before.st_mode & 0777, err))
        return false;
    /* Many Makefiles have an object depend on its rules, which must then not be the newer. */
    struct timespec times[] = {before.st_atim, before.st_mtim};
    return utimensat(AT_FDCWD, path, times, 0) == 0 || error_from_errno(err, "set the time of", path);
}

static bool mend_rule_files(const struct shim_call *call, const struct options *options, struct error *err)
{
    struct arena *arena = call->arena;
    struct strings names = {0};
    if (options->dependency_file || (options->goal == GOAL_DEPENDENCIES && options->output))
        strings_add(arena, &names, options->dependency_file ? options->dependency_file : options->output);
    for (size_t i = 0;
         !options->dependency_file && options->goal != GOAL_DEPENDENCIES && i < options->inputs.count; i++)
        strings_add(
            arena, &names,
            with_extension(arena, options_output(arena, options, options->inputs.items[i].path), ".d"));
    for (size_t i = 0; i < names.count; i++) {
        const char *real = path_real(arena, names.items[i]);
        if (real && !str_starts_with(real, "/dev/") && !mend_rules_in(call, real, err))
            return false;
    }
    return true;
}

static void print_output(const struct shim_call *call, const struct options *options)
{
    const struct step_result *ran = &call->outcome.ran;
    const char *errors = shim_printed(call, &ran->err), *output = shim_printed(call, &ran->out);
    if (options->goal == GOAL_DEPENDENCIES && shim_is_remote(call))
        output = dependencies_keep_local(call->arena, output);
    /* With `-o /dev/stdout` it may be a binary. */
    if (strlen(text_string(&ran->out)) < ran->out.length)
        fwrite(ran->out.data, 1, ran->out.length, stdout);
    else
        fputs(output, stdout);
    fflush(stdout);
    fd_write_all(STDERR_FILENO, errors, strlen(errors));
}

static const char *own_name(void *context, const char *path)
{
    const struct shim_call *call = context;
    bool is_toolkits = file_exists(path_join(call->arena, path_folder(call->arena, path), "cuda_runtime.h"));
    return file_exists(path) && !is_toolkits && !str_starts_with(path, "/usr/") ? path : NULL;
}

static void read_messages(struct shim_call *call, const struct options *options)
{
    const struct step_result *ran = &call->outcome.ran;
    const char *errors = shim_printed(call, &ran->err);
    bool has_failed = ran->end == STEP_EXITED && ran->code != 0;
    struct error hosts_fault = {0};
    if (has_failed && !nvcc_check_output(errors, &hosts_fault)) {
        shim_note_error(call, &hosts_fault);
        return;
    }
    const char *refusal = strstr(errors, " cannot build this valid CUDA: ");
    if (has_failed && refusal) {
        call->result.gap = "the translator cannot build it, through no fault of the code";
        findings_add(call, (struct finding){.kind = FINDING_UNSUPPORTED,
                                            .tool = "compiler",
                                            .message = str_format(call->arena, "the translator%.*s",
                                                                  (int)strcspn(refusal, "\n"), refusal)});
        return;
    }
    /* With -run, a failure may be the program's. */
    finding_list findings = diagnostics_read(call->arena, errors, has_failed && !options->runs,
                                             (struct own_files){own_name, call});
    for (size_t i = 0; i < findings.count; i++)
        findings_add(call, findings.items[i]);
    if (options->runs)
        findings_from_output(call);
}

static bool plan_build(struct shim_call *call, const struct options *options, struct exec_request *request,
                       struct error *err)
{
    const struct toolchain *toolchain = call->runner->toolchain;
    if (!inputs_check(call, options, err))
        return false;
    if (shim_is_remote(call))
        request->inputs = inputs_list(call->arena, options);
    if (!toolchain->plan_compiler)
        return true;
    request->argv.items[0] = KIT_LAB_CC;
    request->needs_lab_cc = true;
    /* With -run, whatever the program left running would stay too. */
    if ((request->starts_workers = !options->runs))
        strings_add(call->arena, &request->env, "LAB_CC_WARM=1");
    return runner_open(call->runner, err) &&
           toolchain->plan_compiler(call->runner, options->host_compiler != NULL, &request->env, err);
}

/* CMake reads and links objects itself, so it has to run where they are. */
static bool refuse_cmake(const struct shim_call *call, enum cmake_probe probe, struct error *err)
{
    /* CMake hides what the first probe says. This takes it on to the second, whose failure it shows. */
    if (probe == CMAKE_PROBE_TOOLKIT)
        fputs("#$ NVVMIR_LIBRARY_DIR=/nvvm/libdevice\n", stderr);
    error_set(err, ERROR_USAGE, "CMake would link on this machine, but the objects stay on %s",
              call->runner->config->name);
    return error_advise(err, "remove this build folder, and run CMake there: `gpu run cmake -B build`, then "
                             "`gpu run cmake --build build`");
}

bool shim_nvcc(struct shim_call *call, struct error *err)
{
    /* What is wrong with the command is for nvcc to say. */
    struct options options;
    struct error ignored;
    options_parse(call->arena, &call->args, &options, &ignored);
    enum cmake_probe probe = options_cmake_probe(&options);
    if (probe != CMAKE_PROBE_NONE && shim_is_remote(call))
        return refuse_cmake(call, probe, err);
    bool builds = options_ask_for_build(&options), reads_input = strings_contain(&call->args, "-");
    struct exec_request request = shim_request(call, call->shim->name);
    /* Captured, so that its paths can be changed, and so that `make -j` does not share out the terminal. */
    request.output = options.runs ? EXEC_STREAMED : EXEC_CAPTURED;
    request.takes_input = options.runs || reads_input;
    request.skips_project = !builds && !reads_input;
    if ((builds && !plan_build(call, &options, &request, err)) ||
        !exec_run(call->runner, &request, &call->outcome, err))
        return false;
    if (!options.runs)
        print_output(call, &options);
    if (shim_tool_is_absent(call))
        shim_note(call, "install the CUDA toolkit there, name its folder with 'cuda:' in lab.yaml, or use "
                        "the runner cpu");
    if (!builds)
        return true;
    read_messages(call, &options);
    if (call->outcome.status != 0 || !shim_is_remote(call) || options.is_dry_run)
        return true;
    return !options.dependency_flag || mend_rule_files(call, &options, err);
}
