/* The survey's benchmarks, from one pass over the timings. */
#include "lab/store/rows.h"
#include "lab/store/survey_parts.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SPEEDS = 100, MOST_SIZES = 24, MOST_POINTS = 20 };

enum column { KEY, RUN, STARTED_AT, SOURCE_HASH, SIZE, EMULATED, MEDIAN, LOWER, UPPER, IS_DOUBTFUL };

struct size_seen {
    int64_t run; /* the last that timed the newest source at this size, or 0 */
    struct trail trail;
};

struct gathered {
    const char *key, *started_at, *source_hash;
    int64_t run;
    LIST(struct size_seen) sizes;
};

typedef LIST(struct gathered) gathered_list;

static const char *text_at(sqlite3_stmt *row, enum column column)
{
    const char *text = (const char *)sqlite3_column_text(row, (int)column);
    return text ? text : "";
}

/* NULL if there are too many. */
static struct size_seen *size_of(struct arena *arena, struct gathered *group, sqlite3_stmt *row)
{
    for (size_t i = 0; i < group->sizes.count; i++)
        if (str_equal(group->sizes.items[i].trail.size, text_at(row, SIZE)))
            return &group->sizes.items[i];
    if (group->sizes.count == MOST_SIZES)
        return NULL;
    struct size_seen *size = LIST_ADD(arena, &group->sizes);
    size->trail.size = str_copy(arena, text_at(row, SIZE));
    size->trail.is_emulated = sqlite3_column_int(row, EMULATED);
    return size;
}

static void gather(struct arena *arena, sqlite3_stmt *row, gathered_list *groups)
{
    int64_t run = sqlite3_column_int64(row, RUN);
    if (groups->count == 0 || !str_equal(groups->items[groups->count - 1].key, text_at(row, KEY)))
        *LIST_ADD(arena, groups) =
            (struct gathered){.key = str_copy(arena, text_at(row, KEY)),
                              .started_at = str_copy(arena, text_at(row, STARTED_AT)),
                              .source_hash = str_copy(arena, text_at(row, SOURCE_HASH)),
                              .run = run};
    struct gathered *group = &groups->items[groups->count - 1];
    struct size_seen *size = size_of(arena, group, row);
    if (size && !size->run && str_equal(group->source_hash, text_at(row, SOURCE_HASH)))
        size->run = run;
    if (size && size->trail.points.count < MOST_POINTS && !sqlite3_column_int(row, IS_DOUBTFUL))
        *LIST_ADD(arena, &size->trail.points) =
            (struct timed_point){str_copy(arena, text_at(row, STARTED_AT)),
                                 str_copy(arena, text_at(row, SOURCE_HASH)),
                                 run,
                                 {.median = sqlite3_column_double(row, MEDIAN),
                                  .lower_quartile = sqlite3_column_double(row, LOWER),
                                  .upper_quartile = sqlite3_column_double(row, UPPER)}};
}

static bool gather_all(struct store *store, const char *condition, gathered_list *groups)
{
    const char *sql = sql_format(
        store->arena,
        "SELECT printf('%%Q %%Q %%Q %%Q %%Q %%Q %%Q', " SQL_SUBJECT ", runner, origin, device) AS key, id,\n"
        "started_at, source_hash, size, emulated, median_ms, q1_ms, q3_ms, doubt IS NOT NULL\n"
        "FROM timings CROSS JOIN runs ON id = run WHERE role = 'target' AND clock != 'reported' AND %s\n"
        "ORDER BY key, started_at DESC, id DESC, position DESC",
        condition);
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
        return false;
    while (sqlite3_step(statement) == SQLITE_ROW)
        gather(store->arena, statement, groups);
    return sqlite3_finalize(statement) == SQLITE_OK;
}

static int newest_first(const void *left, const void *right)
{
    const struct gathered *one = left, *other = right;
    int order = strcmp(other->started_at, one->started_at);
    return order ? order : (other->run > one->run) - (other->run < one->run);
}

static int smallest_first(const void *left, const void *right)
{
    const struct timing *one = left, *other = right;
    int order = (one->bytes > other->bytes) - (one->bytes < other->bytes);
    order = order ? order : strcmp(one->size, other->size);
    order = order ? order : strcmp(other->role, one->role); /* target, solution, peer */
    return order ? order : strcmp(one->clock, other->clock);
}

static bool load_speed(struct store *store, const struct gathered *group, struct survey *survey,
                       struct error *err)
{
    result_list head = {0};
    if (!survey_load_run(store, group->run, &head, err))
        return false;
    if (head.count == 0)
        return true;
    struct speed speed = {.latest = head.items[0]};
    timing_list loaded = speed.latest.timings, *timings = &speed.latest.timings;
    int64_t loaded_run = group->run;
    *timings = (timing_list){0};
    for (size_t i = 0; i < group->sizes.count; i++) {
        const struct size_seen *size = &group->sizes.items[i];
        if (size->trail.points.count > speed.trail.points.count)
            speed.trail = size->trail;
        if (size->run && size->run != loaded_run) {
            loaded = (timing_list){0};
            if (!timings_load(store, loaded_run = size->run, &loaded))
                return store_complain(store, err);
        }
        for (size_t j = 0; size->run && j < loaded.count; j++)
            if (str_equal(loaded.items[j].size, size->trail.size))
                *LIST_ADD(store->arena, timings) = loaded.items[j];
    }
    if (timings->count == 0)
        return true;
    qsort(timings->items, timings->count, sizeof *timings->items, smallest_first);
    *LIST_ADD(store->arena, &survey->speeds) = speed;
    return true;
}

bool survey_speeds(struct store *store, const char *condition, struct survey *survey, struct error *err)
{
    gathered_list groups = {0};
    if (!gather_all(store, condition, &groups))
        return store_complain(store, err);
    if (groups.count > 0)
        qsort(groups.items, groups.count, sizeof *groups.items, newest_first);
    survey->is_cut |= groups.count > MOST_SPEEDS;
    for (size_t i = 0; i < groups.count && i < MOST_SPEEDS; i++)
        if (!load_speed(store, &groups.items[i], survey, err))
            return false;
    return true;
}
