/* Finds and ends processes that have left their step's process group. One whose parent has gone too can be
 * found on Linux alone. */
#include "kit/agent/agent.h"
#include "kit/base/clock.h"
#include "kit/base/file.h"
#include "kit/base/path.h"
#include "kit/base/process.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__

#include <sys/prctl.h>

void descendants_adopt(bool adopts)
{
    prctl(PR_SET_CHILD_SUBREAPER, (unsigned long)adopts);
}

void descendants_die_with_agent(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void descendants_add_children(struct arena *arena, pid_list *pids, pid_t parent)
{
    struct strings threads = folder_list(arena, str_format(arena, "/proc/%d/task", (int)parent));
    struct text listing = {.arena = arena};
    for (size_t i = 0; i < threads.count; i++)
        file_read(str_format(arena, "/proc/%d/task/%s/children", (int)parent, threads.items[i]), SIZE_MAX,
                  &listing, &(struct error){0});
    struct strings words = str_split(arena, text_string(&listing), " \n");
    for (size_t i = 0; i < words.count; i++) {
        int64_t pid;
        if (str_to_int(words.items[i], &pid) && pid > 1)
            *LIST_ADD(arena, pids) = (pid_t)pid;
    }
}

#else

/* From libproc.h, which brings many other names with it. */
int proc_listchildpids(pid_t parent, void *buffer, int bytes);

void descendants_adopt(bool adopts)
{
    (void)adopts;
}

void descendants_die_with_agent(void *unused)
{
    (void)unused;
}

void descendants_add_children(struct arena *arena, pid_list *pids, pid_t parent)
{
    pid_t children[4096] = {0};
#ifdef __APPLE__
    proc_listchildpids(parent, children, (int)sizeof children);
#endif
    for (size_t i = 0; i < COUNT_OF(children) && children[i] > 1; i++)
        *LIST_ADD(arena, pids) = children[i];
}

#endif

void descendants_kill(void)
{
    /* Killing one hands its own children to us. */
    for (size_t killed = 1; killed > 0;) {
        struct arena scratch = {0};
        pid_list pids = {0};
        descendants_add_children(&scratch, &pids, getpid());
        killed = 0;
        for (size_t i = 0; i < pids.count; i++)
            if (pids.items[i] != watchdog_pid() && kill(pids.items[i], SIGKILL) == 0) {
                process_wait(pids.items[i]);
                killed++;
            }
        arena_release(&scratch);
    }
}

static void descendants_add_group(struct arena *arena, pid_list *groups, pid_t group)
{
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i] == group)
            return;
    if (group > 1 && group != getpgrp())
        *LIST_ADD(arena, groups) = group;
}

/* Adds all that descends from `pids` to them, and the process group of each to `groups`. */
static void descendants_add_groups(struct arena *arena, pid_list *groups, pid_list *pids)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->items[i] != watchdog_pid()) {
            descendants_add_group(arena, groups, getpgid(pids->items[i]));
            descendants_add_children(arena, pids, pids->items[i]);
        }
}

void descendants_kill_step(pid_t leader)
{
    struct arena scratch = {0};
    pid_list groups = {0}, pids = {0};
    descendants_add_group(&scratch, &groups, leader);
    *LIST_ADD(&scratch, &pids) = leader;
    descendants_add_groups(&scratch, &groups, &pids);
    for (size_t i = 0; i < groups.count; i++)
        kill(-groups.items[i], SIGKILL);
    arena_release(&scratch);
}

void descendants_await(pid_list groups, double until_ms, struct agent *agent)
{
    enum { PAUSE_MS = 5 };
    for (;; poll(NULL, 0, PAUSE_MS)) {
        for (size_t i = groups.count; i-- > 0;) {
            /* A process counts until it is reaped. */
            while (waitpid(-groups.items[i], NULL, WNOHANG) > 0)
                continue;
            if (kill(-groups.items[i], 0) != 0)
                groups.items[i] = groups.items[--groups.count];
        }
        if (groups.count == 0 || clock_ms() >= until_ms)
            break;
        if (agent)
            agent_relay_last_words(agent);
    }
    for (size_t i = 0; i < groups.count; i++)
        kill(-groups.items[i], SIGKILL);
}

void descendants_stop(struct arena *arena, pid_list leaders, pid_list others, struct agent *agent)
{
    pid_list groups = {0};
    for (size_t i = 0; i < leaders.count; i++) {
        descendants_add_group(arena, &groups, leaders.items[i]);
        *LIST_ADD(arena, &others) = leaders.items[i];
    }
    descendants_add_groups(arena, &groups, &others);
    for (size_t i = 0; i < groups.count; i++) {
        kill(-groups.items[i], SIGTERM);
        kill(-groups.items[i], SIGCONT);
    }
    descendants_await(groups, clock_ms() + STOP_GRACE_MS, agent);
}

pid_list descendants_of_step(struct arena *arena, const struct running_job *job, const struct child *child)
{
    enum { MOST_PROCESSES = 4096 };
    pid_list pids = {0}, ours = {0};
    *LIST_ADD(arena, &pids) = child->pid;
    const char *file = job->steps.items[child->index].worker_file;
    int64_t worker;
    if (file && str_to_int(proc_read(arena, path_join(arena, job->folder, file)), &worker))
        *LIST_ADD(arena, &pids) = (pid_t)worker;
    descendants_add_children(arena, &ours, getpid());
    for (size_t i = 0; i < ours.count; i++)
        if (ours.items[i] != child->pid && getsid(ours.items[i]) == child->pid)
            *LIST_ADD(arena, &pids) = ours.items[i];
    for (size_t i = 0; i < pids.count && pids.count < MOST_PROCESSES; i++)
        descendants_add_children(arena, &pids, pids.items[i]);
    return pids;
}
