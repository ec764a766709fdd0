/* The agent runs jobs, one at a time, for the client at the other end of its stdin and stdout. When that
 * end goes away, so does everything that the agent started. It needs libc alone.
 *
 * main.c is one poll loop. A `job` frame makes a folder (folders.c); later frames fill it, sync the project's
 * mirror (kit/mirror) and list the steps; after `run`, agent_advance starts the steps in order and relays
 * what they write (steps.c). It then returns the changed files, says `done`, and discards the job. Over SSH a
 * hub (hub.c) forks one agent for each client. confine.h has the sandbox. */
#ifndef LAB_AGENT_AGENT_H
#define LAB_AGENT_AGENT_H

#include "kit/agent/confine.h"
#include "kit/base/error.h"
#include "kit/mirror/mirror.h"
#include "kit/wire/job.h"

#include <poll.h>
#include <sys/types.h>
#ifdef __APPLE__
#include <sys/resource.h>

/* From libproc.h, which brings many other names with it. */
int proc_pid_rusage(int pid, int flavor, rusage_info_t *buffer);
#endif

enum { OUTPUT_STREAMS = 3 }; /* stdout, stderr and telemetry */

/* Between a signal that asks a command to stop and SIGKILL: time for make to remove a half-written target. */
enum { STOP_GRACE_MS = 2000 };

typedef LIST(pid_t) pid_list;

/* What a step has still to read. */
struct pending_input {
    struct text bytes;
    size_t written, unreported; /* of `bytes`; and of all, since the client was last told */
    bool ends;                  /* once these have gone */
};

struct memory_watch {
    int64_t limit, ceiling; /* what the program may use, and where the step is stopped; 0: none */
    double next_look_ms;    /* 0: never */
    bool is_exceeded;
};

/* A step that is running. */
struct child {
    size_t index;
    pid_t pid;
    int outputs[OUTPUT_STREAMS];
    int input, terminal;
    int supervisor;        /* its status, if the step is confined */
    char first_words[256]; /* on stderr, which say why a sandbox did not start */
    struct pending_input pending;
    struct memory_watch memory;
    size_t printed, reported;
    double started_ms;
    double held_ms, held_since_ms; /* with its output unread, since the client is behind */
    double deadline_ms;            /* 0: none */
    enum step_end stopped_by;      /* a limit, or STEP_NOT_RUN */
    bool is_told_to_stop;          /* so that at the deadline it is killed */
    bool awaits_group; /* its process group has until then too, even if the step's own process ends */
};

/* The lock that a job holds, or waits for. */
struct step_lock {
    const char *name; /* NULL: none */
    int fd;
    bool is_waiting;
};

struct outcome_file {
    const char *path; /* NULL: the job has none */
    const char *stop_path;
    int fd;
    bool has_begun;
};

