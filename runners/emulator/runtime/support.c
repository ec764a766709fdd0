#include "runners/emulator/runtime/support.h"

#include "runners/emulator/runtime/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock;
static pthread_once_t lock_made = PTHREAD_ONCE_INIT;

static void make_lock(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void lab_lock(void)
{
    pthread_once(&lock_made, make_lock);
    pthread_mutex_lock(&lock);
}

void lab_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The report is left without its end record, so the run is inconclusive. */
void lab_out_of_memory(void)
{
    lab_complain("lab: the emulator has run out of memory; try a smaller input\n");
    _exit(3);
}

void *lab_new(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        lab_out_of_memory();
    return memory;
}

void *lab_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = *capacity ? 2 * *capacity : 16;
    void *larger = realloc(items, *capacity * size);
    if (!larger)
        lab_out_of_memory();
    return larger;
}

char *lab_copy_string(const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    return text ? memcpy(lab_new(size, 1), text, size) : NULL;
}
