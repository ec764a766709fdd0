#include "runners/compiler/forward.h"

#include "runners/compiler/options.h"

#include <stdlib.h>

static void add_lines(struct arena *arena, struct strings *list, const char *variable)
{
    const char *value = getenv(variable);
    struct strings lines = str_split(arena, value ? value : "", "\n");
    strings_add_all(arena, list, &lines);
}

struct strings forward_command(struct arena *arena, const char *nvcc, const struct strings *arguments)
{
    struct strings own = {0}, argv = {0};
    for (size_t i = 0; i < arguments->count; i++)
        if (!str_equal(arguments->items[i], "--lab-unwatched"))
            strings_add(arena, &own, arguments->items[i]);
    /* What is wrong with the command is for nvcc to say. */
    struct options options;
    struct error ignored;
    options_parse(arena, &own, &options, &ignored);
    if (options.goal < GOAL_VERSION && options.inputs.count > 0) {
        add_lines(arena, &own, "LAB_CC_FLAGS");
        options_parse(arena, &own, &options, &ignored);
        const char *architecture = getenv("LAB_CC_ARCH");
        if (architecture && *architecture && !options.names_architecture)
            strings_add(arena, &own, str_format(arena, "-arch=%s", architecture));
        if (!options.device_debug && !options.line_info)
            strings_add(arena, &own, "-lineinfo");
        if (options.goal == GOAL_PROGRAM && !options.is_shared && !options.is_relocatable)
            add_lines(arena, &own, "LAB_CC_LINK_FLAGS");
    }
    strings_add(arena, &argv, nvcc);
    strings_add_all(arena, &argv, &own);
    return argv;
}
