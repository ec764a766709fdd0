/* The options by which a command chooses recorded runs. Its one operand is the target. */
#ifndef LAB_CLI_SELECTION_H
#define LAB_CLI_SELECTION_H

#include "cli/command.h"
#include "lab/store/store.h"

#define SELECTION_OPTIONS                                                                                    \
    (TAKES(OPTION_ON) | TAKES(OPTION_VERDICT) | TAKES(OPTION_COMMAND) | TAKES(OPTION_SINCE) |                \
     TAKES(OPTION_BEFORE) | TAKES(OPTION_ORIGIN))

bool selection_is_given(const struct invocation *call);
/* All but the limit. */
bool selection_read(const struct invocation *call, struct run_filter *filter, struct error *err);

#endif
