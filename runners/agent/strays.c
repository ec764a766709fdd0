#include "runners/agent/agent.h"

#ifdef __linux__

#include "lab/base/file.h"
#include "lab/base/process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

void strays_adopt(bool adopts)
{
    prctl(PR_SET_CHILD_SUBREAPER, (unsigned long)adopts);
}

void strays_die_with_agent(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void strays_kill(void)
{
    /* Killing one hands its own children to us. */
    for (size_t killed = 1; killed > 0;) {
        struct arena scratch = {0};
        struct text listing = {.arena = &scratch};
        struct error unavailable;
        file_read(str_format(&scratch, "/proc/self/task/%d/children", (int)getpid()), SIZE_MAX, &listing,
                  &unavailable);
        struct strings pids = str_split(&scratch, text_string(&listing), " \n");
        killed = 0;
        for (size_t i = 0; i < pids.count; i++) {
            int64_t pid;
            if (str_to_int(pids.items[i], &pid) && pid > 1 && kill((pid_t)pid, SIGKILL) == 0) {
                process_wait((pid_t)pid);
                killed++;
            }
        }
        arena_release(&scratch);
    }
}

#else

void strays_adopt(bool adopts)
{
    (void)adopts;
}

void strays_die_with_agent(void *unused)
{
    (void)unused;
}

void strays_kill(void) {}

#endif
