#include "lab/store/rows.h"
#include "lab/store/survey_parts.h"

enum { MOST_LATEST = 1000, MOST_COMPARISONS = 20, MOST_RUNNERS = 100 };

#define RUNNER_NAME "runner || ifnull('@' || origin, '')"
/* An imported run has a high id, however old it is. */
#define RECENCY "started_at || printf('%%020d', id)"

bool survey_same_subject(const struct result *one, const struct result *other)
{
    return str_equal(one->target, other->target) && str_equal(one->version, other->version) &&
           str_equal(one->file, other->file) &&
           (!str_equal(one->version, "sources") || str_equal(one->folder, other->folder));
}

bool survey_load_run(struct store *store, int64_t id, result_list *runs, struct error *err)
{
    result_list found;
    if (!store_find(store, (struct run_filter){.id = id}, &found, err))
        return false;
    if (found.count == 0)
        return true;
    struct result *run = LIST_ADD(store->arena, runs);
    *run = found.items[0];
    if (run->origin)
        run->runner = str_format(store->arena, "%s@%s", run->runner, run->origin);
    return true;
}

static bool load_runs(struct store *store, const struct strings *ids, result_list *runs, struct error *err)
{
    for (size_t i = 0; i < ids->count; i++) {
        int64_t id = 0;
        if (str_to_int(ids->items[i], &id) && !survey_load_run(store, id, runs, err))
            return false;
    }
    return true;
}

/* An exercise that was run on arguments of the user's own has not been judged as a whole. */
static bool find_latest(struct store *store, const char *condition, struct survey *survey, struct error *err)
{
    struct strings ids = {0};
    if (!sql_texts(store, &ids, err,
                   "SELECT id, max(" RECENCY
                   ") AS recency FROM runs WHERE %s AND command NOT IN ('bench', 'shim')\n"
                   "AND (version = 'sources' OR command != 'run' OR id NOT IN (SELECT run FROM args))\n"
                   "GROUP BY " SQL_SUBJECT ", runner, origin, command ORDER BY recency DESC LIMIT %d",
                   condition, MOST_LATEST + 1))
        return false;
    survey->is_cut |= ids.count > MOST_LATEST;
    ids.count = ids.count > MOST_LATEST ? MOST_LATEST : ids.count;
    return load_runs(store, &ids, &survey->latest, err);
}

static bool find_comparisons(struct store *store, struct survey *survey, struct error *err)
{
    struct strings tokens = {0};
    for (size_t i = 0; i < survey->latest.count; i++) {
        const char *token = survey->latest.items[i].side.comparison;
        if (!token || strings_contain(&tokens, token))
            continue;
        if (tokens.count == MOST_COMPARISONS) {
            survey->is_cut = true;
            break;
        }
        struct strings ids = {0};
        result_list sides = {0};
        strings_add(store->arena, &tokens, token);
        if (!sql_texts(store, &ids, err, "SELECT run FROM sides WHERE comparison = %Q ORDER BY place",
                       token) ||
            !load_runs(store, &ids, &sides, err))
            return false;
        if (sides.count > 0)
            *LIST_ADD(store->arena, &survey->comparisons) = sides;
    }
    return true;
}

/* The query's columns are the table's fields. Gives the items, and clears `*ok` on failure. */
static void *select_rows(struct store *store, const char *sql, const struct table *table, size_t *count,
                         size_t *capacity, bool *ok)
{
    sqlite3_stmt *statement = NULL;
    if (!*ok || sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK) {
        *ok = false;
        return NULL;
    }
    return rows_take(store, statement, table, count, capacity, ok);
}

#define SELECT(list, fields, sql)                                                                            \
    ((list).items =                                                                                          \
         select_rows(store, sql, &(struct table){NULL, fields, COUNT_OF(fields), sizeof *(list).items},      \
                     &(list).count, &(list).capacity, &ok))

// clang-format off
static const struct field total_fields[] = {
    FIELD(survey, FIELD_INT64, runs), FIELD(survey, FIELD_TEXT, first_at), FIELD(survey, FIELD_TEXT, last_at),
};
static const struct field effort_fields[] = {
    FIELD(effort, FIELD_TEXT, target), FIELD(effort, FIELD_TEXT, first_at), FIELD(effort, FIELD_TEXT, passed_at),
    FIELD(effort, FIELD_INT64, runs), FIELD(effort, FIELD_INT64, failures),
};
static const struct field runner_fields[] = {
    FIELD(runner_use, FIELD_TEXT, runner), FIELD(runner_use, FIELD_TEXT, device),
    FIELD(runner_use, FIELD_TEXT, toolchain), FIELD(runner_use, FIELD_TEXT, toolchain_version),
    FIELD(runner_use, FIELD_TEXT, first_at), FIELD(runner_use, FIELD_TEXT, last_at),
    FIELD(runner_use, FIELD_INT64, runs), FIELD(runner_use, FIELD_REAL, cost),
};
static const struct field probe_fields[] = {
    FIELD(conformance, FIELD_TEXT, runner), FIELD(conformance, FIELD_TEXT, device),
    FIELD(conformance, FIELD_TEXT, toolchain_version), FIELD(conformance, FIELD_TEXT, probe),
    FIELD(conformance, FIELD_VERDICT, verdict), FIELD(conformance, FIELD_TEXT, message),
    FIELD(conformance, FIELD_TEXT, tried_at),
};
// clang-format on

static bool sum_up(struct store *store, struct run_filter filter, const char *condition,
                   struct survey *survey)
{
    struct arena *arena = store->arena;
    bool ok = true;
    LIST(struct survey) totals = {0};
    SELECT(
        totals, total_fields,
        sql_format(arena, "SELECT count(*), min(started_at), max(started_at) FROM runs WHERE %s", condition));
    if (totals.items)
        *survey = totals.items[0];
    filter.is_own_attempt = true;
    SELECT(survey->efforts, effort_fields,
           sql_format(
               arena,
               "SELECT target, min(started_at) AS first_at, min(iif(verdict = 'pass', started_at, NULL))\n"
               "AS passed_at, count(*), sum(verdict = 'fail') FROM runs WHERE %s\n"
               "GROUP BY target ORDER BY passed_at IS NULL, passed_at, first_at",
               filter_condition(arena, filter)));
    SELECT(survey->runners, runner_fields,
           sql_format(
               arena,
               "SELECT " RUNNER_NAME ", device, toolchain, toolchain_version, min(started_at),\n"
               "max(started_at) AS last_at, count(*), total(cost) FROM runs WHERE %s AND toolchain_version\n"
               "IS NOT NULL AND command != 'shim' GROUP BY 1, 2, 3, 4 ORDER BY last_at DESC LIMIT %d",
               condition, MOST_RUNNERS));
    SELECT(
        survey->probes, probe_fields,
        sql_format(arena,
                   "SELECT runner, device, toolchain_version, probe, verdict, message, max(tried_at) AS at\n"
                   "FROM probes WHERE runner = ifnull(%Q, runner) GROUP BY 1, 2, 3, 4 ORDER BY at DESC",
                   filter.runner));
    return ok;
}

bool store_survey(struct store *store, struct run_filter filter, struct survey *survey, struct error *err)
{
    *survey = (struct survey){0};
    if (!store->db)
        return true;
    const char *condition =
        str_format(store->arena, "%s AND NOT " SQL_IS_GRADED, filter_condition(store->arena, filter));
    sql_allow_interruption(store);
    return (sum_up(store, filter, condition, survey) || store_complain(store, err)) &&
           find_latest(store, condition, survey, err) && find_comparisons(store, survey, err) &&
           survey_speeds(store, condition, survey, err);
}
