#include "reports/run_files.h"

#include "lab/base/file.h"
#include "lab/base/path.h"
#include "reports/terminal.h"

/* In place, since it may be /dev/stdout or a pipe. */
static bool write_one(struct arena *arena, const struct result *result, const char *path,
                      void (*print)(struct page *, const struct result *), struct error *err)
{
    if (!path)
        return true;
    if (!folder_make(path_folder(arena, path), err))
        return false;
    struct page page = {.arena = arena, .file = fopen(path, "w")};
    if (!page.file)
        return error_from_errno(err, "write", path);
    print(&page, result);
    bool has_failed = ferror(page.file);
    return (fclose(page.file) == 0 && !has_failed) || error_from_errno(err, "write", path);
}

bool run_files_write(struct arena *arena, const struct result *result, const char *junit, const char *sarif,
                     struct error *err)
{
    return write_one(arena, result, junit, junit_print_run, err) &&
           write_one(arena, result, sarif, sarif_print_run, err);
}

const char *run_report(struct arena *arena, const struct result *result, bool shows_output)
{
    struct capture capture;
    terminal_result(capture_open(arena, &capture), result, shows_output);
    return capture_close(&capture);
}
