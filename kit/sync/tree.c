#include "kit/sync/tree.h"

#include "kit/base/digest.h"
#include "kit/base/file.h"
#include "kit/base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SECOND_NS INT64_C(1000000000)
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static int64_t tree_time_ns(struct timespec time)
{
    const int64_t most = INT64_MAX / SECOND_NS / 4;
    return (time.tv_sec > most ? most : time.tv_sec < -most ? -most : time.tv_sec) * SECOND_NS + time.tv_nsec;
}

int64_t tree_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return tree_time_ns(now);
}

/* A command may close a folder of the mirror to its own user. Nothing could then be synced, not even the
 * command that would open it. The user's own folders are left as they are. */
static bool tree_unlock_folder(const struct tree *tree, int parent, const char *name)
{
    struct stat status;
    return *tree->mirror && fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode) && (status.st_mode & S_IRWXU) != S_IRWXU &&
           fchmodat(parent, name, (status.st_mode & 07777) | S_IRWXU, 0) == 0;
}

bool tree_open(struct tree *tree, const char *mirror, const char *folder, struct error *err)
{
    tree->mirror = mirror;
    tree->parent = -1;
    tree->opened_ns = tree_clock_ns();
    tree_unlock_folder(tree, AT_FDCWD, folder);
    tree->root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return tree->root >= 0 || error_from_errno(err, "open", folder);
}

void tree_close(struct tree *tree)
{
    if (!tree->mirror)
        return;
    fd_close(&tree->parent);
    fd_close(&tree->root);
}

/* Whatever the case, since a Mac's disk ignores it. */
static bool tree_allows_name(const char *name, size_t length)
{
    if (name[0] != '.')
        return length > 0;
    return length > 1 && !(length == 2 && name[1] == '.') &&
           !(length == 4 && (strncasecmp(name, ".git", 4) == 0 || strncasecmp(name, ".lab", 4) == 0)) &&
           !str_starts_with(name, FILE_DRAFT_PREFIX);
}

bool tree_allows(const char *path)
{
    for (size_t length;; path += length + 1) {
        length = strcspn(path, "/");
        if (!tree_allows_name(path, length))
            return false;
        if (!path[length])
            return true;
    }
}

static int tree_open_parent(const struct tree *tree, char *folders, bool makes)
{
    int folder = tree->root;
    char *rest = NULL;
    for (const char *name = strtok_r(folders, "/", &rest); name && folder >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        tree_unlock_folder(tree, folder, name);
        int inner = openat(folder, name, OPEN_FOLDER);
        if (inner < 0 && errno == ENOENT && makes && (mkdirat(folder, name, 0777) == 0 || errno == EEXIST))
            inner = openat(folder, name, OPEN_FOLDER);
        int reason = errno;
        if (folder != tree->root)
            close(folder);
        errno = reason;
        folder = inner;
    }
    return folder;
}

static bool tree_find_outside(struct tree *tree, const char *path, bool makes)
{
    errno = ENAMETOOLONG;
    if (snprintf(tree->outside_path, PATH_MAX, "%s%s", tree->mirror, path) >= PATH_MAX)
        return false;
    struct arena scratch = {0};
    struct error in_errno;
    bool ok = !makes || folder_make(path_folder(&scratch, tree->outside_path), &in_errno);
    arena_release(&scratch);
    return ok;
}

/* Gives the folder and the name with which the *at calls reach `path`. */
static bool tree_find(struct tree *tree, const char *path, bool makes, int *folder, const char **name)
{
    if (path[0] == '/') {
        *folder = AT_FDCWD;
        *name = tree->outside_path;
        return tree_find_outside(tree, path, makes);
    }
    *name = path_name(path);
    *folder = tree->root;
    size_t length = (size_t)(*name - path);
    if (length == 0)
        return true;
    errno = ENAMETOOLONG;
    if (length >= PATH_MAX)
        return false;
    if (tree->parent < 0 || strncmp(tree->parent_path, path, length) != 0 || tree->parent_path[length]) {
        char folders[PATH_MAX];
        memcpy(folders, path, length);
        folders[length] = '\0';
        memcpy(tree->parent_path, folders, length + 1);
        fd_close(&tree->parent);
        tree->parent = tree_open_parent(tree, folders, makes);
    }
    *folder = tree->parent;
    return *folder >= 0;
}

