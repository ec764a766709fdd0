#include "runners/places/connection.h"

#include "lab/base/clock.h"
#include "lab/course/bundle.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { SIGNAL_LATENCY_MS = 100, SLOW_STEP_MS = 2500 };

/* One job's events, as they are collected. */
struct collector {
    struct connection *connection;
    const struct job *job;
    struct job_result *result;
    bool wants_input, is_done;
    off_t input_start; /* where a file on stdin began, or -1 */
    const struct step *slow_step;
    double slow_at_ms;
};

static bool report_loss(const struct connection *connection, struct error *err)
{
    error_set(err, ERROR_RUNNER, "lost contact with the agent on %s", connection->runner->config->name);
    return error_advise(err, "run the command again; if it persists, run `lab doctor`");
}

/* Waits a little, and moves what it can both ways. `input` is a descriptor to watch too, or -1. */
static bool exchange(struct connection *connection, int input, bool *has_input, struct error *err)
{
    struct stream *stream = &connection->stream;
    struct pollfd watched[] = {{.fd = stream->in, .events = POLLIN},
                               {.fd = stream_backlog(stream) ? stream->out : -1, .events = POLLOUT},
                               {.fd = input, .events = POLLIN}};
    if (poll(watched, COUNT_OF(watched), SIGNAL_LATENCY_MS) < 0 && errno != EINTR)
        return error_from_errno(err, "wait for", "the agent");
    if (runner_stop_signal)
        return error_set(err, ERROR_RUNNER, "interrupted");
    if (has_input)
        *has_input = watched[2].revents != 0;
    return ((!watched[0].revents || stream_receive(stream)) && stream_send(stream)) ||
           report_loss(connection, err);
}

static void queue_kit(struct connection *connection)
{
    file_list kit = bundle_kit(connection->runner->arena);
    for (size_t i = 0; i < kit.count; i++)
        stream_queue_file(&connection->stream, "kit-file", kit.items[i].path, 0644, kit.items[i].bytes,
                          kit.items[i].length);
    stream_begin(&connection->stream, "kit-end");
    stream_end(&connection->stream, NULL, 0);
}

bool connection_open(struct connection *connection, struct runner *runner, int in, int out, struct error *err)
{
    connection->runner = runner;
    stream_open(&connection->stream, runner->arena, in, out);
    while (exchange(connection, -1, NULL, err))
        for (struct frame frame; stream_next(&connection->stream, &frame);)
            if (str_equal(frame.record.type, "hello"))
                return true;
    return false;
}

bool connection_start(struct connection *connection, const struct job *job, const char *project,
                      struct error *err)
{
    struct stream *stream = &connection->stream;
    connection->job_started_ms = clock_ms();
    record_add(stream_begin(stream, "job"), "project", project);
    stream_end(stream, NULL, 0);
    job_queue(stream, job);
    while (stream_backlog(stream) > 0)
        if (!exchange(connection, -1, NULL, err))
            return false;
    return true;
}

static void take_step_event(struct collector *collector, const struct frame *frame, size_t index)
{
    const struct record *record = &frame->record;
    const struct step *step = &collector->job->steps.items[index];
    struct step_result *result = &collector->result->steps[index];
    const struct listener *listener = &collector->connection->runner->listener;
    if (str_equal(record->type, "output")) {
        int fd = (int)record_int(record, "fd");
        text_add_bytes(fd == STDOUT_FILENO   ? &result->out
                       : fd == STDERR_FILENO ? &result->err
                                             : &result->report,
                       frame->payload, frame->bytes);
        if (step->is_shown && listener->output && (fd == STDOUT_FILENO || fd == STDERR_FILENO))
            listener->output(fd, frame->payload, frame->bytes);
    } else if (str_equal(record->type, "started")) {
        collector->slow_step = step->phase < PHASE_LAUNCH ? step : NULL;
        collector->slow_at_ms = clock_ms() + SLOW_STEP_MS;
        /* Each of several passes over a program gets the whole of a file on stdin. */
        if (step->takes_input && collector->input_start >= 0)
            lseek(STDIN_FILENO, collector->input_start, SEEK_SET);
    } else if (str_equal(record->type, "input-wanted")) {
        collector->wants_input = step->takes_input;
    } else if (str_equal(record->type, "ended")) {
        for (enum step_end end = 0; end < STEP_END_KINDS; end++)
            if (str_equal(step_end_names[end], record_get(record, "end")))
                result->end = end;
        result->code = (int)record_int(record, "code");
        result->start_ms = record_double(record, "start_ms");
        result->elapsed_ms = record_double(record, "elapsed_ms");
        collector->wants_input &= !step->takes_input;
    }
}

