/* Another machine, through a daemon that keeps the connection (docs/ssh.md). */
#include "lab/base/clock.h"
#include "lab/base/file.h"
#include "runners/places/connection.h"
#include "runners/places/ssh/daemon.h"
#include "runners/runners.h"

#include <poll.h>
#include <sys/socket.h>

enum { MOST_STARTS = 5, LATENCY_MS = 100, RETRY_MS = 10, PATIENCE_MS = 2500, SLACK_MS = 5000 };

enum welcome { WELCOME, DAEMON_GONE, DAEMON_STUCK };

/* A daemon that doubts its link keeps us waiting, and ends if it was right. We have sent nothing by then. */
static enum welcome await_welcome(const struct runner *runner, int fd)
{
    double until_ms = clock_ms() + runner->config->link_timeout_ms + SLACK_MS;
    while (!runner_stop_signal && clock_ms() < until_ms) {
        char first;
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, LATENCY_MS) > 0)
            return recv(fd, &first, 1, MSG_PEEK) == 1 ? WELCOME : DAEMON_GONE;
    }
    return DAEMON_STUCK;
}

static bool reach_daemon(struct runner *runner, int *fd, struct error *err)
{
    struct rendezvous rendezvous;
    double tell_at_ms = clock_ms() + PATIENCE_MS;
    for (int starts = 0; starts <= MOST_STARTS && !runner_stop_signal;) {
        if (!rendezvous_find(runner->arena, runner->config, &rendezvous, err))
            return false;
        *fd = rendezvous_connect(&rendezvous);
        enum welcome welcome = *fd >= 0 ? await_welcome(runner, *fd) : DAEMON_GONE;
        if (welcome == WELCOME)
            return true;
        fd_close(fd);
        if (welcome == DAEMON_STUCK)
            break;
        if (rendezvous_holder(rendezvous.lock_path) == 0) {
            if (starts++ < MOST_STARTS && !daemon_start(runner, &rendezvous, err))
                return false;
            continue;
        }
        if (tell_at_ms > 0 && clock_ms() > tell_at_ms) {
            runner_progress(runner, "waiting for another command to log in to %s", runner->config->name);
            tell_at_ms = 0;
        }
        poll(NULL, 0, RETRY_MS);
    }
    error_set(err, ERROR_RUNNER, "the connection that is kept to %s does not answer", runner->config->name);
    return error_advise(err, "run `lab disconnect`, and then the command again");
}

static bool ssh_open(struct runner *runner, struct error *err)
{
    struct connection *connection = runner->place_state = arena_alloc(runner->arena, 1, sizeof *connection);
    int fd = -1;
    return reach_daemon(runner, &fd, err) && connection_open(connection, runner, fd, fd, err);
}

static bool ssh_start(struct runner *runner, const struct job *job, struct error *err)
{
    return connection_start_synced(runner->place_state, job, err);
}

static bool ssh_finish(struct runner *runner, const struct job *job, struct job_result *result,
                       struct error *err)
{
    (void)job;
    return connection_finish(runner->place_state, result, err);
}

static void ssh_close(struct runner *runner)
{
    connection_close(runner->place_state);
}

const struct place ssh_place = {
    .name = "ssh", .open = ssh_open, .start = ssh_start, .finish = ssh_finish, .close = ssh_close};
