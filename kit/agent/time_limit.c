/* How much of its time limit a step has left. The emulator's verdict must not depend on what else the machine
 * is doing, so it is not charged for waiting for a core, or for the client to read its output. */
#include "kit/agent/agent.h"
#include "kit/base/clock.h"
#include "kit/base/file.h"

#include <stdlib.h>
#ifdef __APPLE__
#include <mach/mach_time.h>
#endif

struct core_time {
    double running_ms, waiting_ms;
};

/* Not fmax, since the agent links with libc alone. */
static double longer_ms(double one, double other)
{
    return one > other ? one : other;
}

#ifdef __APPLE__

static struct core_time core_time_of_process(struct arena *arena, pid_t pid)
{
    (void)arena;
    struct rusage_info_v4 info;
    mach_timebase_info_data_t tick;
    if (proc_pid_rusage(pid, RUSAGE_INFO_V4, (rusage_info_t *)&info) != 0 || mach_timebase_info(&tick) != 0)
        return (struct core_time){0};
    double tick_ms = (double)tick.numer / tick.denom / 1e6;
    double running_ms = (double)(info.ri_user_time + info.ri_system_time) * tick_ms;
    return (struct core_time){running_ms, (double)info.ri_runnable_time * tick_ms - running_ms};
}

#else

static struct core_time core_time_of_process(struct arena *arena, pid_t pid)
{
    struct core_time process = {0};
    const char *folder = str_format(arena, "/proc/%d/task", (int)pid);
    struct strings threads = folder_list(arena, folder);
    for (size_t i = 0; i < threads.count; i++) {
        const char *line = proc_read(arena, str_format(arena, "%s/%s/schedstat", folder, threads.items[i]));
        char *rest; /* nanoseconds on a core, and then in the queue for one */
        process.running_ms += strtod(line, &rest) / 1e6;
        process.waiting_ms = longer_ms(process.waiting_ms, strtod(rest, NULL) / 1e6);
    }
    return process;
}

#endif

/* A step's threads wait side by side, while a program and its judge take turns. */
static struct core_time core_time_of_steps(const struct running_job *job)
{
    struct arena scratch = {0};
    struct core_time all = {0};
    for (size_t i = 0; i < job->children.count; i++) {
        pid_list pids = descendants_of_step(&scratch, job, &job->children.items[i]);
        double waiting_ms = 0;
        for (size_t j = 0; j < pids.count; j++) {
            struct core_time process = core_time_of_process(&scratch, pids.items[j]);
            all.running_ms += process.running_ms;
            waiting_ms = longer_ms(waiting_ms, process.waiting_ms);
        }
        all.waiting_ms += waiting_ms;
    }
    arena_release(&scratch);
    return all;
}

/* A confined program could keep itself waiting on purpose. Grading runs it again, alone. */
static bool is_excused_waiting(const struct running_job *job)
{
    for (size_t i = 0; i < job->children.count; i++) {
        const struct step *step = &job->steps.items[job->children.items[i].index];
        if (step->is_emulated && !step->is_confined)
            return true;
    }
    return false;
}

void time_limit_note_hold(struct child *child, bool is_held)
{
    double now_ms = clock_ms();
    if (child->held_since_ms > 0)
        child->held_ms += now_ms - child->held_since_ms;
    child->held_since_ms = is_held ? now_ms : 0;
}

double time_limit_left_ms(const struct running_job *job, const struct child *child)
{
    double used_ms = clock_ms() - child->started_ms;
    if (is_excused_waiting(job)) {
        /* Time on a core always counts, or threads that keep each other waiting would gain by it. */
        struct core_time cores = core_time_of_steps(job);
        used_ms = longer_ms(used_ms - cores.waiting_ms - child->held_ms, cores.running_ms);
    }
    return job->steps.items[child->index].time_limit_ms - used_ms;
}
