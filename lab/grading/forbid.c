#include "lab/grading/forbid.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\v\f"

/* Spliced lines are joined, and their newlines put after the whole, so that later lines keep their numbers.
 */
static const char *without_splices(struct arena *arena, const struct file *file)
{
    struct text joined = {.arena = arena};
    size_t owed = 0;
    for (size_t i = 0; i < file->length; i++) {
        char c = file->bytes[i];
        size_t next = c == '\\' ? i + 1 + strspn(file->bytes + i + 1, BLANKS) : 0;
        if (next && file->bytes[next] == '\n') {
            i = next;
            owed++;
            continue;
        }
        text_add_char(&joined, (char)(c == '\0' ? ' ' : c == '\r' && file->bytes[i + 1] != '\n' ? '\n' : c));
        for (; c == '\n' && owed > 0; owed--)
            text_add_char(&joined, '\n');
    }
    return text_string(&joined);
}

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *past(const char *text, const char *ending)
{
    const char *found = strstr(text, ending);
    return found ? found + strlen(ending) : text + strlen(text);
}

static const char *past_blanks_and_comments(const char *at)
{
    for (;;) {
        at += strspn(at, BLANKS);
        if (str_starts_with(at, "//"))
            return at + strcspn(at, "\n");
        if (!str_starts_with(at, "/*"))
            return at;
        at = past(at + 2, "*/");
    }
}

/* A quote that is never closed ends with its line. */
static const char *past_literal(const char *at)
{
    char quote = *at++;
    while (*at && *at != '\n' && *at != quote)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

/* A number's digit separators, and a raw string after its prefix, are taken with it. */
static const char *past_word(struct arena *arena, const char *start)
{
    const char *at = start;
    while (is_word_char(*at) || (isdigit((unsigned char)*start) && *at == '\'' && is_word_char(at[1])))
        at++;
    if (*at != '"' || at[-1] != 'R' || strspn(start, "uUL8") != (size_t)(at - start) - 1)
        return at;
    return past(at, str_format(arena, ")%.*s\"", (int)strcspn(at + 1, "(\n"), at + 1));
}

static bool header_is_of(struct arena *arena, const char *header, const char *library)
{
    struct strings parts = str_split(arena, header, "/\\");
    size_t length = strlen(library);
    for (size_t i = 0; i < parts.count; i++)
        if (strncasecmp(parts.items[i], library, length) == 0 &&
            !islower((unsigned char)parts.items[i][length]))
            return true;
    return false;
}

/* "cub::", or a call such as "cublasSdot(". A variable named thrust is neither. */
static bool word_is_of(const char *start, const char *end, const char *library)
{
    if (!str_starts_with(start, library))
        return false;
    const char *rest = start + strlen(library), *next = past_blanks_and_comments(end);
    return rest == end ? str_starts_with(next, "::") : isupper((unsigned char)*rest) && *next == '(';
}

struct scan {
    struct arena *arena;
    const file_list *files;
    const struct strings *libraries;
    const char *at;
};

static const char *judge_include(struct scan *scan)
{
    const char *name = past_blanks_and_comments(scan->at);
    if (*name != '<' && *name != '"')
        return "names a header through a macro, which could hide a library that the rubric forbids";
    const char *header = str_slice(scan->arena, name + 1, strcspn(name + 1, *name == '<' ? ">\n" : "\"\n"));
    scan->at = name + 1 + strlen(header);
    scan->at += *scan->at == '>' || *scan->at == '"';
    for (size_t i = 0; i < scan->libraries->count && !(*name == '"' && files_find(scan->files, header)); i++)
        if (header_is_of(scan->arena, header, scan->libraries->items[i]))
            return str_format(scan->arena, "includes %s, which the rubric forbids",
                              scan->libraries->items[i]);
    return NULL;
}

/* Stops just past the use. */
static const char *find_use(struct scan *scan)
{
    bool follows_hash = false;
    while (*(scan->at = past_blanks_and_comments(scan->at))) {
        const char *start = scan->at, *use = NULL;
        scan->at = is_word_char(*start)              ? past_word(scan->arena, start)
                   : *start == '"' || *start == '\'' ? past_literal(start)
                                                     : start + 1 + str_starts_with(start, "%:");
        const char *word = follows_hash ? str_slice(scan->arena, start, (size_t)(scan->at - start)) : "";
        if (str_equal(word, "include") || str_equal(word, "include_next") || str_equal(word, "import"))
            use = judge_include(scan);
        for (size_t i = 0; !use && is_word_char(*start) && i < scan->libraries->count; i++)
            if (word_is_of(start, scan->at, scan->libraries->items[i]))
                use = str_format(scan->arena, "uses %s, which the rubric forbids", scan->libraries->items[i]);
        if (use)
            return use;
        follows_hash = *start == '#' || str_starts_with(start, "%:");
    }
    return NULL;
}

const char *forbidden_use(struct arena *arena, const file_list *files, const struct strings *libraries)
{
    for (size_t i = 0; libraries->count > 0 && i < files->count; i++) {
        const struct file *file = &files->items[i];
        if (path_is_makefile(file->path) || str_ends_with(file->path, ".mk"))
            continue;
        const char *text = without_splices(arena, file);
        struct scan scan = {arena, files, libraries, text};
        const char *use = find_use(&scan);
        if (!use)
            continue;
        int line = 1;
        for (; text < scan.at; text++)
            line += *text == '\n';
        return str_format(arena, "%s:%d %s", file->path, line, use);
    }
    return NULL;
}
