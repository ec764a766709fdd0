/* The agent runs jobs, one at a time, for the client at the other end of its stdin and stdout. When that
 * end goes away, so does everything that the agent started. It needs libc alone. */
#ifndef LAB_AGENT_H
#define LAB_AGENT_H

#include "lab/base/error.h"
#include "lab/run/job.h"
#include "runners/agent/confine.h"
#include "runners/agent/mirror.h"

#include <poll.h>
#include <sys/types.h>

enum { OUTPUT_STREAMS = 3 }; /* stdout, stderr and the report */

/* What a step has still to read. */
struct pending_input {
    struct text bytes;
    size_t written, unreported; /* of `bytes`; and of all, since the client was last told */
    bool ends;                  /* once these have gone */
};

/* A step that is running. */
struct child {
    size_t index;
    pid_t pid;
    int outputs[OUTPUT_STREAMS];
    int input, terminal;
    int warden;            /* its status, if the step is confined */
    char first_words[256]; /* on stderr, which say why a sandbox did not start */
    struct pending_input pending;
    size_t printed, reported;
    double started_ms;
    double deadline_ms;       /* 0: none */
    enum step_end stopped_by; /* a limit, or STEP_NOT_RUN */
    bool is_told_to_stop;     /* so that at the deadline it is killed */
};

/* The lock that a job holds, or waits for. */
struct lock_turn {
    const char *name; /* NULL: none */
    int fd;
    bool is_waiting;
};

struct running_job {
    struct arena arena;
    const char *folder, *project;
    const char *home, *kit; /* the agent's, unless the job is confined as a user */
    struct confined_job confined;
    struct mirror *mirror;            /* NULL unless the project is synced */
    struct pending_input early_input; /* for a step that has not started */
    LIST(struct step) steps;
    size_t next_step;
    struct lock_turn turn;
    LIST(struct child) children;
    double started_ms;
    bool is_running, has_failed;
    struct error err; /* the first fault of the agent's own */
};

struct agent {
    struct arena arena;
    struct stream stream;
    const char *home, *kit;
    const char *unfinished_kit; /* while one arrives */
    bool awaits_kit;
    enum bubblewrap_way bubblewrap;
    struct error kit_err;
    struct running_job job;
};

/* main.c: in a fork, serves the client at the first of a pair of sockets until it goes. */
_Noreturn void agent_serve_socket(const int ends[2], const char *home, const char *version);
/* hub.c: the same for many clients, as lanes of a trunk on stdin and stdout. */
int hub_serve(const char *home, const char *version, double timeout_ms);

/* folders.c */
void agent_find_kit(struct agent *agent, const char *version);
void agent_receive_kit_file(struct agent *agent, const struct frame *frame);
void agent_finish_kit(struct agent *agent);
void agent_remove_unused(struct agent *agent, const char *home);
void agent_begin_job(struct agent *agent, const struct record *record);
void agent_receive_file(struct agent *agent, const struct frame *frame);
void agent_receive_link(struct agent *agent, const struct record *record);
/* Ignores the frames that are not the sync's. */
void agent_receive_sync(struct agent *agent, const struct frame *frame);
void agent_return_file(struct agent *agent, const char *path, bool is_confined);
void agent_discard_job(struct agent *agent);
const char *agent_product_draft(struct agent *agent, size_t step);
const char *agent_expand(struct agent *agent, const char *text, size_t step);

/* search.c */
void agent_search(struct agent *agent, const char *search);
/* `path` led by the folder of the first program that the searches find, and with folders of shims last. */
const char *agent_tool_path(struct agent *agent, const struct strings *searches, const char *path);

/* steps.c */
/* Reaps what has ended, enforces limits, and starts what is next. */
void agent_advance(struct agent *agent);
/* Any frame that is addressed to a step: input, signal, resize or close. */
void agent_receive_for_step(struct agent *agent, const struct frame *frame);
void agent_kill_children(struct agent *agent);
/* Fills OUTPUT_STREAMS + 1 entries for each child, and gives the time to the next deadline, or -1. */
int agent_watch_children(const struct agent *agent, struct pollfd *watched);
void agent_serve_children(struct agent *agent, const struct pollfd *watched);

/* turns.c. False while the next step must wait for its lock, or if it cannot have it. */
bool agent_take_turn(struct agent *agent);
void agent_end_turn(struct agent *agent);
/* Where all users of this machine find the lock of that name. */
const char *agent_lock_path(struct arena *arena, const char *name);

/* terminal.c. Our end is the first. */
bool terminal_open(const struct step_terminal *wanted, int ends[2]);
void terminal_resize(int terminal, int rows, int columns);
/* A process_spec.prepare, for a child whose stdout is the terminal. */
void terminal_take_control(void *unused);

/* strays.c: processes that left their step's process group. Only Linux lets us find them. */
void strays_adopt(bool adopts);
void strays_kill(void);
/* A process_spec.prepare: the child dies if the agent is killed. */
void strays_die_with_agent(void *unused);

#endif
