/* `lab grade --replay STUDENT`: one student afresh, with all that the instructor may see. */
#ifndef LAB_CLI_GRADE_REPLAY_H
#define LAB_CLI_GRADE_REPLAY_H

#include "cli/command.h"
#include "lab/grading/grading.h"

/* Of `grading->only`. The runs are recorded, and change no grade. */
bool grade_replay(struct invocation *call, struct grading *grading, struct error *err);

#endif
