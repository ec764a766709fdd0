/* The runners that `lab grade` works with, and their confinement. */
#ifndef LAB_CLI_GRADE_DESK_H
#define LAB_CLI_GRADE_DESK_H

#include "cli/command.h"
#include "lab/grading/grading.h"

/* Fills in `grading->desk`, but for its record. `secrets` are the paths that no submission may see. */
bool grade_set_desk(struct invocation *call, struct grading *grading, const struct strings *secrets,
                    struct error *err);

#endif
