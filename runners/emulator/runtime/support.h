/* What the whole emulator shares: a lock and an allocator. */
#ifndef LAB_EMULATOR_RUNTIME_SUPPORT_H
#define LAB_EMULATOR_RUNTIME_SUPPORT_H

#include <stddef.h>

/* Guards the engine's tables. A thread may take it again while it holds it. */
void lab_lock(void);
void lab_unlock(void);

_Noreturn void lab_out_of_memory(void);
/* Zeroed. */
void *lab_new(size_t count, size_t size);
/* Returns `items` with room for one more than `count`. */
void *lab_grow(void *items, size_t count, size_t *capacity, size_t size);
char *lab_copy_string(const char *text);

#endif
