/* Finds programs for a client that cannot see this machine. */
#include "lab/base/file.h"
#include "lab/base/path.h"
#include "runners/agent/agent.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Our own stand-ins for nvcc and its companions must never be taken for a toolkit. */
static bool is_stand_in(const char *real_path)
{
    if (str_equal(path_name(real_path), "lab") || str_equal(path_name(real_path), "lab-cc"))
        return true;
    char head[256] = "";
    int fd = open(real_path, O_RDONLY | O_CLOEXEC);
    bool is_script = fd >= 0 && read(fd, head, sizeof head - 1) > 2 && str_starts_with(head, "#!");
    fd_close(&fd);
    return is_script && strstr(head, "lab-shim");
}

static void report_if_program(struct agent *agent, const char *search, const char *path)
{
    struct arena *arena = &agent->job.arena;
    const char *real_path = path[0] == '/' ? path_real(arena, path) : NULL;
    struct stat status;
    if (!real_path || stat(real_path, &status) != 0 || !S_ISREG(status.st_mode) ||
        access(real_path, X_OK) != 0 || is_stand_in(real_path))
        return;
    struct text *frame = stream_begin(&agent->stream, "found");
    record_add(frame, "for", search);
    record_add(frame, "path", path);
    record_add(
        frame, "stamp",
        str_format(arena, "%s %lld %lld", real_path, (long long)status.st_size, (long long)status.st_mtime));
    stream_end(&agent->stream, NULL, 0);
}

void agent_search(struct agent *agent, const char *search)
{
    if (!search)
        return;
    struct arena *arena = &agent->job.arena;
    const char *pattern = agent_expand(agent, search, 0);
    if (!strchr(pattern, '/')) {
        struct strings folders = str_split(arena, agent_expand(agent, JOB_VARIABLE("PATH"), 0), ":");
        for (size_t i = 0; i < folders.count; i++)
            report_if_program(agent, search, path_join(arena, folders.items[i], pattern));
        return;
    }
    glob_t matches;
    if (glob(pattern, GLOB_NOCHECK, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        report_if_program(agent, search, matches.gl_pathv[i]);
    globfree(&matches);
}
