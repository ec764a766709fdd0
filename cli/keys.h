/* Single keys from the terminal, which gets its settings back however we stop. */
#ifndef LAB_CLI_KEYS_H
#define LAB_CLI_KEYS_H

#include <stdbool.h>

enum { KEY_NONE = -1, KEY_SUSPEND = -2 };

/* False unless they are wanted, and stdin and stdout are a terminal. A wait then reports only Ctrl-Z. */
bool keys_open(bool are_wanted);
/* Takes the terminal, if we are in the foreground, and waits that long at most. */
int keys_wait(int ms);
/* Gives the terminal back until the next wait. */
void keys_release(void);
/* Does what Ctrl-Z asked for, and returns when we are continued. */
void keys_suspend(void);

#endif
