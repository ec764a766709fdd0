/* The files of a project, at either end. A relative path is followed from the project's folder and never
 * through a link, so that no name from the other end can reach outside it. */
#ifndef LAB_SYNC_TREE_H
#define LAB_SYNC_TREE_H

#include "kit/sync/ledger.h"

#include <limits.h>

/* Content is read, hashed and sent in pieces of this size. */
enum { TREE_PIECE_BYTES = 128 * 1024 };

struct tree {
    const char *mirror; /* put before an absolute path; "" at the client */
    int root;
    int64_t opened_ns;
    /* The folder of the latest path, since neighbours come together. */
    int parent;
    char parent_path[PATH_MAX], outside_path[PATH_MAX];
};

/* What a walk has come upon. `entry` has no digest, and its path holds only during the call. For a folder,
 * return true to go into it. */
typedef bool tree_visitor(void *context, const struct entry *entry);

bool tree_open(struct tree *tree, const char *mirror, const char *folder, struct error *err);
void tree_close(struct tree *tree);
/* Whether a relative path is plain, and has no part that is never synced, such as .git. */
bool tree_allows(const char *path);

/* Visits folders, files and links below `folder` ("" for all), each folder before what it holds. */
void tree_walk(struct tree *tree, const char *folder, tree_visitor *visit, void *context);
/* Fills in all but the digest. ENTRY_GONE if nothing that can be synced is there; false if it cannot tell. */
bool tree_look(struct tree *tree, const char *path, struct entry *now);
/* Sets the digest of a file or a link that has been looked at. */
bool tree_digest(struct tree *tree, struct entry *now);
/* Whether what has been looked at is still as `known` has it. Reads it only if the stamp cannot tell. */
bool tree_matches(struct tree *tree, struct entry *known, struct entry *now);
/* Takes over the status of what has been looked at. */
void entry_restamp(struct entry *known, const struct entry *now);

/* A descriptor for reading a plain file, or -1. */
int tree_read(struct tree *tree, const char *path);
/* Less than TREE_PIECE_BYTES only at the end; -1 on failure. */
long tree_read_piece(int fd, char *piece);
/* `target` has PATH_MAX bytes. */
bool tree_read_link(struct tree *tree, const char *path, char *target);

/* These make the folders above, and set errno on failure. */
bool tree_make_folder(struct tree *tree, const char *path);
/* Renames `draft` to `path`. A file that it replaces lends it its permissions. */
bool tree_place(struct tree *tree, const char *draft, const char *path);
/* Gives the file a second name. */
bool tree_keep_as(struct tree *tree, const char *path, const char *other);
/* A folder goes only if it is empty. */
bool tree_remove(struct tree *tree, const char *path);
bool tree_set_runnable(struct tree *tree, const char *path, bool is_runnable);
/* 0 is the disk's own idea of now. */
bool tree_set_time(struct tree *tree, const char *path, int64_t modified_ns);
int64_t tree_clock_ns(void);

#endif
