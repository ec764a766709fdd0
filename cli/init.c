#include "cli/command.h"
#include "cli/layout.h"
#include "lab/base/file.h"
#include "lab/base/path.h"
#include "reports/json.h"
#include "reports/page.h"
#include "runners/runners.h"

#include <unistd.h>

static bool lay_out_exercise(struct layout *layout, const struct course_entry *entry, struct error *err)
{
    struct exercise exercise;
    if (!course_load(layout->arena, entry, &exercise, err))
        return false;
    file_list given = layout_given(layout->arena, &exercise);
    return layout_files(layout, exercise.name, &given, err);
}

static void tell(struct invocation *call, const struct layout *layout, const char *folder, const char *first)
{
    struct arena *arena = call->arena;
    if (call->options[OPTION_JSON]) {
        json_print(json_pack("{so so so}", "workspace", json_from_text(arena, path_real(arena, ".")),
                             "written", json_from_texts(arena, &layout->written), "kept",
                             json_from_texts(arena, &layout->kept)));
        return;
    }
    struct page page = page_open(arena, stdout);
    page_print(&page, TONE_PLAIN, "wrote %zu file%s in %s", layout->written.count,
               layout->written.count == 1 ? "" : "s", path_real(arena, "."));
    if (layout->kept.count > 0)
        page_print(&page, TONE_PLAIN, "; kept the %zu already there", layout->kept.count);
    page_print(&page, TONE_PLAIN, "\nnext: %sread %s/lesson.md, and start `lab watch`\n",
               str_equal(folder, ".") ? "" : "go there, ", first);
}

static bool init(struct invocation *call, struct error *err)
{
    struct arena *arena = call->arena;
    const char *folder = call->operands.count ? call->operands.items[0] : ".";
    if (!*folder || (file_exists(folder) && !file_is_folder(folder))) {
        error_set(err, ERROR_USAGE, "'%s' is not a folder", folder);
        return error_advise(err, "name a new folder, or one that exists");
    }
    struct layout layout = {.arena = arena};
    if (!folder_make(folder, err) || (chdir(folder) != 0 && !error_from_errno(err, "enter", folder)) ||
        !layout_settings(&layout, err) || !config_load(arena, toolchain_names(arena), &call->config, err))
        return false;
    course entries = course_list(arena, &call->config);
    for (size_t i = 0; i < entries.count; i++)
        if (!lay_out_exercise(&layout, &entries.items[i], err))
            return false;
    tell(call, &layout, folder, entries.items[0].name);
    return true;
}

const struct command init_command = {
    .name = "init",
    .operands = "[DIR]",
    .summary = "lay out the lessons and starters",
    .details =
        "Makes DIR, or this folder, a workspace: lab.yaml, a folder for each exercise, and settings with\n"
        "which clangd and VS Code complete CUDA. It never overwrites a file, so run it again to get back\n"
        "one that you deleted.",
    .most_operands = 1,
    .run = init,
};
