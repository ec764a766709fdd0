/* The timings of `lab bench`, to the tables and back. */
#include "lab/store/rows.h"

#define TIMING(member) offsetof(struct timing, member)
// clang-format off
static const struct field timing_fields[] = {
    {"size", FIELD_TEXT, TIMING(size)},
    {"role", FIELD_TEXT, TIMING(role)},
    {"name", FIELD_TEXT, TIMING(name)},
    {"clock", FIELD_TEXT, TIMING(clock)},
    {"emulated", FIELD_FLAG, TIMING(is_emulated)},
    {"median_ms", FIELD_REAL, TIMING(spread.median)},
    {"q1_ms", FIELD_REAL, TIMING(spread.lower_quartile)},
    {"q3_ms", FIELD_REAL, TIMING(spread.upper_quartile)},
    {"least_ms", FIELD_REAL, TIMING(spread.least)},
    {"noise", FIELD_REAL, TIMING(spread.noise)},
    {"bytes", FIELD_REAL, TIMING(bytes)},
    {"flops", FIELD_REAL, TIMING(flops)},
    {"ceiling_bytes_per_s", FIELD_REAL, TIMING(ceiling.bytes_per_s)},
    {"ceiling_flops_per_s", FIELD_REAL, TIMING(ceiling.flops_per_s)},
    {"launch_ms", FIELD_REAL, TIMING(ceiling.launch_ms)},
    {"doubt", FIELD_TEXT, TIMING(doubt)},
    {"change", FIELD_TEXT, TIMING(change)},
    {"earlier_run", FIELD_INT64, TIMING(earlier_run)},
    {"earlier_ms", FIELD_REAL, TIMING(earlier_ms)},
};
// clang-format on
static const struct field sample_fields[] = {{"ms", FIELD_REAL, 0}};

static const struct table timings = TABLE("timings", timing_fields, struct timing);
static const struct table samples = TABLE("samples", sample_fields, double);

bool timings_save(struct store *store, int64_t run, const timing_list *list)
{
    bool ok = rows_save(store, &timings, (struct owner){run, 0}, list->items, list->count);
    for (size_t i = 0; ok && i < list->count; i++)
        ok = rows_save(store, &samples, (struct owner){run, (int64_t)i + 1}, list->items[i].samples_ms.items,
                       list->items[i].samples_ms.count);
    return ok;
}

bool timings_load(struct store *store, int64_t run, timing_list *list)
{
    bool ok = true;
    list->items = rows_load(store, &timings, (struct owner){run, 0}, &list->count, &list->capacity, &ok);
    for (size_t i = 0; i < list->count; i++) {
        sample_list *own = &list->items[i].samples_ms;
        own->items =
            rows_load(store, &samples, (struct owner){run, (int64_t)i + 1}, &own->count, &own->capacity, &ok);
    }
    return ok;
}

/* Sets `run` to 0 if there is none. */
static bool find_comparable(struct store *store, const struct result *result, const struct timing *timing,
                            int64_t *run)
{
    /* Work and --file are both the learner's own. Each runner's emulator has another processor under it. */
    static const char sql[] =
        "SELECT id FROM runs JOIN timings ON run = id WHERE target = ?1 AND device = ?2 AND size = ?3\n"
        "AND replace(version, 'file', 'work') = replace(?4, 'file', 'work') AND (version != 'sources' OR "
        "folder = ?5)\n"
        "AND (NOT emulated OR runner = ?6) AND clock = ?7 AND role = 'target' AND doubt IS NULL\n"
        "AND toolchain = ?8 AND grading_key IS NULL AND origin IS NULL ORDER BY id DESC LIMIT 1";
    const char *values[] = {result->target, result->device, timing->size,  result->version,
                            result->folder, result->runner, timing->clock, result->toolchain};
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
        return false;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        sqlite3_bind_text(statement, (int)i + 1, values[i], -1, SQLITE_STATIC);
    *run = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    return sqlite3_finalize(statement) == SQLITE_OK;
}

bool store_compare_timings(struct store *store, struct result *result, struct error *err)
{
    for (size_t i = 0; i < result->timings.count; i++) {
        struct timing *timing = &result->timings.items[i];
        if (!str_equal(timing->role, "target") || timing->doubt)
            continue;
        int64_t run = 0;
        timing_list earlier = {0};
        if (!find_comparable(store, result, timing, &run) || !timings_load(store, run, &earlier))
            return store_complain(store, err);
        timing_compare(&result->timings, timing, &earlier, run);
    }
    return true;
}
