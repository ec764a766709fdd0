/* Runs a job's steps, each in a process group of its own, and relays what they write. */
#include "kit/agent/agent.h"
#include "kit/base/clock.h"
#include "kit/base/file.h"
#include "kit/base/path.h"
#include "kit/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 500,              /* between SIGTERM and SIGKILL: time to say where a kernel was */
    BACKLOG_LIMIT = 1024 * 1024, /* beyond this, a slow client makes the steps wait */
    LOCK_RETRY_MS = 20,
    LEAST_EXTENSION_MS = 20,
    REPORT_LIMIT = 64 * 1024 * 1024,
    CONFINED_TELEMETRY_LIMIT = 8 * 1024 * 1024,
    TELEMETRY_STREAM = JOB_TELEMETRY_FD - 1,
    FINAL_READS = 32 /* more than a pipe holds; an orphan that keeps writing cannot hold the job up */
};

static void queue_output(struct agent *agent, size_t index, int stream, const char *bytes, size_t length)
{
    struct text *frame = stream_begin(&agent->stream, "output");
    record_add_int(frame, "step", (int64_t)index);
    record_add_int(frame, "fd", stream + 1);
    stream_end(&agent->stream, bytes, length);
}

static void queue_step_event(struct agent *agent, const char *type, size_t index)
{
    record_add_int(stream_begin(&agent->stream, type), "step", (int64_t)index);
    stream_end(&agent->stream, NULL, 0);
}

static void keep_product(struct agent *agent, size_t index)
{
    struct running_job *job = &agent->job;
    const char *path = path_join(&job->arena, job->kit, job->steps.items[index].product);
    const char *draft = agent_product_draft(agent, index);
    /* A judge is among them. The few that a confined step reads are opened to it then. */
    if (job->confined.by == CONFINED_AS_USER && str_starts_with(job->steps.items[index].product, "products/"))
        chmod(draft, S_IRWXU);
    /* The first of two that were built at once stays: replacing it would take it from a confined step. */
    if (folder_make(path_folder(&job->arena, path), &job->err) &&
        linkat(AT_FDCWD, draft, AT_FDCWD, path, 0) != 0 && errno != EEXIST && rename(draft, path) != 0)
        error_from_errno(&job->err, "keep", path);
    unlink(draft);
}

static void end_step(struct agent *agent, const struct child *child, enum step_end end, int code)
{
    struct running_job *job = &agent->job;
    size_t index = child->index;
    const struct step *step = &job->steps.items[index];
    struct text *frame = stream_begin(&agent->stream, "ended");
    record_add_int(frame, "step", (int64_t)index);
    record_add(frame, "end", step_end_names[end]);
    record_add_int(frame, "code", code);
    record_add(frame, "signal", end == STEP_SIGNALLED ? job_signal_name(code) : NULL);
    record_add_double(frame, "start_ms", child->started_ms - job->started_ms);
    record_add_double(frame, "elapsed_ms", clock_ms() - child->started_ms);
    record_add_int(frame, "memory_limit", child->memory.limit);
    stream_end(&agent->stream, NULL, 0);
    if (index + 1 == job->steps.count)
        outcome_note(agent, "ended", end, code);

    bool met_limit = end == STEP_OUT_OF_TIME || end == STEP_FLOODED;
    if (!step_succeeded(end, code))
        job->has_failed |=
            step->on_failure == FAILURE_ENDS_JOB || (step->on_failure == ONLY_A_LIMIT_ENDS_JOB && met_limit);
    else if (step->product && end != STEP_CACHED)
        keep_product(agent, index);
    for (size_t i = 0; i < step->wants.count; i++)
        agent_return_file(agent, step->wants.items[i], step->is_confined);
}

static struct strings expand_all(struct agent *agent, const struct strings *texts, size_t index)
{
    struct strings expanded = {0};
    for (size_t i = 0; i < texts->count; i++)
        strings_add(&agent->job.arena, &expanded, agent_expand(agent, texts->items[i], index));
    return expanded;
}

