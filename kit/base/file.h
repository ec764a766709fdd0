/* Whole files, folders and descriptors. */
#ifndef LAB_BASE_FILE_H
#define LAB_BASE_FILE_H

#include "kit/base/error.h"

/* For the times in a struct stat. */
#ifdef __APPLE__
#define st_atim st_atimespec
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#endif

bool file_exists(const char *path);
bool file_is_folder(const char *path);

/* Appends to `content`. Refuses a file of more than `limit` bytes. */
bool file_read(const char *path, size_t limit, struct text *content, struct error *err);
/* Starts the name of a file that is not yet in its place. No sync looks at one. A number after it
 * is its writer's process id, by which inbox_remove_stale finds those that were left behind. */
#define FILE_DRAFT_PREFIX ".lab-incoming-"
/* Makes the folders above, and replaces the file in one step: no reader sees a part of it. */
bool file_write(const char *path, const void *bytes, size_t length, unsigned mode, struct error *err);

bool folder_make(const char *path, struct error *err);
/* Takes away all but the owner's rights, if the folder exists. One that is another user's, or that is meant
 * for all as /tmp is, stays as it is. */
void folder_restrict(const char *path);
/* For a folder that holds only lab's files: it is the owner's alone, even if it was there before. */
bool folder_make_private(const char *path, struct error *err);
/* A new private folder PARENT/PREFIXxxxxxx, or NULL. */
char *folder_make_unique(struct arena *arena, const char *parent, const char *prefix, struct error *err);
/* Sorted, without "." and "..". Empty if the folder cannot be read. */
struct strings folder_list(struct arena *arena, const char *path);
/* Follows no link. Best effort. */
void folder_remove(const char *path);

/* These retry after a signal. On failure errno is set, to 0 for an early end of file. */
bool fd_write_all(int fd, const void *bytes, size_t length);
bool fd_read_exactly(int fd, void *bytes, size_t length);
/* Whether the path still leads to the open file. */
bool fd_is_at(int fd, const char *path);
/* Both ends close on exec. */
bool fd_pipe(int ends[2]);
/* Of a socket. To a poll that asks for no event, macOS tells of no hang-up either. */
bool fd_is_hung_up(int fd);
void fd_set_nonblocking(int fd);
/* Sets it to -1; does nothing if it is. */
void fd_close(int *fd);

#endif