static void tree_describe(const struct tree *tree, const char *path, const struct stat *status,
                          struct entry *now)
{
    int64_t modified_ns = tree_time_ns(status->st_mtim), changed_ns = tree_time_ns(status->st_ctim);
    uint64_t stamp = digest_mix(digest_mix(1, (uint64_t)modified_ns), (uint64_t)changed_ns);
    stamp = digest_mix(digest_mix(digest_mix(stamp, (uint64_t)status->st_size), status->st_ino),
                       status->st_mode) |
            2;
    /* A disk's clock ticks every few milliseconds, or on some disks every second or two. */
    int64_t tick_ns = changed_ns % SECOND_NS == 0 ? 2 * SECOND_NS : SECOND_NS / 50;
    bool is_fresh = (changed_ns < modified_ns ? changed_ns : modified_ns) >= tree->opened_ns - tick_ns;
    if (S_ISDIR(status->st_mode)) {
        *now =
            (struct entry){.path = path, .kind = ENTRY_FOLDER, .stamp = 1, .listing = is_fresh ? 0 : stamp};
        return;
    }
    *now = (struct entry){.path = path,
                          .kind = S_ISREG(status->st_mode)   ? ENTRY_FILE
                                  : S_ISLNK(status->st_mode) ? ENTRY_LINK
                                                             : ENTRY_GONE,
                          .stamp = stamp,
                          .size = status->st_size,
                          .modified_ns = modified_ns,
                          .is_runnable = S_ISREG(status->st_mode) && (status->st_mode & S_IXUSR),
                          .is_fresh = is_fresh};
}

