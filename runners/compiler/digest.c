#include "lab/base/file.h"
#include "lab/base/path.h"
#include "runners/compiler/build.h"

#include <string.h>

struct known_file {
    const char *path, *digest; /* the digest is NULL for a file that is not there */
    struct strings includes;   /* the paths at which they might be */
    unsigned visit;
    struct known_file *next;
};

/* Many sources share the same headers, and each is read only once. */
static struct known_file *known_files;
static unsigned visits;

static void find_includes(const struct build *build, struct known_file *file, const char *text)
{
    struct arena *arena = build->arena;
    while ((text = strstr(text, "include "))) {
        text += strlen("include ");
        if (*text != '"' && *text != '<')
            continue;
        const char *name = str_slice(arena, text + 1, strcspn(text + 1, "\">\n"));
        if (*text == '"')
            strings_add_each(arena, &file->includes, path_join(arena, path_folder(arena, file->path), name),
                             path_join(arena, build->root, name), NULL);
        strings_add(arena, &file->includes, path_join(arena, build->headers, name));
    }
}

static struct known_file *know(const struct build *build, const char *path)
{
    for (struct known_file *file = known_files; file; file = file->next)
        if (str_equal(file->path, path))
            return file;
    /* Or headers that include each other through ".." would make ever longer names. */
    const char *real = strstr(path, "/../") ? path_real(build->arena, path) : NULL;
    if (real)
        return know(build, real);
    struct known_file *file = arena_alloc(build->arena, 1, sizeof *file);
    *file = (struct known_file){.path = path, .next = known_files};
    known_files = file;
    struct text content = {.arena = build->arena};
    struct error absent;
    if (file_read(path, SIZE_MAX, &content, &absent)) {
        struct hash hash;
        hash_start(&hash);
        hash_add(&hash, content.data, content.length);
        file->digest = hash_finish(build->arena, &hash);
        find_includes(build, file, content.data);
    }
    return file;
}

static void add_once(const struct build *build, const char *path, struct hash *hash)
{
    struct known_file *file = know(build, path);
    if (!file->digest || file->visit == visits)
        return;
    file->visit = visits;
    hash_add_string(hash, file->digest);
    for (size_t i = 0; i < file->includes.count; i++)
        add_once(build, file->includes.items[i], hash);
}

void digest_add_source(const struct build *build, const char *path, struct hash *hash)
{
    visits++;
    add_once(build, path, hash);
}
