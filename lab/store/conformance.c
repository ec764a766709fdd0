#include "lab/store/conformance.h"

#include "lab/store/rows.h"

enum { KEY_FIELDS = 6 };

static const struct field fields[] = {
    FIELD(conformance, FIELD_TEXT, runner),     FIELD(conformance, FIELD_TEXT, device),
    FIELD(conformance, FIELD_TEXT, toolchain),  FIELD(conformance, FIELD_TEXT, toolchain_version),
    FIELD(conformance, FIELD_TEXT, probe),      FIELD(conformance, FIELD_TEXT, setup),
    FIELD(conformance, FIELD_VERDICT, verdict), FIELD(conformance, FIELD_TEXT, message),
    FIELD(conformance, FIELD_TEXT, tried_at),
};
static const struct table whole = TABLE("probes", fields, struct conformance);
static const struct table key = {"probes", fields, KEY_FIELDS, sizeof(struct conformance)};

/* Binds `bound`'s fields of the outcome, and reads any row that comes back into `found`. */
static bool execute_with(struct store *store, const char *sql, const struct table *bound,
                         const struct conformance *outcome, struct conformance *found, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
        return store_complain(store, err);
    row_bind(statement, 1, bound, outcome);
    if (sqlite3_step(statement) == SQLITE_ROW && found)
        row_read(store->arena, statement, 0, &whole, found);
    return sqlite3_finalize(statement) == SQLITE_OK || store_complain(store, err);
}

bool store_save_conformance(struct store *store, const struct conformance *outcome, struct error *err)
{
    const char *sql = str_format(store->arena, "REPLACE INTO probes (%s) VALUES (%s)",
                                 table_columns(store->arena, &whole), table_blanks(store->arena, &whole));
    return execute_with(store, sql, &whole, outcome, NULL, err);
}

bool store_recall_conformance(struct store *store, struct conformance *outcome, struct error *err)
{
    struct arena *arena = store->arena;
    const char *sql =
        str_format(arena, "SELECT %s FROM probes WHERE (%s) = (%s)", table_columns(arena, &whole),
                   table_columns(arena, &key), table_blanks(arena, &key));
    return !store->db || execute_with(store, sql, &key, outcome, outcome, err);
}
