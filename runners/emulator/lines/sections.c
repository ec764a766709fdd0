/* Fields are read by their offsets, since neither system has the other's headers. */
#include "runners/emulator/lines/table.h"

#include <string.h>

#define ELF_MAGIC UINT32_C(0x464c457f)
#define MACH_O_MAGIC UINT32_C(0xfeedfacf)

enum {
    ELF_SECTIONS = 0x28,
    ELF_SECTION_SIZE = 0x3a,
    ELF_SECTION_COUNT = 0x3c,
    ELF_NAMES_INDEX = 0x3e,
    ELF_SECTION_FLAGS = 8,
    ELF_SECTION_OFFSET = 24,
    ELF_SECTION_LENGTH = 32,
    ELF_COMPRESSED = 0x800
};

enum {
    MACH_O_COMMAND_COUNT = 16,
    MACH_O_HEADER_SIZE = 32,
    MACH_O_SEGMENT = 0x19,
    MACH_O_SEGMENT_SIZE = 72,
    MACH_O_NAME_SIZE = 16,
    MACH_O_SECTION_LENGTH = 40,
    MACH_O_SECTION_OFFSET = 48,
    MACH_O_SECTION_SIZE = 80
};

static uint64_t field(struct lab_bytes file, uint64_t offset, size_t size)
{
    struct lab_cursor cursor = lab_cursor_at(file, offset);
    return lab_cursor_number(&cursor, size);
}

static struct lab_bytes slice(struct lab_bytes file, uint64_t offset, uint64_t length)
{
    struct lab_cursor cursor = lab_cursor_at(file, offset);
    return lab_cursor_take(&cursor, length);
}

static void keep_section(struct lab_debug_sections *sections, const char *name, struct lab_bytes content)
{
    name += strspn(name, "._");
    if (strcmp(name, "debug_line") == 0)
        sections->lines = content;
    else if (strcmp(name, "debug_line_str") == 0)
        sections->line_strings = content;
    else if (strcmp(name, "debug_str") == 0)
        sections->strings = content;
}

static struct lab_bytes elf_content(struct lab_bytes file, uint64_t header)
{
    return slice(file, field(file, header + ELF_SECTION_OFFSET, 8),
                 field(file, header + ELF_SECTION_LENGTH, 8));
}

static void read_elf(struct lab_bytes file, struct lab_debug_sections *sections)
{
    uint64_t headers = field(file, ELF_SECTIONS, 8), size = field(file, ELF_SECTION_SIZE, 2);
    struct lab_bytes names = elf_content(file, headers + size * field(file, ELF_NAMES_INDEX, 2));
    for (uint64_t i = 0, count = field(file, ELF_SECTION_COUNT, 2); i < count; i++) {
        uint64_t header = headers + i * size;
        struct lab_cursor name = lab_cursor_at(names, field(file, header, 4));
        if (!(field(file, header + ELF_SECTION_FLAGS, 8) & ELF_COMPRESSED))
            keep_section(sections, lab_cursor_string(&name), elf_content(file, header));
    }
}

static void read_mach_o(struct lab_bytes file, struct lab_debug_sections *sections)
{
    uint64_t offset = MACH_O_HEADER_SIZE;
    for (uint64_t left = field(file, MACH_O_COMMAND_COUNT, 4); left > 0; left--) {
        struct lab_bytes command = slice(file, offset, field(file, offset + 4, 4));
        if (command.length == 0)
            return;
        offset += command.length;
        if (field(command, 0, 4) != MACH_O_SEGMENT)
            continue;
        for (size_t at = MACH_O_SEGMENT_SIZE; at + MACH_O_SECTION_SIZE <= command.length;
             at += MACH_O_SECTION_SIZE) {
            char name[MACH_O_NAME_SIZE + 1] = "";
            memcpy(name, command.start + at, MACH_O_NAME_SIZE);
            keep_section(sections, name,
                         slice(file, field(command, at + MACH_O_SECTION_OFFSET, 4),
                               field(command, at + MACH_O_SECTION_LENGTH, 8)));
        }
    }
}

struct lab_debug_sections lab_debug_sections_of(struct lab_bytes file)
{
    struct lab_debug_sections sections = {0};
    if (field(file, 0, 4) == ELF_MAGIC)
        read_elf(file, &sections);
    else if (field(file, 0, 4) == MACH_O_MAGIC)
        read_mach_o(file, &sections);
    return sections;
}