/* A pipe, or else the terminal whose far end is `terminal`. The child's end goes into `theirs`. */
static bool open_stream(const struct child *child, int terminal, bool is_input, int *ours, int *theirs)
{
    int ends[2];
    if (terminal >= 0) {
        *theirs = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
        *ours = fcntl(child->terminal, F_DUPFD_CLOEXEC, 0);
    } else if (fd_pipe(ends)) {
        *theirs = ends[!is_input];
        *ours = ends[is_input];
    }
    if (*ours >= 0)
        fd_set_nonblocking(*ours);
    return *ours >= 0 && *theirs >= 0;
}

/* The child's ends go into `fds`, and ours into `child`. */
static bool open_streams(const struct step *step, struct child *child, int *fds)
{
    const struct step_terminal *wanted = &step->terminal;
    int ends[2] = {-1, -1};
    if (wanted->is_wanted && !terminal_open(wanted, ends))
        return false;
    child->terminal = ends[0];
    bool ok = !(step->input || step->takes_input) ||
              open_stream(child, wanted->has_stdin ? ends[1] : -1, true, &child->input, &fds[STDIN_FILENO]);
    for (int fd = STDOUT_FILENO; ok && fd <= JOB_TELEMETRY_FD; fd++)
        ok = fd == STDERR_FILENO && wanted->has_stderr
                 ? (fds[fd] = fcntl(ends[1], F_DUPFD_CLOEXEC, 0)) >= 0
                 : open_stream(child, fd == STDOUT_FILENO ? ends[1] : -1, false, &child->outputs[fd - 1],
                               &fds[fd]);
    fd_close(&ends[1]);
    return ok;
}

static void close_streams(struct child *child)
{
    for (int i = 0; i < OUTPUT_STREAMS; i++)
        fd_close(&child->outputs[i]);
    fd_close(&child->input);
    fd_close(&child->terminal);
}

static void feed_input(struct agent *agent, struct child *child)
{
    struct pending_input *pending = &child->pending;
    size_t waiting = pending->bytes.length - pending->written;
    ssize_t wrote = waiting > 0 ? write(child->input, pending->bytes.data + pending->written, waiting) : 0;
    if ((wrote < 0 && errno != EAGAIN && errno != EINTR) || (wrote == (ssize_t)waiting && pending->ends))
        fd_close(&child->input);
    if (wrote <= 0)
        return;
    pending->written += (size_t)wrote;
    if (pending->written >= pending->bytes.length / 2) {
        text_drop_front(&pending->bytes, pending->written);
        pending->written = 0;
    }
    if ((pending->unreported += (size_t)wrote) >= JOB_INPUT_WINDOW_BYTES / 8) {
        struct text *frame = stream_begin(&agent->stream, "input-taken");
        record_add_int(frame, "step", (int64_t)child->index);
        record_add_int(frame, "count", (int64_t)pending->unreported);
        stream_end(&agent->stream, NULL, 0);
        pending->unreported = 0;
    }
}

static struct strings step_environment(struct agent *agent, size_t index, const char *folder)
{
    struct arena *arena = &agent->job.arena;
    const struct step *step = &agent->job.steps.items[index];
    struct strings env = {0}, own = expand_all(agent, &step->env, index);
    strings_add(arena, &env, str_format(arena, "LAB_REPORT_FD=%d", JOB_TELEMETRY_FD));
    if (agent->job.mirror)
        strings_add(arena, &env, str_format(arena, "PWD=%s", folder));
    strings_add_all(arena, &env, &own);
    const char *path = strings_setting(&own, "PATH");
    path = path ? path : getenv("PATH");
    if (step->tools.count > 0)
        strings_add(arena, &env,
                    str_format(arena, "PATH=%s",
                               agent_tool_path(agent, &step->tools, path ? path : "/usr/bin:/bin")));
    if (agent->job.confined.by != CONFINED_NOT)
        confine_search_paths(arena, &env);
    return env;
}

