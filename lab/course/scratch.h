/* A copy of a target in a workspace of its own, which is edited as a learner would, each time anew. */
#ifndef LAB_COURSE_SCRATCH_H
#define LAB_COURSE_SCRATCH_H

#include "lab/course/target.h"

/* EDIT_COLD changes every source. */
enum edit { EDIT_COLD, EDIT_NOTHING, EDIT_KERNEL, EDIT_HOST, EDIT_HEADER, EDIT_KINDS };

extern const char *const edit_names[EDIT_KINDS];

struct scratch {
    struct arena *arena;
    const struct target *target;
    const char *root;
    const char *here;   /* where commands run: from `root`, with a final slash */
    const char *folder; /* where the target's paths start, likewise */
    struct strings sources;
    file_list files;
    uint64_t random;
    uint64_t marks[EDIT_KINDS]; /* the number that each edit last wrote */
};

/* The files that `args` names are copied too. */
bool scratch_make(struct arena *arena, const struct target *target, const struct strings *args,
                  const char *root, struct scratch *scratch, struct error *err);
bool scratch_edit(struct scratch *scratch, enum edit edit, struct error *err);

#endif
