/* The agent's copy of a client's project (docs/jobs.md). projects/NAME/ holds the ledger and files/, below
 * which each file has the path that it has at the client. Several agents may work in one at once. */
#ifndef LAB_AGENT_MIRROR_H
#define LAB_AGENT_MIRROR_H

#include "runners/sync/transfer.h"

enum mirror_stage {
    MIRROR_TAKES_CHANGES,
    MIRROR_TAKES_LIST,   /* the ledgers disagree, so the client names all that it has */
    MIRROR_TAKES_NEEDED, /* and sends what was found missing or altered */
    MIRROR_IN_USE,
    MIRROR_RETURNS,
};

struct mirror {
    struct arena *arena;
    struct stream *stream;
    const char *projects, *folder, *files; /* projects/, and NAME/ and NAME/files/ in it */
    const char *project, *root;            /* the project's folder, at the client and here */
    uint64_t old_token, new_token, kept_survey, generation;
    enum mirror_stage stage;
    int presence; /* a shared lock, held while it is in use */
    bool is_busy; /* another job is using it */
    struct tree tree;
    struct ledger ledger;
    struct inbox inbox;
    struct outbox outbox;
    double checked_ms; /* when the entries that are marked as checked were */
    bool was_wiped;    /* during the job */
};

/* mirror.c. `record` is the `sync` frame. Close it afterwards, even after a failure. */
bool mirror_open(struct mirror *mirror, const char *home, const struct record *record, struct error *err);
/* Ignores the frames that are not the sync's. */
bool mirror_take(struct mirror *mirror, const struct frame *frame, struct error *err);
/* The file may be there though the ledger lacks it, so the next survey must read its folder. */
void mirror_overlook(struct mirror *mirror, const char *path);
/* With the ledger locked: stops counting as a user of the mirror, and sets `is_busy`. */
void mirror_look_for_others(struct mirror *mirror);
void mirror_close(struct mirror *mirror);

/* sweep.c. Marks as checked each unseen file that its stamp alone shows to be unchanged. */
void mirror_sweep(struct mirror *mirror);

/* survey.c. Finds what the job has changed, and then sends it, a little at each call. */
bool mirror_survey(struct mirror *mirror, struct error *err);
/* True once all is queued. */
bool mirror_return(struct mirror *mirror);

#endif
