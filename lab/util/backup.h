/* The one rule for the user's files: before lab deletes or replaces bytes that it did not write, it keeps
 * them and says where. If they cannot be kept, the call fails and the file stays as it is.
 *
 *     struct backup backup = {.arena = arena};
 *     ok = backup_write(&backup, "report.md", bytes, length, 0666, err);
 *     note = backup_note(&backup);    whether or not that succeeded; show it unless it is NULL
 *
 * One backup is one folder below backup_root(), named by the time, in which each file has its absolute path.
 * Only `lab prune` removes them. */
#ifndef LAB_UTIL_BACKUP_H
#define LAB_UTIL_BACKUP_H

#include "kit/base/error.h"

struct backup {
    struct arena *arena;
    const char *folder;  /* made when the first file is kept */
    struct strings kept; /* absolute paths, as they were */
};

const char *backup_root(struct arena *arena);

/* As file_write, rename and folder_remove. Each first keeps what is at `path`, unless it is what one of
 * these calls last put there, or the same as what replaces it. */
bool backup_write(struct backup *backup, const char *path, const void *bytes, size_t length, unsigned mode,
                  struct error *err);
/* As fopen would: through a link, into a pipe or a device, and with the mode that the file has. */
bool backup_write_in_place(struct backup *backup, const char *path, const void *bytes, size_t length,
                           struct error *err);
/* `draft`, a file or a folder, holds only what lab wrote. */
bool backup_rename(struct backup *backup, const char *draft, const char *path, struct error *err);
bool backup_remove(struct backup *backup, const char *path, struct error *err);

/* For a caller that knows whose bytes they are: keeps the file, link or whole folder, if there is one. The
 * copy may be a hard link, so go on to unlink the file or rename over it, and never write into it. */
bool backup_keep(struct backup *backup, const char *path, struct error *err);

/* As file_write, over a command's output that has just arrived. Nothing is kept. */
bool backup_rewrite(const char *path, const void *bytes, size_t length, unsigned mode, struct error *err);

/* Whether the file is as lab last wrote it; and, for one that lab has written by other means, says so. */
bool backup_is_ours(const char *path);
void backup_claim(const char *path);

/* What was kept and where, in a sentence; NULL if nothing was. */
const char *backup_note(const struct backup *backup);

#endif
