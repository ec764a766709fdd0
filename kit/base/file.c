#include "kit/base/file.h"

#include "kit/base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_read(const char *path, size_t limit, struct text *content, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "read", path);
    char chunk[32 * 1024];
    bool ok = true;
    text_add(content, "");
    for (size_t total = 0; ok;) {
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got == 0)
            break;
        if (got < 0)
            ok = errno == EINTR || error_from_errno(err, "read", path);
        else if ((total += (size_t)got) > limit)
            ok = error_set(err, ERROR_USAGE, "%s is larger than the limit of %zu bytes", path, limit);
        else
            text_add_bytes(content, chunk, (size_t)got);
    }
    close(fd);
    return ok;
}

static bool file_write_through(char *temporary, const char *path, const void *bytes, size_t length,
                               unsigned mode, struct error *err)
{
    int fd = mkstemp(temporary);
    if (fd < 0)
        return error_from_errno(err, "write", path);
    mode_t mask = umask(0);
    umask(mask);
    bool ok = fd_write_all(fd, bytes, length) && fchmod(fd, (mode_t)mode & (mode_t)~mask) == 0;
    ok = close(fd) == 0 && ok && rename(temporary, path) == 0;
    if (!ok) {
        error_from_errno(err, "write", path);
        unlink(temporary);
    }
    return ok;
}

bool file_write(const char *path, const void *bytes, size_t length, unsigned mode, struct error *err)
{
    struct arena scratch = {0};
    const char *folder = path_folder(&scratch, path);
    bool ok = folder_make(folder, err) &&
              file_write_through(path_join(&scratch, folder, FILE_DRAFT_PREFIX "file-XXXXXX"), path, bytes,
                                 length, mode, err);
    arena_release(&scratch);
    return ok;
}

bool folder_make(const char *path, struct error *err)
{
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno == ENOENT && path[0] != '\0' && !str_equal(path, ".")) {
        struct arena scratch = {0};
        bool has_parent = folder_make(path_folder(&scratch, path), err);
        arena_release(&scratch);
        if (!has_parent)
            return false;
        if (mkdir(path, 0777) == 0)
            return true;
    }
    int reason = errno;
    if (file_is_folder(path))
        return true;
    errno = reason;
    return error_from_errno(err, "make the folder", path);
}

void folder_restrict(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        (status.st_mode & (S_IRWXG | S_IRWXO)) && !(status.st_mode & S_ISVTX))
        chmod(path, status.st_mode & (S_IRWXU | S_ISGID));
}

bool folder_make_private(const char *path, struct error *err)
{
    if (!folder_make(path, err))
        return false;
    folder_restrict(path);
    return true;
}

char *folder_make_unique(struct arena *arena, const char *parent, const char *prefix, struct error *err)
{
    if (!folder_make(parent, err))
        return NULL;
    char *path = str_format(arena, "%s/%sXXXXXX", parent, prefix);
    if (mkdtemp(path))
        return path;
    error_from_errno(err, "make a folder in", parent);
    return NULL;
}

struct strings folder_list(struct arena *arena, const char *path)
{
    struct strings names = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return names;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!str_equal(entry->d_name, ".") && !str_equal(entry->d_name, ".."))
            strings_add(arena, &names, str_copy(arena, entry->d_name));
    closedir(folder);
    strings_sort(&names);
    return names;
}

void folder_remove(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return;
    if (!S_ISDIR(status.st_mode)) {
        unlink(path);
        return;
    }
    chmod(path, 0700);
    struct arena scratch = {0};
    struct strings names = folder_list(&scratch, path);
    for (size_t i = 0; i < names.count; i++)
        folder_remove(path_join(&scratch, path, names.items[i]));
    arena_release(&scratch);
    rmdir(path);
}

bool fd_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t wrote = write(fd, (const char *)bytes + done, length - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool fd_read_exactly(int fd, void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        errno = 0;
        ssize_t got = read(fd, (char *)bytes + done, length - done);
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool fd_is_at(int fd, const char *path)
{
    struct stat held, named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino &&
           held.st_dev == named.st_dev;
}

bool fd_pipe(int ends[2])
{
    /* macOS has no pipe2. The gap is harmless, since programs are started from one thread. */
    if (pipe(ends) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

bool fd_is_hung_up(int fd)
{
    struct pollfd watched = {.fd = fd, .events = POLLOUT};
    return poll(&watched, 1, 0) > 0 && watched.revents != POLLOUT;
}

void fd_set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
