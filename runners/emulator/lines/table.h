/* DWARF line tables (versions 2 to 5), and the files that hold them. Little-endian and 64-bit only.
 * Damaged input gives fewer rows, never a wild read. */
#ifndef LAB_EMULATOR_LINES_TABLE_H
#define LAB_EMULATOR_LINES_TABLE_H

#include "runners/emulator/lines/lines.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lab_bytes {
    const unsigned char *start;
    size_t length;
};

struct lab_debug_sections {
    struct lab_bytes lines, line_strings, strings;
};

/* From an ELF or Mach-O file. A section that is absent or compressed is empty. */
struct lab_debug_sections lab_debug_sections_of(struct lab_bytes file);

/* Holds from its address to the next row's. The last row of a sequence only marks its end. */
struct lab_line_row {
    uint64_t address;
    struct lab_line place;
};

struct lab_line_sequence {
    const struct lab_line_row *first, *last;
};

struct lab_line_table {
    struct lab_line_sequence *sequences;
    size_t count;
};

/* Its memory is mapped and never released, and it borrows the sections. */
struct lab_line_table lab_line_table_read(const struct lab_debug_sections *sections);
bool lab_line_table_find(const struct lab_line_table *table, uint64_t address, struct lab_line *out);

/* Reading past the end gives zeros, and leaves the cursor at the end. */
struct lab_cursor {
    const unsigned char *at, *end;
};

static inline struct lab_cursor lab_cursor_at(struct lab_bytes bytes, uint64_t offset)
{
    if (!bytes.start)
        return (struct lab_cursor){0};
    const unsigned char *end = bytes.start + bytes.length;
    return (struct lab_cursor){offset < bytes.length ? bytes.start + offset : end, end};
}

/* The next `length` bytes, or as many as there are. */
static inline struct lab_bytes lab_cursor_take(struct lab_cursor *cursor, uint64_t length)
{
    size_t left = (size_t)(cursor->end - cursor->at);
    struct lab_bytes bytes = {cursor->at, length < left ? (size_t)length : left};
    if (bytes.length)
        cursor->at += bytes.length;
    return bytes;
}

static inline uint64_t lab_cursor_number(struct lab_cursor *cursor, size_t size)
{
    struct lab_bytes bytes = lab_cursor_take(cursor, size);
    uint64_t value = 0;
    while (bytes.length > 0)
        value = value << 8 | bytes.start[--bytes.length];
    return value;
}

static inline const char *lab_cursor_string(struct lab_cursor *cursor)
{
    const char *string = (const char *)cursor->at;
    while (cursor->at < cursor->end)
        if (*cursor->at++ == '\0')
            return string;
    return "";
}

#endif