/* Sets errno on failure. */
static bool spawn(struct agent *agent, struct child *child, const int link[2], struct error *err)
{
    struct running_job *job = &agent->job;
    const struct step *step = &job->steps.items[child->index];
    const char *folder = path_join(&job->arena, job->folder,
                                   step->folder ? agent_expand(agent, step->folder, child->index) : ".");
    struct process_spec spec = {
        .argv = expand_all(agent, &step->argv, child->index),
        .env = step_environment(agent, child->index, folder),
        .folder = folder,
        .fds = {-1, -1, -1, -1, link[0], link[1]},
        .fd_count = (link[0] >= 0 ? JOB_LINK_OUT_FD : JOB_TELEMETRY_FD) + 1,
        .own_session = true,
        .prepare = step->terminal.is_wanted ? terminal_take_control : watchdog_enlist,
    };
    errno = EINVAL;
    if (spec.argv.count == 0)
        return error_set(err, ERROR_RUNNER, "the step has no command");
    if (step->is_emulated)
        strings_add(&job->arena, &spec.env,
                    str_format(&job->arena, "LAB_MEMORY_BYTES=%lld", (long long)child->memory.limit));
    if (step->is_confined && !confine_step(agent, child, &spec)) {
        *err = job->err;
        return false;
    }
    bool ok = open_streams(step, child, spec.fds)
                  ? process_start(&spec, &child->pid, err)
                  : error_from_errno(err, "open the streams of", spec.argv.items[0]);
    int reason = errno;
    for (int i = 0; i <= JOB_TELEMETRY_FD; i++)
        fd_close(&spec.fds[i]);
    if (step->is_confined)
        fd_close(&spec.fds[SUPERVISOR_STATUS_FD]);
    errno = reason;
    return ok;
}

static void start_step(struct agent *agent, size_t index, const int link[2])
{
    struct running_job *job = &agent->job;
    const struct step *step = &job->steps.items[index];
    struct child child = {.index = index,
                          .outputs = {-1, -1, -1},
                          .input = -1,
                          .terminal = -1,
                          .supervisor = -1,
                          .started_ms = clock_ms()};
    /* Finding the limit reads several files, so only a step that must be told of it waits for that. */
    bool is_told_limit = step->is_emulated || step->is_confined;
    if (is_told_limit)
        child.memory = memory_watch_begin(job, step);
    if (step->takes_input) {
        child.pending = job->early_input;
        job->early_input = (struct pending_input){0};
    }
    child.pending.bytes.arena = &job->arena;
    child.pending.ends |= !step->takes_input;
    if (step->input)
        text_add(&child.pending.bytes, step->input);
    descendants_adopt(!step->starts_workers);
    if (index + 1 == job->steps.count)
        outcome_note(agent, "started", STEP_NOT_RUN, 0);
    struct error err;
    /* An earlier step may have left a link there. */
    if (step->product)
        hostile_remove(AT_FDCWD, agent_product_draft(agent, index));
    if (step->product && file_exists(path_join(&job->arena, job->kit, step->product))) {
        end_step(agent, &child, STEP_CACHED, 0);
    } else if (!spawn(agent, &child, link, &err)) {
        int reason = errno;
        close_streams(&child);
        watchdog_forget(&child);
        fd_close(&child.supervisor);
        queue_output(agent, index, STDERR_FILENO - 1, err.what, strlen(err.what));
        end_step(agent, &child, STEP_NOT_STARTED, reason);
    } else {
        child.deadline_ms = step->time_limit_ms > 0 ? child.started_ms + step->time_limit_ms : 0;
        watchdog_watch(&child);
        if (!is_told_limit)
            child.memory = memory_watch_begin(job, step);
        queue_step_event(agent, "started", index);
        if (child.input >= 0)
            feed_input(agent, &child);
        *LIST_ADD(&job->arena, &job->children) = child;
    }
}

