/* Which folder is synced, which files a command names, and what its paths are at the other end. */
#ifndef LAB_SYNC_PROJECT_H
#define LAB_SYNC_PROJECT_H

#include "lab/base/error.h"
#include "lab/run/job.h"

/* Ends the name of a mirror that has only named files. */
#define PROJECT_NAMED_SUFFIX "-named"

struct project {
    const char *root, *folder; /* absolute and without links; commands run in `folder` */
    const char *shell_root;    /* the root as $PWD spells it */
    const char *mirror;        /* the name of its copy on this runner */
};

bool project_find(struct arena *arena, const struct job *job, const char *runner, struct project *project,
                  struct error *err);
/* Adds the absolute path of whatever the words may name. They are words of a step, with its variables. */
void project_add_named(struct arena *arena, const struct project *project, const struct strings *words,
                       struct strings *paths);
/* Puts JOB_MIRROR before each absolute path in the project, and each that starts with one of the inputs. */
const char *project_translate(struct arena *arena, const struct project *project,
                              const struct strings *inputs, const char *word);

#endif