struct running_job {
    struct arena arena;
    const char *folder, *project;
    int folder_lock; /* keeps it from being pruned; valid once the job has begun */
    struct outcome_file outcome;
    const char *home, *kit; /* the agent's, unless the job is confined as a user */
    struct confined_job confined;
    struct mirror *mirror;            /* NULL unless the project is synced */
    struct pending_input early_input; /* for a step that has not started */
    LIST(struct step) steps;
    size_t next_step;
    struct step_lock lock;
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
    double next_look_ms; /* for word that the job is unwanted */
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
/* SIGTERM, and SIGKILL for what is left after STOP_GRACE_MS. Returns when all have gone. */
void agent_stop_children(struct agent *agent);
/* Reads what the steps have written, so that none is held up while it is waited for. */
void agent_relay_last_words(struct agent *agent);
/* Fills OUTPUT_STREAMS + 1 entries for each child, and gives the time to the next deadline, or -1. */
int agent_watch_children(const struct agent *agent, struct pollfd *watched);
void agent_serve_children(struct agent *agent, const struct pollfd *watched);

/* memory.c */
/* In bytes. The limit of our control group, if that is lower. */
int64_t memory_of_machine(void);
struct memory_watch memory_watch_begin(const struct running_job *job, const struct step *step);
/* Looks, if it is time to. */
bool memory_is_exceeded(const struct running_job *job, struct child *child);
/* "" if it is gone. */
const char *proc_read(struct arena *arena, const char *path);
/* `key` starts with a newline, which the process's own name cannot hold there. */
int64_t proc_number(const char *text, const char *key, int64_t otherwise);
/* What no file backs. May change `process`, a folder in /proc, to that of a thread which still runs. */
int64_t proc_memory(struct arena *arena, const char **process, const char *status);

/* time_limit.c */
/* At each turn of the loop. */
void time_limit_note_hold(struct child *child, bool is_held);
double time_limit_left_ms(const struct running_job *job, const struct child *child);

/* step_lock.c. False while the next step must wait for its lock, or if it cannot have it. */
bool step_lock_take(struct agent *agent);
void step_lock_release(struct agent *agent);
/* Where all users of this machine find the lock of that name. */
const char *step_lock_path(struct arena *arena, const char *name);

/* terminal.c. Our end is the first. */
bool terminal_open(const struct step_terminal *wanted, int ends[2]);
void terminal_resize(int terminal, int rows, int columns);
/* A process_spec.prepare, for a child whose stdout is the terminal. */
void terminal_take_control(void *unused);

/* descendants.c */
void descendants_adopt(bool adopts);
void descendants_kill(void);
/* Every group below it too: a confined program has its own, and would run on past its supervisor. */
void descendants_kill_step(pid_t leader);
/* A process_spec.prepare: on Linux the child dies if the agent is killed. */
void descendants_die_with_agent(void *unused);
void descendants_add_children(struct arena *arena, pid_list *pids, pid_t parent);
/* The step's process, its worker, the orphans that we have adopted, and all that these have started. */
pid_list descendants_of_step(struct arena *arena, const struct running_job *job, const struct child *child);
/* Waits for the process groups to empty, and kills what is in them at `until_ms`. `agent` may be NULL. */
void descendants_await(pid_list groups, double until_ms, struct agent *agent);
/* Sends SIGTERM to the steps' groups, and to those of `others` and of all descendants, and awaits them. */
void descendants_stop(struct arena *arena, pid_list leaders, pid_list others, struct agent *agent);

/* watchdog.c. Start it before a step's pipes are made, or it would hold them open. */
extern char *watchdog_title; /* argv[0], which it overwrites with a name of its own */
bool watchdog_start(struct error *err);
/* For a lock that the job has taken since the watchdog started. It has inherited the earlier ones. */
void watchdog_hold(int lock);
/* A process_spec.prepare, so that no step runs unknown to it. */
void watchdog_enlist(void *unused);
/* Once it has started, and again if its stderr is closed. */
void watchdog_watch(const struct child *child);
void watchdog_forget(const struct child *child);
pid_t watchdog_pid(void);
void watchdog_end(void);

/* outcomes.c */
void outcome_begin(struct agent *agent, uint64_t id);
/* Adds a record about the job's last step. */
void outcome_note(struct agent *agent, const char *type, enum step_end end, int code);
/* True once the client has given the job up, and has said so through another agent. */
bool outcome_is_unwanted(const struct agent *agent);
void outcome_end(struct agent *agent);
/* Has that job stopped if it is still running, waits for it, and queues what became of it. */
void outcome_report(struct agent *agent, uint64_t id);
void outcome_forget(struct agent *agent, uint64_t id);

/* pruning.c */
/* Old kits and dead jobs' folders, at once. */
void agent_remove_unused(struct agent *agent, const char *home);
/* For a `sync` frame: before its mirror is opened, and after. The second is for a `forget` frame too. */
void prune_note_use(struct agent *agent, const struct record *record);
void prune_note_kept(struct agent *agent, const struct record *record);
/* True for one agent a day, which is to prune once its client has gone. */
bool prune_claim_day(struct agent *agent);
void prune_in_background(struct agent *agent);

#endif
