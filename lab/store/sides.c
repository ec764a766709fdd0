/* What `lab compare` adds to a run, to the tables and back. */
#include "lab/store/rows.h"

// clang-format off
static const struct field side_fields[] = {
    FIELD(side, FIELD_TEXT, comparison),
    FIELD(side, FIELD_INT, place),
    FIELD(side, FIELD_INT, runs),
    FIELD(side, FIELD_TEXT, misses),
    FIELD(side, FIELD_TEXT, unchecked),
    FIELD(side, FIELD_TEXT, untimed),
    FIELD(side, FIELD_TEXT, unlooped),
};
static const struct field agreement_fields[] = {
    FIELD(agreement, FIELD_TEXT, against),
    FIELD(agreement, FIELD_INT, other_side),
    FIELD(agreement, FIELD_TEXT, case_name),
    FIELD(agreement, FIELD_TEXT, output),
    FIELD(agreement, FIELD_INT64, elements),
    FIELD(agreement, FIELD_INT64, differing),
    FIELD(agreement, FIELD_INT64, unmeasured),
    FIELD(agreement, FIELD_REAL, largest_error),
    FIELD(agreement, FIELD_REAL, largest_value),
};
// clang-format on

static const struct table sides = TABLE("sides", side_fields, struct side);
static const struct table agreements = TABLE("agreements", agreement_fields, struct agreement);

bool side_save(struct store *store, int64_t run, const struct side *side)
{
    struct owner owner = {run, 0};
    return rows_save(store, &sides, owner, side, side->comparison ? 1 : 0) &&
           rows_save(store, &agreements, owner, side->agreements.items, side->agreements.count);
}

bool side_load(struct store *store, int64_t run, struct side *side)
{
    struct owner owner = {run, 0};
    bool ok = true;
    size_t count = 0, capacity = 0;
    const struct side *found = rows_load(store, &sides, owner, &count, &capacity, &ok);
    *side = found ? *found : (struct side){0};
    agreement_list *rows = &side->agreements;
    rows->items = rows_load(store, &agreements, owner, &rows->count, &rows->capacity, &ok);
    return ok;
}