/* Starts the next step, and all that go with it. */
static void start_group(struct agent *agent)
{
    struct running_job *job = &agent->job;
    int link[2] = {-1, -1}, next_link[2] = {-1, -1};
    for (bool goes_on = true; goes_on;) {
        size_t index = job->next_step++;
        struct step next =
            job->next_step < job->steps.count ? job->steps.items[job->next_step] : (struct step){0};
        goes_on = next.with_previous || next.is_linked;
        int forth[2], back[2];
        if (next.is_linked && link[0] < 0 && fd_pipe(forth) && fd_pipe(back)) {
            memcpy(link, (int[2]){back[0], forth[1]}, sizeof link);
            memcpy(next_link, (int[2]){forth[0], back[1]}, sizeof link);
        }
        start_step(agent, index, link);
        for (int i = 0; i < 2; i++) {
            fd_close(&link[i]);
            link[i] = next_link[i];
            next_link[i] = -1;
        }
    }
}

static void stop_child(struct child *child, enum step_end limit)
{
    if (child->stopped_by != STEP_NOT_RUN)
        return;
    child->stopped_by = limit;
    child->is_told_to_stop = true;
    child->awaits_group = limit == STEP_OUT_OF_TIME;
    child->deadline_ms = clock_ms() + GRACE_MS;
    if (limit == STEP_OUT_OF_TIME)
        kill(-child->pid, SIGTERM);
    else
        descendants_kill_step(child->pid);
}

/* False if there was nothing to read. */
static bool relay_output(struct agent *agent, struct child *child, int stream)
{
    char chunk[64 * 1024];
    ssize_t got = child->outputs[stream] >= 0 ? read(child->outputs[stream], chunk, sizeof chunk) : 0;
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        fd_close(&child->outputs[stream]);
    if (got <= 0)
        return false;
    size_t *used = stream == TELEMETRY_STREAM ? &child->reported : &child->printed;
    const struct step *step = &agent->job.steps.items[child->index];
    size_t limit = stream != TELEMETRY_STREAM ? step->output_limit
                   : step->is_confined        ? CONFINED_TELEMETRY_LIMIT
                                              : REPORT_LIMIT;
    size_t length = (size_t)got;
    if (stream == STDERR_FILENO - 1 && !child->first_words[0])
        memcpy(child->first_words, chunk,
               length < sizeof child->first_words ? length : sizeof child->first_words - 1);
    if (limit > 0 && length > limit - *used) {
        length = limit - *used;
        stop_child(child, STEP_FLOODED);
    }
    *used += length;
    if (length > 0)
        queue_output(agent, child->index, stream, chunk, length);
    return true;
}

void agent_relay_last_words(struct agent *agent)
{
    for (size_t i = 0; i < agent->job.children.count; i++)
        for (int stream = 0; stream < OUTPUT_STREAMS; stream++)
            relay_output(agent, &agent->job.children.items[i], stream);
}

/* True if the child has ended. */
static bool reap(struct agent *agent, struct child *child)
{
    /* Looked at before it is reaped, while its number can still name no other process group. */
    siginfo_t info;
    if (!process_has_ended(child->pid, &info))
        return false;
    if (!child->awaits_group)
        kill(-child->pid, SIGKILL);
    int status = process_wait(child->pid);
    /* A shell dies of SIGTERM at once, while the make that it started is still tidying up. */
    if (child->awaits_group)
        descendants_await((pid_list){.items = &(pid_t){child->pid}, .count = 1}, child->deadline_ms, agent);
    watchdog_forget(child);
    for (int stream = 0; stream < OUTPUT_STREAMS; stream++)
        for (int reads = 0; reads < FINAL_READS && relay_output(agent, child, stream); reads++)
            continue;
    close_streams(child);
    enum step_end end = WIFSIGNALED(status) ? STEP_SIGNALLED : STEP_EXITED;
    int code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    if (child->supervisor >= 0)
        confine_read_end(agent, child, &end, &code);
    end_step(agent, child, child->stopped_by != STEP_NOT_RUN ? child->stopped_by : end,
             child->memory.is_exceeded ? EXCESS_MEMORY : code);
    return true;
}

static bool holds_output(const struct agent *agent)
{
    return stream_backlog(&agent->stream) >= BACKLOG_LIMIT;
}

