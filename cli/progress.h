/* How far the learner has come, from the record and the files as they are now. */
#ifndef LAB_CLI_PROGRESS_H
#define LAB_CLI_PROGRESS_H

#include "lab/course/course.h"

enum progress { PROGRESS_TODO, PROGRESS_FAILED, PROGRESS_CHANGED /* since it passed */, PROGRESS_PASSED };

struct standing {
    struct exercise exercise;
    enum progress progress;
};

/* In the course's order. */
typedef LIST(struct standing) standing_list;

bool progress_read(struct arena *arena, const struct config *config, standing_list *standings,
                   struct error *err);
/* The one whose folder we are in, else the first that has not passed; NULL if all have. */
const struct standing *progress_current(struct arena *arena, const struct config *config,
                                        const standing_list *standings);

#endif
