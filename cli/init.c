#include "cli/command.h"
#include "lab/base/file.h"
#include "lab/base/path.h"
#include "lab/course/bundle.h"
#include "lab/course/course.h"
#include "reports/json.h"
#include "reports/page.h"
#include "runners/runners.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct layout {
    struct arena *arena;
    struct strings written, kept;
};

static bool write_unless_there(struct layout *layout, const char *path, const struct file *file,
                               struct error *err)
{
    if (!folder_make(path_folder(layout->arena, path), err))
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EEXIST) {
        strings_add(layout->arena, &layout->kept, path);
        return true;
    }
    if (fd < 0)
        return error_from_errno(err, "write", path);
    bool is_whole = fd_write_all(fd, file->bytes, file->length);
    if (close(fd) != 0 || !is_whole) {
        error_from_errno(err, "write", path);
        unlink(path); /* else the next init would keep it as the learner's work */
        return false;
    }
    strings_add(layout->arena, &layout->written, path);
    return true;
}

static bool lay_out_settings(struct layout *layout, struct error *err)
{
    struct arena *arena = layout->arena;
    file_list templates = bundle_below(arena, "templates/workspace/");
    for (size_t i = 0; i < templates.count; i++)
        if (!write_unless_there(layout, str_replace(arena, templates.items[i].path, "dot-", "."),
                                &templates.items[i], err))
            return false;
    /* For editors alone. They are lab's, so they follow its version. */
    file_list headers = bundle_below(arena, "runners/emulator/include/");
    for (size_t i = 0; i < headers.count; i++)
        if (!file_write(path_join(arena, ".lab/include", headers.items[i].path), headers.items[i].bytes,
                        headers.items[i].length, 0644, err))
            return false;
    return true;
}

static bool lay_out_exercise(struct layout *layout, const struct course_entry *entry, struct error *err)
{
    struct arena *arena = layout->arena;
    struct exercise exercise;
    if (!course_load(arena, entry, &exercise, err))
        return false;
    file_list given = {0};
    files_put_below(arena, &given, &exercise.files, "starter/");
    const struct file *lesson = files_find(&exercise.files, "lesson.md");
    if (lesson)
        files_put(arena, &given, *lesson);
    for (size_t i = 0; i < given.count; i++)
        if (!write_unless_there(layout, path_join(arena, exercise.name, given.items[i].path), &given.items[i],
                                err))
            return false;
    return true;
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
    page_print(&page, TONE_PLAIN, "\nnext: %sread %s/lesson.md, and run `lab run %s`\n",
               str_equal(folder, ".") ? "" : "go there, ", first, first);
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
        !lay_out_settings(&layout, err) || !config_load(arena, toolchain_names(arena), &call->config, err))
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