static void enforce_deadline(const struct agent *agent, struct child *child)
{
    time_limit_note_hold(child, holds_output(agent));
    if (child->deadline_ms <= 0 || clock_ms() < child->deadline_ms)
        return;
    if (child->is_told_to_stop) {
        descendants_kill_step(child->pid);
        child->deadline_ms = 0;
        return;
    }
    double left_ms = time_limit_left_ms(&agent->job, child);
    if (left_ms < LEAST_EXTENSION_MS)
        stop_child(child, STEP_OUT_OF_TIME);
    else
        child->deadline_ms = clock_ms() + left_ms;
}

static void enforce_memory_limit(const struct running_job *job, struct child *child)
{
    if (!memory_is_exceeded(job, child))
        return;
    child->memory.is_exceeded |= child->stopped_by == STEP_NOT_RUN;
    stop_child(child, STEP_FLOODED);
    descendants_kill_step(child->pid); /* even in the grace after another limit */
}

static void finish_job(struct agent *agent)
{
    const struct error *err = &agent->job.err;
    struct text *frame = stream_begin(&agent->stream, err->kind == ERROR_NONE ? "done" : "failed");
    if (err->kind != ERROR_NONE) {
        record_add(frame, "message", err->what);
        record_add(frame, "next", err->next);
    }
    stream_end(&agent->stream, NULL, 0);
    stream_send(&agent->stream); /* the client need not wait for the tidying */
    agent_discard_job(agent);
}

/* Ends the job, once all that it has changed in the project is on its way. */
static void wind_up(struct agent *agent)
{
    struct running_job *job = &agent->job;
    struct mirror *mirror = job->err.kind == ERROR_NONE ? job->mirror : NULL;
    if (mirror && mirror->stage == MIRROR_IN_USE)
        stream_send(&agent->stream); /* the last of the output need not wait for the survey */
    if (!mirror || (mirror->stage == MIRROR_IN_USE && !mirror_survey(mirror, &job->err)) ||
        mirror_return(mirror))
        finish_job(agent);
}

void agent_advance(struct agent *agent)
{
    struct running_job *job = &agent->job;
    bool has_reaped = false;
    for (size_t i = job->children.count; i-- > 0;) {
        enforce_deadline(agent, &job->children.items[i]);
        enforce_memory_limit(job, &job->children.items[i]);
        if (reap(agent, &job->children.items[i])) {
            job->children.items[i] = job->children.items[--job->children.count];
            has_reaped = true;
        }
    }
    if (has_reaped && job->children.count == 0)
        descendants_kill();
    bool is_sound = job->err.kind == ERROR_NONE;
    if (!job->is_running)
        return;
    if (is_sound && job->mirror && job->mirror->stage < MIRROR_IN_USE) {
        /* While the client is still looking through its files; a failure is met again before the first step.
         * Not once files arrive: the fork would keep one open for writing, and it could then not be run. */
        if (job->mirror->inbox.drafts.count == 0)
            watchdog_start(&(struct error){0});
        return;
    }
    if (is_sound && job->next_step == 0 && job->confined.by == CONFINED_AS_USER)
        job_user_copy_kit(agent);
    while (job->children.count == 0 && !job->has_failed && job->err.kind == ERROR_NONE &&
           job->next_step < job->steps.count && step_lock_take(agent) && watchdog_start(&job->err))
        start_group(agent);
    if (job->children.count == 0 && !job->lock.is_waiting)
        wind_up(agent);
}

static void add_input(struct agent *agent, struct pending_input *pending, const struct frame *frame)
{
    pending->bytes.arena = &agent->job.arena;
    if (!pending->ends)
        text_add_bytes(&pending->bytes, frame->payload, frame->bytes);
    pending->ends |= frame->bytes == 0;
}

static void pass_signal(struct child *child, int number)
{
    kill(-child->pid, number ? number : SIGTERM);
    if (!child->is_told_to_stop)
        child->deadline_ms = clock_ms() + STOP_GRACE_MS;
    child->awaits_group |= number != SIGINT; /* a shell waits for its command after that one */
    child->is_told_to_stop = true;
}

