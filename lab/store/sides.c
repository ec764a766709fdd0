/* What `lab compare` adds to a run, to the tables and back. */
#include "lab/store/rows.h"

#define SIDE(member) offsetof(struct side, member)
#define AGREEMENT(member) offsetof(struct agreement, member)
// clang-format off
static const struct field side_fields[] = {
    {"comparison", FIELD_TEXT, SIDE(comparison)},
    {"place", FIELD_INT, SIDE(place)},
    {"runs", FIELD_INT, SIDE(runs)},
    {"misses", FIELD_TEXT, SIDE(misses)},
    {"unchecked", FIELD_TEXT, SIDE(unchecked)},
    {"untimed", FIELD_TEXT, SIDE(untimed)},
    {"unlooped", FIELD_TEXT, SIDE(unlooped)},
};
static const struct field agreement_fields[] = {
    {"against", FIELD_TEXT, AGREEMENT(against)},
    {"other_side", FIELD_INT, AGREEMENT(other_side)},
    {"case_name", FIELD_TEXT, AGREEMENT(case_name)},
    {"output", FIELD_TEXT, AGREEMENT(output)},
    {"elements", FIELD_INT64, AGREEMENT(elements)},
    {"differing", FIELD_INT64, AGREEMENT(differing)},
    {"unmeasured", FIELD_INT64, AGREEMENT(unmeasured)},
    {"largest_error", FIELD_REAL, AGREEMENT(largest_error)},
    {"largest_value", FIELD_REAL, AGREEMENT(largest_value)},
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
