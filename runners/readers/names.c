#include "runners/readers/names.h"

#include "lab/base/path.h"

#include <ctype.h>
#include <string.h>

#define NUMBER_LIMIT INT64_C(100000000000000000)

/* Moves past "(int)" in "<(int)3>". */
static const char *skip_cast(const char *at)
{
    const char *close = *at == '(' ? strchr(at, ')') : NULL;
    return close && (isdigit((unsigned char)close[1]) || close[1] == '-') ? close + 1 : at;
}

char *kernel_name_of(struct arena *arena, const char *signature)
{
    struct text name = {.arena = arena};
    int depth = 0;
    const char *at = str_replace(arena, signature, "(anonymous namespace)", "");
    for (; *at && (depth > 0 || *at != '('); at++) {
        at = skip_cast(at);
        depth += (*at == '<') - (*at == '>');
        if (depth == 0 && (*at == ' ' || *at == ':'))
            text_truncate(&name, 0); /* that was the return type or a namespace */
        else
            text_add_char(&name, *at);
    }
    return str_copy(arena, text_string(&name));
}

static size_t common_tail(const char *left, const char *right)
{
    size_t left_length = strlen(left), right_length = strlen(right), shared = 0;
    while (shared < left_length && shared < right_length &&
           left[left_length - 1 - shared] == right[right_length - 1 - shared])
        shared++;
    return shared;
}

const char *source_named(const struct strings *sources, const char *path)
{
    const char *best = NULL;
    for (size_t i = 0; i < sources->count; i++) {
        const char *source = sources->items[i];
        if (str_equal(path_name(source), path_name(path)) &&
            (!best || common_tail(source, path) > common_tail(best, path)))
            best = source;
    }
    return best;
}

static const char *skip_group_separator(const char *at)
{
    static const char *const separators[] = {",", ".", "'", " ", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t length = strlen(separators[i]);
        if (str_starts_with(at, separators[i]) && strspn(at + length, "0123456789") == 3)
            return at + length;
    }
    return at;
}

int64_t number_add(int64_t left, int64_t right)
{
    return left + right < NUMBER_LIMIT ? left + right : NUMBER_LIMIT;
}

int64_t number_at(const char *text)
{
    if (!isdigit((unsigned char)*text))
        return -1;
    int64_t value = 0;
    for (; isdigit((unsigned char)*text); text = skip_group_separator(text + 1))
        value = number_add(value * 10, *text - '0');
    return value;
}

const char *text_after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return found ? found + strlen(marker) : "";
}
