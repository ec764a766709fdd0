/* What `lab doctor` has found so far, and its examination of one runner. */
#ifndef LAB_CLI_EXAMINATION_H
#define LAB_CLI_EXAMINATION_H

#include "cli/command.h"
#include "lab/store/store.h"

enum health { HEALTH_OK, HEALTH_ABSENT /* and lab can do without it */, HEALTH_BROKEN };

struct symptom {
    const char *runner, *subject;
    enum health health;
    const char *detail, *next;
    bool is_summed_up; /* by another, so that only JSON lists it */
};

struct examination {
    struct invocation *call;
    const char *folder; /* for a profiler's report */
    struct store store;
    bool has_record;
    const char *runner; /* the one being examined; NULL for lab itself */
    LIST(struct symptom) symptoms;
};

/* Copies `detail` and `next`, which may be NULL or empty. The address holds until the next note. */
struct symptom *examination_note(struct examination *exam, const char *subject, enum health health,
                                 const char *detail, const char *next);
/* A runner that does not work is broken if `is_wanted`, and else absent. */
void examine_runner(struct examination *exam, const char *name, bool is_wanted);

#endif
