#include "lab/util/backup.h"

#include "kit/base/file.h"
#include "kit/base/hash.h"
#include "kit/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { PIECE_BYTES = 64 * 1024, NAMES_SHOWN = 3, DAY_SECONDS = 24 * 60 * 60, RECEIPT_DAYS = 180 };

struct keeping {
    bool keeps_all;          /* even what lab wrote */
    bool needs_copy;         /* the file is to be written into, so a hard link would change with it */
    const char *replacement; /* the hash of what is to take a file's place, or NULL */
};

const char *backup_root(struct arena *arena)
{
    return path_join(arena, path_user_folder(arena, "XDG_STATE_HOME", ".local/state"), "kept");
}

/* The last part may be a link, or absent. */
static const char *absolute_path(struct arena *arena, const char *path)
{
    const char *folder = path_real(arena, path_folder(arena, path));
    return folder ? path_join(arena, folder, path_name(path)) : path;
}

/* Gives the rest of `from` to the hash, and to `to`, whichever there is. */
static bool read_through(int from, struct hash *hash, int to)
{
    char piece[PIECE_BYTES];
    for (ssize_t got; (got = read(from, piece, sizeof piece)) != 0;) {
        if (got < 0 ? errno != EINTR : to >= 0 && !fd_write_all(to, piece, (size_t)got))
            return false;
        if (got > 0 && hash)
            hash_add(hash, piece, (size_t)got);
    }
    return true;
}

static bool copy_file(const char *path, const struct stat *status, const char *copy)
{
    int from = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    int to = from < 0 ? -1 : open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & 0777);
    const struct timespec times[2] = {status->st_atim, status->st_mtim};
    bool ok = to >= 0 && read_through(from, NULL, to) && futimens(to, times) == 0 && fsync(to) == 0;
    int reason = errno;
    if (!ok && to >= 0)
        unlink(copy);
    fd_close(&from);
    fd_close(&to);
    errno = reason;
    return ok;
}

static bool copy_link(const char *path, const char *copy)
{
    char target[PATH_MAX] = "";
    return readlink(path, target, sizeof target - 1) > 0 && symlink(target, copy) == 0;
}

static bool make_folder(struct backup *backup, struct error *err)
{
    char prefix[32];
    time_t now = time(NULL);
    struct tm local;
    strftime(prefix, sizeof prefix, "%Y-%m-%d-%H%M%S-", localtime_r(&now, &local));
    const char *root = backup_root(backup->arena);
    if (folder_make_private(path_folder(backup->arena, root), err))
        backup->folder = folder_make_unique(backup->arena, root, prefix, err);
    return backup->folder;
}

static bool keep_file(struct backup *backup, const char *path, const struct stat *status, bool needs_copy,
                      struct error *err)
{
    struct arena *arena = backup->arena;
    if (!backup->folder && !make_folder(backup, err))
        return false;
    const char *first = str_format(arena, "%s%s", backup->folder, path), *copy = first;
    struct stat taken;
    for (int i = 2; lstat(copy, &taken) == 0; i++)
        copy = str_format(arena, "%s.%d", first, i);
    if (!folder_make(path_folder(arena, copy), err))
        return false;
    /* A hard link is free at any size. But through another name of the file, the copy could still change. */
    if (S_ISLNK(status->st_mode)
            ? !copy_link(path, copy)
            : (needs_copy || status->st_nlink > 1 || link(path, copy) != 0) && !copy_file(path, status, copy))
        return error_from_errno(err, "write", copy);
    strings_add(arena, &backup->kept, str_copy(arena, path));
    return true;
}

static bool refuse(const char *path, struct error *err)
{
    struct error cause = *err;
    error_set(err, ERROR_RUNNER, "%s is left as it is, since no copy of it can be kept: %s", path,
              cause.what);
    return error_advise(err, "move it away yourself, or make room where XDG_STATE_HOME points; `lab prune` "
                             "says what is kept there");
}

