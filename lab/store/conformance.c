#include "lab/store/conformance.h"

#include "lab/store/rows.h"

#include <stddef.h>

#define TEXT_FIELD(name)                                                                                     \
    {                                                                                                        \
#name, FIELD_TEXT, offsetof(struct conformance, name)                                                \
    }

enum { KEY_FIELDS = 6 };

static const struct field fields[] = {
    TEXT_FIELD(runner),
    TEXT_FIELD(device),
    TEXT_FIELD(toolchain),
    TEXT_FIELD(toolchain_version),
    TEXT_FIELD(probe),
    TEXT_FIELD(setup),
    {"verdict", FIELD_VERDICT, offsetof(struct conformance, verdict)},
    TEXT_FIELD(message),
    TEXT_FIELD(tried_at),
};
static const struct table whole = {"probes", fields, COUNT_OF(fields), sizeof(struct conformance)};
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