bool tree_look(struct tree *tree, const char *path, struct entry *now)
{
    int folder;
    const char *name;
    struct stat status;
    if (tree_find(tree, path, false, &folder, &name) &&
        fstatat(folder, name, &status, path[0] == '/' ? 0 : AT_SYMLINK_NOFOLLOW) == 0) {
        tree_describe(tree, path, &status, now);
        return true;
    }
    *now = (struct entry){.path = path};
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

struct walk {
    struct tree *tree;
    tree_visitor *visit;
    void *context;
    char path[PATH_MAX];
};

/* Takes over `fd`. The walk's path holds `length` bytes, which end in a slash unless there are none. */
static void tree_walk_folder(struct walk *walk, int fd, size_t length)
{
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder) {
        fd_close(&fd);
        return;
    }
    for (const struct dirent *item; (item = readdir(folder));) {
        size_t name_length = strlen(item->d_name);
        struct stat status;
        struct entry now;
        if (!tree_allows_name(item->d_name, name_length) || length + name_length + 2 > PATH_MAX ||
            fstatat(fd, item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        memcpy(walk->path + length, item->d_name, name_length + 1);
        tree_describe(walk->tree, walk->path, &status, &now);
        if (now.kind != ENTRY_GONE && walk->visit(walk->context, &now) && now.kind == ENTRY_FOLDER) {
            walk->path[length + name_length] = '/';
            tree_unlock_folder(walk->tree, fd, item->d_name);
            tree_walk_folder(walk, openat(fd, item->d_name, OPEN_FOLDER), length + name_length + 1);
        }
    }
    closedir(folder);
}

void tree_walk(struct tree *tree, const char *folder, tree_visitor *visit, void *context)
{
    struct walk walk = {tree, visit, context, ""};
    int parent, length = *folder ? snprintf(walk.path, PATH_MAX, "%s/", folder) : 0;
    const char *name;
    if (length >= PATH_MAX || !tree_find(tree, *folder ? folder : ".", false, &parent, &name))
        return;
    tree_unlock_folder(tree, parent, name);
    tree_walk_folder(&walk, openat(parent, name, folder[0] == '/' ? OPEN_FOLDER & ~O_NOFOLLOW : OPEN_FOLDER),
                     (size_t)length);
}

int tree_read(struct tree *tree, const char *path)
{
    int folder;
    const char *name;
    /* Without blocking, in case a pipe has taken its place. */
    return tree_find(tree, path, false, &folder, &name)
               ? openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC | (path[0] == '/' ? 0 : O_NOFOLLOW))
               : -1;
}

long tree_read_piece(int fd, char *piece)
{
    for (long length = 0;;) {
        ssize_t got = read(fd, piece + length, (size_t)(TREE_PIECE_BYTES - length));
        if (got < 0 && errno != EINTR)
            return -1;
        length += got > 0 ? got : 0;
        if (got == 0 || length == TREE_PIECE_BYTES)
            return length;
    }
}

bool tree_read_link(struct tree *tree, const char *path, char *target)
{
    int folder;
    const char *name;
    ssize_t length =
        tree_find(tree, path, false, &folder, &name) ? readlinkat(folder, name, target, PATH_MAX - 1) : -1;
    if (length < 0)
        return false;
    target[length] = '\0';
    /* A link to a place in the mirror reads as it would at the client. */
    size_t prefix = strlen(tree->mirror);
    if (prefix > 0 && str_starts_with(target, tree->mirror) && target[prefix] == '/')
        memmove(target, target + prefix, (size_t)length - prefix + 1);
    return true;
}

bool tree_digest(struct tree *tree, struct entry *now)
{
    char piece[TREE_PIECE_BYTES];
    if (now->kind == ENTRY_LINK) {
        bool ok = tree_read_link(tree, now->path, piece);
        now->digest = ok ? digest_bytes(0, piece, strlen(piece)) : 0;
        return ok;
    }
    int fd = tree_read(tree, now->path);
    long length = fd >= 0 ? TREE_PIECE_BYTES : -1;
    for (now->digest = 0; length == TREE_PIECE_BYTES && (length = tree_read_piece(fd, piece)) >= 0;)
        now->digest = digest_bytes(now->digest, piece, (size_t)length);
    fd_close(&fd);
    return length >= 0;
}

bool tree_matches(struct tree *tree, struct entry *known, struct entry *now)
{
    if (now->kind == ENTRY_GONE || known->stamp != now->stamp)
        return false;
    if (known->is_fresh && !entry_is_held(known) && !(tree_digest(tree, now) && now->digest == known->digest))
        return false;
    known->is_fresh = now->is_fresh;
    return true;
}

void entry_restamp(struct entry *known, const struct entry *now)
{
    known->stamp = now->stamp;
    known->size = now->size;
    known->modified_ns = now->modified_ns;
    known->is_fresh = now->is_fresh;
    known->is_runnable = now->is_runnable;
}

bool tree_make_folder(struct tree *tree, const char *path)
{
    int folder;
    const char *name;
    struct entry now;
    if (!tree_find(tree, path, true, &folder, &name))
        return false;
    if (mkdirat(folder, name, 0777) == 0)
        return true;
    return errno == EEXIST && tree_look(tree, path, &now) && now.kind == ENTRY_FOLDER;
}

static mode_t tree_mode_with(mode_t mode, bool is_runnable)
{
    return (mode_t)((mode & 0666) | (is_runnable ? S_IXUSR | (mode & 0044) >> 2 : 0));
}

bool tree_place(struct tree *tree, const char *draft, const char *path)
{
    int folder;
    const char *name;
    struct stat old, new;
    if (!tree_find(tree, path, true, &folder, &name))
        return false;
    if (fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode) &&
        lstat(draft, &new) == 0 && S_ISREG(new.st_mode) && old.st_mode != new.st_mode)
        chmod(draft, tree_mode_with(old.st_mode, new.st_mode &S_IXUSR));
    return renameat(AT_FDCWD, draft, folder, name) == 0;
}

bool tree_keep_as(struct tree *tree, const char *path, const char *other)
{
    int folder;
    const char *name;
    return tree_find(tree, path, false, &folder, &name) && linkat(folder, name, AT_FDCWD, other, 0) == 0;
}

bool tree_remove(struct tree *tree, const char *path)
{
    int folder;
    const char *name;
    return tree_find(tree, path, false, &folder, &name) &&
           (unlinkat(folder, name, 0) == 0 || unlinkat(folder, name, AT_REMOVEDIR) == 0);
}

bool tree_set_runnable(struct tree *tree, const char *path, bool is_runnable)
{
    int fd = tree_read(tree, path);
    struct stat status;
    bool ok = fd >= 0 && fstat(fd, &status) == 0 &&
              (is_runnable == !!(status.st_mode & S_IXUSR) ||
               fchmod(fd, tree_mode_with(status.st_mode, is_runnable)) == 0);
    fd_close(&fd);
    return ok;
}

bool tree_set_time(struct tree *tree, const char *path, int64_t modified_ns)
{
    int folder;
    const char *name;
    struct timespec time = {(time_t)(modified_ns / SECOND_NS), (long)(modified_ns % SECOND_NS)};
    const struct timespec times[] = {time, time};
    return tree_find(tree, path, false, &folder, &name) &&
           utimensat(folder, name, modified_ns ? times : NULL, AT_SYMLINK_NOFOLLOW) == 0;
}