void agent_receive_for_step(struct agent *agent, const struct frame *frame)
{
    struct running_job *job = &agent->job;
    const struct record *record = &frame->record;
    size_t index = (size_t)record_int(record, "step");
    if (str_equal(record->type, "input") && index >= job->next_step)
        add_input(agent, &job->early_input, frame);
    for (size_t i = 0; i < job->children.count; i++) {
        struct child *child = &job->children.items[i];
        if (child->index != index)
            continue;
        if (str_equal(record->type, "input") && child->input >= 0) {
            add_input(agent, &child->pending, frame);
            feed_input(agent, child);
        } else if (str_equal(record->type, "signal")) {
            pass_signal(child, job_signal_number(record_get(record, "signal")));
        } else if (str_equal(record->type, "resize") && child->terminal >= 0) {
            terminal_resize(child->terminal, (int)record_int(record, "rows"),
                            (int)record_int(record, "columns"));
        } else if (str_equal(record->type, "close")) {
            fd_close(&child->outputs[record_int(record, "fd") == STDERR_FILENO]);
            watchdog_watch(child);
        }
    }
}

void agent_stop_children(struct agent *agent)
{
    struct running_job *job = &agent->job;
    pid_list leaders = {0}, others = {0};
    for (size_t i = job->children.count; i-- > 0;)
        if (reap(agent, &job->children.items[i]))
            job->children.items[i] = job->children.items[--job->children.count];
        else
            *LIST_ADD(&job->arena, &leaders) = job->children.items[i].pid;
    if (leaders.count > 0) {
        if (job->next_step == job->steps.count)
            outcome_note(agent, "stopped", STEP_NOT_RUN, 0);
        descendants_add_children(&job->arena, &others, getpid());
        descendants_stop(&job->arena, leaders, others, agent);
    }
    for (size_t i = 0; i < job->children.count; i++) {
        close_streams(&job->children.items[i]);
        fd_close(&job->children.items[i].supervisor);
    }
    job->children.count = 0;
    descendants_kill();
}

int agent_watch_children(const struct agent *agent, struct pollfd *watched)
{
    bool has_room = !holds_output(agent);
    double soonest_ms = 0;
    for (size_t i = 0; i < agent->job.children.count; i++) {
        const struct child *child = &agent->job.children.items[i];
        for (int stream = 0; stream < OUTPUT_STREAMS; stream++)
            *watched++ = (struct pollfd){.fd = has_room ? child->outputs[stream] : -1, .events = POLLIN};
        *watched++ =
            (struct pollfd){.fd = child->pending.bytes.length > child->pending.written ? child->input : -1,
                            .events = POLLOUT};
        if (child->deadline_ms > 0 && (soonest_ms <= 0 || child->deadline_ms < soonest_ms))
            soonest_ms = child->deadline_ms;
        if (child->memory.next_look_ms > 0 && (soonest_ms <= 0 || child->memory.next_look_ms < soonest_ms))
            soonest_ms = child->memory.next_look_ms;
    }
    /* There are more files to read as soon as the last have gone. */
    const struct mirror *mirror = agent->job.mirror;
    if (mirror && mirror->stage == MIRROR_RETURNS && stream_backlog(&agent->stream) == 0)
        return 0;
    if (agent->job.lock.is_waiting)
        return LOCK_RETRY_MS;
    if (soonest_ms <= 0)
        return -1;
    double wait_ms = soonest_ms - clock_ms();
    return wait_ms < 0 ? 0 : wait_ms > 60000 ? 60000 : (int)wait_ms + 1;
}

void agent_serve_children(struct agent *agent, const struct pollfd *watched)
{
    for (size_t i = 0; i < agent->job.children.count; i++) {
        struct child *child = &agent->job.children.items[i];
        for (int stream = 0; stream < OUTPUT_STREAMS; stream++)
            if ((watched++)->revents)
                relay_output(agent, child, stream);
        if ((watched++)->revents)
            feed_input(agent, child);
    }
}
