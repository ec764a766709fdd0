#include "lab/course/source.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\r\v\f"

const char *source_without_splices(struct arena *arena, const struct file *file)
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

const char *source_past_blanks(const char *at)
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

const char *source_past_token(struct arena *arena, const char *start)
{
    return is_word_char(*start)              ? past_word(arena, start)
           : *start == '"' || *start == '\'' ? past_literal(start)
                                             : start + 1 + str_starts_with(start, "%:");
}

bool source_defines_main(const struct file *file)
{
    static const char *const wanted[] = {"int", "main", "("};
    struct arena scratch = {0};
    const char *at = source_without_splices(&scratch, file);
    size_t found = 0;
    while (found < COUNT_OF(wanted) && *(at = source_past_blanks(at))) {
        const char *start = at;
        at = source_past_token(&scratch, start);
        const char *token = str_slice(&scratch, start, (size_t)(at - start));
        if (*token != '\n')
            found = str_equal(token, wanted[found]) ? found + 1 : str_equal(token, wanted[0]);
    }
    arena_release(&scratch);
    return found == COUNT_OF(wanted);
}
