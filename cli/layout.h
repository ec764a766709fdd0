/* Writing a workspace's files, never over one that is there. */
#ifndef LAB_CLI_LAYOUT_H
#define LAB_CLI_LAYOUT_H

#include "lab/course/course.h"

struct layout {
    struct arena *arena;
    struct strings written, kept;
};

bool layout_files(struct layout *layout, const char *folder, const file_list *files, struct error *err);
/* The starter, the lesson and its pictures. */
file_list layout_given(struct arena *arena, const struct exercise *exercise);
/* Makes the current folder a workspace. */
bool layout_settings(struct layout *layout, struct error *err);

#endif
