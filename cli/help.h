/* What help, the man page and the completions share. */
#ifndef LAB_CLI_HELP_H
#define LAB_CLI_HELP_H

#include "cli/command.h"

/* "run [TARGET]" */
const char *command_usage(struct arena *arena, const struct command *command);
bool command_takes(const struct command *command, enum option option);

#endif
