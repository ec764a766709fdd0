/* What is to be built and run: some version of an exercise, or sources of the user's own. */
#ifndef LAB_COURSE_TARGET_H
#define LAB_COURSE_TARGET_H

#include "lab/course/course.h"

struct target {
    const char *name;                /* the exercise's, or the sources' */
    const struct exercise *exercise; /* NULL for the user's own sources */
    const char *version;             /* "work", "file", "solution", "tuned", "peer" or "sources" */
    const char *folder;              /* absolute: where the files' paths start. NULL for a solution */
    file_list files;                 /* with the headers that they include */
    struct strings sources;          /* those to compile; the first is the one that is said to be judged */
    const char *standing_in;         /* what the first source is really called, if --file named another */
    bool is_python;                  /* see python.h */
};

/* The learner's own work on it. */
bool target_from_work(struct arena *arena, const struct config *config, const struct exercise *exercise,
                      struct target *target, struct error *err);
bool target_from_solution(struct arena *arena, const struct exercise *exercise, struct target *target,
                          struct error *err);
/* tuned/, laid over the solution. */
bool target_from_tuned(struct arena *arena, const struct exercise *exercise, struct target *target,
                       struct error *err);
/* peer.cu in place of the solution's first file, or peer/ laid over the solution. */
bool target_from_peer(struct arena *arena, const struct exercise *exercise, struct target *target,
                      struct error *err);
bool target_from_file(struct arena *arena, const struct config *config, const struct exercise *exercise,
                      const char *path, struct target *target, struct error *err);
/* From a student's files in memory, laid over the starter. Nothing is read from disk. */
bool target_from_hand_in(struct arena *arena, const struct exercise *exercise, const file_list *files,
                         struct target *target, struct error *err);
bool target_from_sources(struct arena *arena, const struct strings *paths, struct target *target,
                         struct error *err);

/* Where the learner's work on it lies, or NULL. */
const char *target_work_folder(struct arena *arena, const struct config *config,
                               const struct exercise *exercise);
/* The user's file that a tool means by `path`, or NULL. */
const struct file *target_file(struct arena *arena, const struct target *target, const char *path);
/* What the user calls one of the target's files. */
const char *target_shown_path(const struct target *target, const char *path);

#endif
