#include "lab/course/counts.h"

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

enum count count_by_name(const char *name)
{
    enum count count = 0;
    while (count < COUNT_KINDS && !str_equal(count_names[count], name))
        count++;
    return count;
}
