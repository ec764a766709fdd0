/* A cubin is a 64-bit ELF file, little-endian like every host that CUDA has. */
#include "runners/hot/cubin.h"

#include <string.h>

enum { ELF_TABLE = 0x28, ELF_ENTRY_BYTES = 0x3a, ELF_SECTIONS = 0x3c, ELF_NAMES_SECTION = 0x3e };
enum { SECTION_NAME = 0, SECTION_OFFSET = 0x18, SECTION_SIZE = 0x20 };
enum { MOST_SHARED_BYTES = 48 * 1024, MOST_CONSTANT_BYTES = 64 * 1024 };

/* 0 past the end. */
static size_t cubin_number(const struct text *cubin, size_t offset, size_t bytes)
{
    uint64_t number = 0;
    if (offset < cubin->length && bytes <= cubin->length - offset)
        memcpy(&number, cubin->data + offset, bytes);
    return (size_t)number;
}

bool cubin_check_sizes(const struct text *cubin, struct error *err)
{
    size_t table = cubin_number(cubin, ELF_TABLE, 8), entry_bytes = cubin_number(cubin, ELF_ENTRY_BYTES, 2);
    size_t names_entry = table + entry_bytes * cubin_number(cubin, ELF_NAMES_SECTION, 2);
    size_t names = cubin_number(cubin, names_entry + SECTION_OFFSET, 8);
    if (!str_starts_with(text_string(cubin), "\177ELF\2") || names == 0)
        return error_set(err, ERROR_RUNNER, "NVRTC's cubin is not understood");
    for (size_t i = 0; i < cubin_number(cubin, ELF_SECTIONS, 2); i++) {
        size_t entry = table + i * entry_bytes, size = cubin_number(cubin, entry + SECTION_SIZE, 8);
        size_t name_at = names + cubin_number(cubin, entry + SECTION_NAME, 4);
        const char *name = name_at < cubin->length ? cubin->data + name_at : "";
        if ((str_starts_with(name, ".nv.shared") && size > MOST_SHARED_BYTES) ||
            (str_starts_with(name, ".nv.constant") && size > MOST_CONSTANT_BYTES))
            return error_set(err, ERROR_USAGE, "%s may be too large, at %zu bytes", name, size);
    }
    return true;
}
