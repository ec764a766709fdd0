/* How much memory the machine has and a step uses. It is sampled: RLIMIT_AS does nothing on macOS, and CUDA
 * and ASan reserve far more address space than they use. */
#include "kit/agent/agent.h"
#include "kit/base/clock.h"
#include "kit/base/file.h"
#include "kit/base/path.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MEMORY_FILE_BYTES = 1 << 20,
    /* The next look comes before a program that fills memory this fast could reach its limit. */
    MEMORY_FILL_BYTES_PER_MS = 16 << 20,
    MEMORY_SHORTEST_REST_MS = 10,
    MEMORY_LONGEST_REST_MS = 250,
    MEMORY_REST_FACTOR = 10
};

const char *proc_read(struct arena *arena, const char *path)
{
    struct text content = {.arena = arena};
    struct error gone;
    file_read(path, MEMORY_FILE_BYTES, &content, &gone);
    return text_string(&content);
}

int64_t proc_number(const char *text, const char *key, int64_t otherwise)
{
    const char *found = strstr(text, key);
    return found ? strtoll(found + strlen(key), NULL, 10) : otherwise;
}

int64_t proc_memory(struct arena *arena, const char **process, const char *status)
{
    /* A process whose first thread has ended shows its memory only under the others. */
    if (proc_number(status, "\nThreads:", 1) > 1 && !strstr(status, "\nVmRSS:")) {
        const char *folder = str_format(arena, "%s/task", *process);
        struct strings tasks = folder_list(arena, folder);
        for (size_t i = 0; i < tasks.count && !strstr(status, "\nVmRSS:"); i++) {
            *process = str_format(arena, "%s/%s", folder, tasks.items[i]);
            status = proc_read(arena, str_format(arena, "%s/status", *process));
        }
    }
    return 1024 * (proc_number(status, "\nVmRSS:", 0) - proc_number(status, "\nRssFile:", 0) +
                   proc_number(status, "\nVmSwap:", 0) + proc_number(status, "\nVmPTE:", 0));
}

/* A group is bound by all those above it. In a container only the top one may be there to read. */
static int64_t lower_to_group(struct arena *arena, const char *top, const char *group, const char *file,
                              int64_t bytes)
{
    for (size_t length = strlen(group);; length--) {
        int64_t limit;
        if ((group[length] == '/' || !group[length]) &&
            str_to_int(str_trim(arena, proc_read(arena, str_format(arena, "%s%.*s/%s", top, (int)length,
                                                                   group, file))),
                       &limit) &&
            limit > 0 && limit < bytes)
            bytes = limit;
        if (length == 0)
            return bytes;
    }
}

int64_t memory_of_machine(void)
{
    struct arena scratch = {0};
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct strings groups = str_split(&scratch, proc_read(&scratch, "/proc/self/cgroup"), "\n");
    for (size_t i = 0; i < groups.count; i++) {
        const char *line = groups.items[i], *first_version = strstr(line, ":memory:");
        if (str_starts_with(line, "0::"))
            bytes = lower_to_group(&scratch, "/sys/fs/cgroup", line + strlen("0::"), "memory.max", bytes);
        else if (first_version)
            bytes = lower_to_group(&scratch, "/sys/fs/cgroup/memory", first_version + strlen(":memory:"),
                                   "memory.limit_in_bytes", bytes);
    }
    arena_release(&scratch);
    return bytes;
}

#ifdef __APPLE__

static int64_t memory_of_process(struct arena *arena, pid_t pid, bool divides_shared)
{
    (void)arena, (void)divides_shared;
    struct rusage_info_v2 info;
    return proc_pid_rusage(pid, RUSAGE_INFO_V2, (rusage_info_t *)&info) == 0 ? (int64_t)info.ri_phys_footprint
                                                                             : 0;
}

#else

/* With `divides_shared`, a page that forked processes share counts once among them. That is slow to read. */
static int64_t memory_of_process(struct arena *arena, pid_t pid, bool divides_shared)
{
    const char *process = str_format(arena, "/proc/%d", (int)pid);
    const char *shares = divides_shared ? proc_read(arena, path_join(arena, process, "smaps_rollup")) : "";
    if (strstr(shares, "\nPss:"))
        return 1024 * (proc_number(shares, "\nPss:", 0) - proc_number(shares, "\nPss_File:", 0) +
                       proc_number(shares, "\nSwapPss:", 0));
    return proc_memory(arena, &process, proc_read(arena, path_join(arena, process, "status")));
}

#endif

static int64_t memory_of_all(struct arena *arena, const pid_list *pids, bool divides_shared)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < pids->count; i++)
        bytes += memory_of_process(arena, pids->items[i], divides_shared);
    return bytes;
}

struct memory_watch memory_watch_begin(const struct running_job *job, const struct step *step)
{
    int64_t limit = step->is_confined                          ? job->confined.sandbox.memory_mb << 20
                    : step->memory_limit == MEMORY_LIMIT_USUAL ? memory_of_machine() / 2
                                                               : step->memory_limit;
    /* A confined step has a supervisor to look at it. */
    bool is_ours = limit > 0 && !step->is_confined;
    return (struct memory_watch){.limit = limit,
                                 .ceiling = step->is_emulated ? limit + limit / EMULATOR_SHARE : limit,
                                 .next_look_ms = is_ours ? clock_ms() + MEMORY_SHORTEST_REST_MS : 0};
}

bool memory_is_exceeded(const struct running_job *job, struct child *child)
{
    struct memory_watch *watch = &child->memory;
    double began_ms = clock_ms();
    if (watch->next_look_ms <= 0 || began_ms < watch->next_look_ms)
        return false;
    struct arena scratch = {0};
    pid_list pids = descendants_of_step(&scratch, job, child);
    int64_t used = memory_of_all(&scratch, &pids, false);
    if (used > watch->ceiling && pids.count > 1)
        used = memory_of_all(&scratch, &pids, true);
    arena_release(&scratch);

    double now_ms = clock_ms(), rest_ms = (double)(watch->ceiling - used) / MEMORY_FILL_BYTES_PER_MS;
    double least_ms = MEMORY_SHORTEST_REST_MS + MEMORY_REST_FACTOR * (now_ms - began_ms);
    rest_ms = rest_ms < least_ms ? least_ms : rest_ms;
    watch->next_look_ms = now_ms + (rest_ms < MEMORY_LONGEST_REST_MS ? rest_ms : MEMORY_LONGEST_REST_MS);
    return used > watch->ceiling;
}
