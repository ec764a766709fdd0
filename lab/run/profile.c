#include "lab/run/profile.h"

const char *const count_names[COUNT_KINDS + 1] = {
    "global_load_requests",
    "global_load_sectors",
    "global_load_ideal_sectors",
    "global_store_requests",
    "global_store_sectors",
    "global_store_ideal_sectors",
    "shared_load_requests",
    "shared_load_wavefronts",
    "shared_load_conflicts",
    "shared_store_requests",
    "shared_store_wavefronts",
    "shared_store_conflicts",
    "branches",
    "divergent_branches",
    "shuffles",
    "barriers",
    "atomics",
    "constant_load_requests",
    NULL,
};

struct kernel_profile *profile_kernel(struct arena *arena, kernel_list *kernels, const char *name)
{
    for (size_t i = 0; i < kernels->count; i++)
        if (str_equal(kernels->items[i].name, name))
            return &kernels->items[i];
    struct kernel_profile *added = LIST_ADD(arena, kernels);
    added->name = name;
    return added;
}

struct line_profile *profile_line(struct arena *arena, struct kernel_profile *kernel, const char *file,
                                  int line)
{
    for (size_t i = 0; i < kernel->lines.count; i++)
        if (kernel->lines.items[i].line == line && str_equal(kernel->lines.items[i].file, file))
            return &kernel->lines.items[i];
    struct line_profile *added = LIST_ADD(arena, &kernel->lines);
    added->file = file;
    added->line = line;
    return added;
}

enum count count_by_name(const char *name)
{
    enum count count = 0;
    while (count < COUNT_KINDS && !str_equal(count_names[count], name))
        count++;
    return count;
}
