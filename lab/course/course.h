/* The exercises that a workspace has: the built-in ones, and those in the folder that lab.yaml names. */
#ifndef LAB_COURSE_COURSE_H
#define LAB_COURSE_COURSE_H

#include "lab/course/config.h"
#include "lab/course/exercise.h"

struct course_entry {
    const char *name;
    const char *folder; /* on disk, or in the bundle */
    bool is_built_in;
};

/* In the order of their folders' names. */
typedef LIST(struct course_entry) course;

course course_list(struct arena *arena, const struct config *config);
/* NULL if there is none of that name. */
const struct course_entry *course_find(const course *entries, const char *name);
/* Sets `err` to "there is no exercise...", with a suggestion. Always returns false. */
bool course_complain(struct arena *arena, const course *entries, const char *name, struct error *err);
bool course_load(struct arena *arena, const struct course_entry *entry, struct exercise *exercise,
                 struct error *err);

#endif