/* NULL for all but a file that can be read. */
static const char *content_hash(struct arena *arena, const char *path)
{
    struct hash hash;
    struct stat status;
    hash_start(&hash);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool ok = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && read_through(fd, &hash, -1);
    fd_close(&fd);
    return ok ? hash_finish(arena, &hash) : NULL;
}

/* A link whose target is the hash of what lab last wrote at `path`. Losing it costs only a needless copy. */
static const char *receipt_of(struct arena *arena, const char *path)
{
    struct hash hash;
    hash_start(&hash);
    hash_add_string(&hash, path);
    return str_format(arena, "%s/written/%.32s", path_user_folder(arena, "XDG_CACHE_HOME", ".cache"),
                      hash_finish(arena, &hash));
}

static bool is_expendable(const char *path, const char *replacement)
{
    struct arena scratch = {0};
    char written[128] = "";
    bool has_receipt = readlink(receipt_of(&scratch, path), written, sizeof written - 1) > 0;
    const char *present = has_receipt || replacement ? content_hash(&scratch, path) : NULL;
    bool is_same = present && (str_equal(present, written) || str_equal(present, replacement));
    arena_release(&scratch);
    return is_same;
}

static bool is_older(const char *path, time_t days)
{
    struct stat status;
    return lstat(path, &status) != 0 || time(NULL) - status.st_mtime > days * DAY_SECONDS;
}

/* At most once a day. */
static void remove_old_receipts(struct arena *scratch, const char *folder)
{
    const char *stamp = path_join(scratch, folder, "swept");
    if (!is_older(stamp, 1) || !file_write(stamp, "", 0, 0600, &(struct error){0}))
        return;
    struct strings names = folder_list(scratch, folder);
    for (size_t i = 0; i < names.count; i++)
        if (is_older(path_join(scratch, folder, names.items[i]), RECEIPT_DAYS))
            unlink(path_join(scratch, folder, names.items[i]));
}

static bool write_receipt(struct arena *scratch, const char *path, const char *content)
{
    const char *receipt = receipt_of(scratch, absolute_path(scratch, path)),
               *folder = path_folder(scratch, receipt);
    struct error harmless;
    unlink(receipt);
    if (!content || !folder_make_private(path_folder(scratch, folder), &harmless) ||
        !folder_make(folder, &harmless))
        return false;
    remove_old_receipts(scratch, folder);
    return symlink(content, receipt) == 0;
}

static void write_receipts_below(struct arena *scratch, const char *folder)
{
    struct strings names = folder_list(scratch, folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(scratch, folder, names.items[i]), *content = content_hash(scratch, path);
        if (content)
            write_receipt(scratch, path, content);
        else
            write_receipts_below(scratch, path);
    }
}

static bool keep_tree(struct backup *backup, const char *path, struct keeping how, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR || error_from_errno(err, "read", path);
    if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
        return (!how.keeps_all && is_expendable(path, how.replacement)) ||
               keep_file(backup, path, &status, how.needs_copy, err);
    if (!S_ISDIR(status.st_mode))
        return true;
    if (access(path, R_OK | X_OK) != 0)
        return error_from_errno(err, "read", path);
    struct strings names = folder_list(backup->arena, path);
    for (size_t i = 0; i < names.count; i++)
        if (!keep_tree(backup, path_join(backup->arena, path, names.items[i]), how, err))
            return false;
    return true;
}

static bool keep(struct backup *backup, const char *path, struct keeping how, struct error *err)
{
    struct arena scratch = {0};
    bool ok = keep_tree(backup, absolute_path(&scratch, path), how, err);
    arena_release(&scratch);
    return ok || refuse(path, err);
}