static const char *copy_of(struct arena *arena, const struct record *record, const char *key)
{
    const char *value = record_get(record, key);
    return str_copy(arena, value ? value : "");
}

static bool take_event(struct collector *collector, const struct frame *frame, struct error *err)
{
    const struct runner *runner = collector->connection->runner;
    struct arena *arena = runner->arena;
    const struct record *record = &frame->record;
    struct job_result *result = collector->result;
    if (record_get(record, "step")) {
        if ((uint64_t)record_int(record, "step") < collector->job->steps.count)
            take_step_event(collector, frame, (size_t)record_int(record, "step"));
    } else if (str_equal(record->type, "file")) {
        if (record_int(record, "offset") == 0 || result->files.count == 0)
            *LIST_ADD(arena, &result->files) =
                (struct returned_file){copy_of(arena, record, "path"), {.arena = arena}};
        text_add_bytes(&result->files.items[result->files.count - 1].content, frame->payload, frame->bytes);
    } else if (str_equal(record->type, "found")) {
        *LIST_ADD(arena, &result->programs) = (struct found_program){
            copy_of(arena, record, "for"), copy_of(arena, record, "path"), copy_of(arena, record, "stamp")};
    } else if (str_equal(record->type, "kit-wanted")) {
        queue_kit(collector->connection);
    } else if (str_equal(record->type, "failed")) {
        error_set(err, ERROR_RUNNER, "on %s: %s", runner->config->name, copy_of(arena, record, "message"));
        return error_advise(err, "%s", copy_of(arena, record, "next"));
    }
    collector->is_done |= str_equal(record->type, "done");
    return true;
}

static void forward_input(struct collector *collector)
{
    char chunk[32 * 1024];
    ssize_t got = read(STDIN_FILENO, chunk, sizeof chunk);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    stream_begin(&collector->connection->stream, "input");
    stream_end(&collector->connection->stream, chunk, got > 0 ? (size_t)got : 0);
    collector->wants_input = false;
}

static bool collect(struct collector *collector, struct error *err)
{
    struct connection *connection = collector->connection;
    for (;;) {
        for (struct frame frame; !collector->is_done && stream_next(&connection->stream, &frame);)
            if (!take_event(collector, &frame, err))
                return false;
        if (collector->is_done)
            return true;
        if (collector->slow_step && clock_ms() > collector->slow_at_ms) {
            runner_progress(connection->runner, "waiting for %s to %s%s", connection->runner->config->name,
                            collector->slow_step->title,
                            collector->slow_step->product ? " (only this once)" : "");
            collector->slow_step = NULL;
        }
        bool has_input = false;
        if (!exchange(connection, collector->wants_input ? STDIN_FILENO : -1, &has_input, err))
            return false;
        if (has_input)
            forward_input(collector);
    }
}

bool connection_finish(struct connection *connection, const struct job *job, struct job_result *result,
                       struct error *err)
{
    struct arena *arena = connection->runner->arena;
    *result = (struct job_result){.steps = arena_alloc(arena, job->steps.count, sizeof *result->steps)};
    for (size_t i = 0; i < job->steps.count; i++)
        result->steps[i].out = result->steps[i].err = result->steps[i].report = (struct text){.arena = arena};
    struct collector collector = {connection, job, result, .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    bool ok = collect(&collector, err);
    result->total_ms = clock_ms() - connection->job_started_ms;
    return ok;
}

void connection_close(struct connection *connection)
{
    if (connection->runner)
        stream_close(&connection->stream);
}
