#include "lab/store/prune.h"

#include "lab/store/sql.h"

/* Each gives the ids of the runs that something will look for again. */
static void describe_needs(struct arena *arena, struct run_filter filter, const char *needs[NEED_KINDS])
{
    /* In the order of store_find. */
    needs[NEED_PROGRESS] = sql_format(
        arena,
        "SELECT id FROM (SELECT id, origin, row_number() OVER (PARTITION BY target ORDER BY origin IS NULL "
        "DESC,\n"
        "CASE WHEN origin IS NOT NULL THEN started_at END DESC, id DESC) AS rank FROM runs WHERE %s)\n"
        "WHERE rank = 1 AND (origin IS NULL OR %d)",
        filter_condition(arena, (struct run_filter){.is_own_attempt = true}), !filter.origin);
    /* No coarser than what store_compare_timings takes for comparable. */
    needs[NEED_BENCH] =
        "SELECT max(id) FROM runs JOIN timings ON run = id WHERE role = 'target' AND doubt IS NULL\n"
        "AND origin IS NULL GROUP BY target, version, folder, runner, device, toolchain, size, clock";
}

bool store_prune(struct store *store, struct run_filter filter, struct pruning *pruning, struct error *err)
{
    if (!store->db)
        return true;
    const char *needs[NEED_KINDS];
    describe_needs(store->arena, filter, needs);
    sql_allow_interruption(store);
    bool ok = store_verify(store, err) &&
              sql_execute(store, err,
                          "BEGIN %s; CREATE TEMP TABLE doomed (id INTEGER PRIMARY KEY); INSERT INTO doomed "
                          "SELECT id FROM runs WHERE %s",
                          pruning->is_dry ? "" : "IMMEDIATE", filter_condition(store->arena, filter));
    for (enum need need = 0; ok && need < NEED_KINDS; need++) {
        ok = sql_execute(store, err, "DELETE FROM doomed WHERE id IN (%s)", needs[need]);
        pruning->kept[need] = sqlite3_changes(store->db);
    }
    ok =
        ok && sql_number(store, &pruning->removed, err, "SELECT count(*) FROM doomed") &&
        sql_texts(
            store, &pruning->reports, err,
            "SELECT kept_report FROM runs WHERE id IN doomed AND origin IS NULL AND kept_report IS NOT NULL\n"
            "EXCEPT SELECT kept_report FROM runs WHERE id NOT IN doomed") &&
        /* The other tables follow by their foreign keys. */
        sql_execute(store, err, "%s DROP TABLE doomed; COMMIT",
                    pruning->is_dry ? "" : "DELETE FROM runs WHERE id IN doomed;");
    /* This only gives the room back to the disk: if it fails, later runs fill that room. */
    if (ok && pruning->removed > 0 && !pruning->is_dry)
        sqlite3_exec(store->db, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", NULL, NULL, NULL);
    return ok;
}