/* A rename never replaces a folder that holds anything, so there is then nothing to keep. */
static bool keep_replaced(struct backup *backup, const char *path, const char *content, struct error *err)
{
    struct stat status;
    return (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           keep(backup, path, (struct keeping){.replacement = content}, err);
}

bool backup_keep(struct backup *backup, const char *path, struct error *err)
{
    return keep(backup, path, (struct keeping){.keeps_all = true}, err);
}

static const char *bytes_hash(struct arena *arena, const void *bytes, size_t length)
{
    struct hash hash;
    hash_start(&hash);
    hash_add(&hash, bytes, length);
    return hash_finish(arena, &hash);
}

bool backup_write(struct backup *backup, const char *path, const void *bytes, size_t length, unsigned mode,
                  struct error *err)
{
    struct arena scratch = {0};
    const char *content = bytes_hash(&scratch, bytes, length);
    bool ok = keep_replaced(backup, path, content, err) && file_write(path, bytes, length, mode, err);
    if (ok)
        write_receipt(&scratch, path, content);
    arena_release(&scratch);
    return ok;
}

bool backup_rewrite(const char *path, const void *bytes, size_t length, unsigned mode, struct error *err)
{
    /* The receipt comes first, or a parallel job's sync could take the new bytes for the user's. */
    struct arena scratch = {0};
    write_receipt(&scratch, path, bytes_hash(&scratch, bytes, length));
    arena_release(&scratch);
    return file_write(path, bytes, length, mode, err);
}

static bool write_into(const char *path, const void *bytes, size_t length, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && fd_write_all(fd, bytes, length);
    return (fd >= 0 && close(fd) == 0 && ok) || error_from_errno(err, "write", path);
}

bool backup_write_in_place(struct backup *backup, const char *path, const void *bytes, size_t length,
                           struct error *err)
{
    struct arena scratch = {0};
    struct keeping how = {.needs_copy = true, .replacement = bytes_hash(&scratch, bytes, length)};
    const char *real = path_real(&scratch, path);
    struct stat status;
    bool has_bytes = real && stat(real, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    bool ok = (!has_bytes || keep(backup, real, how, err)) && write_into(path, bytes, length, err);
    if (ok && (real = path_real(&scratch, path)))
        write_receipt(&scratch, real, how.replacement);
    arena_release(&scratch);
    return ok;
}

bool backup_rename(struct backup *backup, const char *draft, const char *path, struct error *err)
{
    struct arena scratch = {0};
    const char *content = content_hash(&scratch, draft);
    bool ok = keep_replaced(backup, path, content, err) &&
              (rename(draft, path) == 0 || error_from_errno(err, "write", path));
    if (ok && content)
        write_receipt(&scratch, path, content);
    else if (ok)
        write_receipts_below(&scratch, path);
    arena_release(&scratch);
    return ok;
}

bool backup_remove(struct backup *backup, const char *path, struct error *err)
{
    if (!keep(backup, path, (struct keeping){0}, err))
        return false;
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        return unlink(path) == 0 || error_from_errno(err, "remove", path);
    folder_remove(path);
    return lstat(path, &status) != 0 || rmdir(path) == 0 || error_from_errno(err, "remove", path);
}

bool backup_is_ours(const char *path)
{
    struct arena scratch = {0};
    bool is_ours = is_expendable(absolute_path(&scratch, path), NULL);
    arena_release(&scratch);
    return is_ours;
}

void backup_claim(const char *path)
{
    struct arena scratch = {0};
    write_receipt(&scratch, path, content_hash(&scratch, path));
    arena_release(&scratch);
}

const char *backup_note(const struct backup *backup)
{
    struct arena *arena = backup->arena;
    const struct strings *kept = &backup->kept;
    if (kept->count == 0)
        return NULL;
    const char *common = path_folder(arena, kept->items[0]);
    for (size_t i = 1; i < kept->count; i++)
        while (!path_below(common, kept->items[i]))
            common = path_folder(arena, common);
    struct text note = {.arena = arena};
    text_add(&note, "kept the earlier ");
    for (size_t i = 0; i < kept->count && i < NAMES_SHOWN; i++)
        text_addf(&note, "%s%s", i ? ", " : "", path_below(common, kept->items[i]));
    if (kept->count > NAMES_SHOWN)
        text_addf(&note, " and %zu more", kept->count - NAMES_SHOWN);
    text_addf(&note, " in %s%s", backup->folder, common);
    for (char *c = note.data; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    return note.data;
}
