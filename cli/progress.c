#include "cli/progress.h"

#include "lab/base/path.h"
#include "lab/course/target.h"
#include "lab/store/store.h"

static bool read_standing(struct store *store, const struct config *config, struct standing *standing,
                          struct error *err)
{
    result_list latest;
    struct run_filter filter = {.target = standing->exercise.name, .is_own_attempt = true, .limit = 1};
    if (!store_find(store, filter, &latest, err))
        return false;
    if (latest.count == 0 || latest.items[0].verdict != VERDICT_PASS) {
        standing->progress =
            latest.count && latest.items[0].verdict == VERDICT_FAIL ? PROGRESS_FAILED : PROGRESS_TODO;
        return true;
    }
    struct target now;
    struct error unreadable;
    bool is_same = target_from_work(store->arena, config, &standing->exercise, &now, &unreadable) &&
                   str_equal(files_hash(store->arena, &now.files), latest.items[0].source_hash);
    standing->progress = is_same ? PROGRESS_PASSED : PROGRESS_CHANGED;
    return true;
}

bool progress_read(struct arena *arena, const struct config *config, standing_list *standings,
                   struct error *err)
{
    course entries = course_list(arena, config);
    *standings = (standing_list){0};
    struct store store;
    bool ok = store_open(arena, config_database_path(arena, config), false, &store, err);
    for (size_t i = 0; ok && i < entries.count; i++) {
        struct standing *standing = LIST_ADD(arena, standings);
        ok = course_load(arena, &entries.items[i], &standing->exercise, err) &&
             read_standing(&store, config, standing, err);
    }
    store_close(&store);
    return ok;
}

const struct standing *progress_current(struct arena *arena, const struct config *config,
                                        const standing_list *standings)
{
    const char *here = path_real(arena, ".");
    for (size_t i = 0; here && i < standings->count; i++) {
        const char *folder = target_work_folder(arena, config, &standings->items[i].exercise);
        if (folder && (str_equal(folder, here) || path_below(folder, here)))
            return &standings->items[i];
    }
    for (size_t i = 0; i < standings->count; i++)
        if (standings->items[i].progress != PROGRESS_PASSED)
            return &standings->items[i];
    return NULL;
}
