/* Taking old runs out of the record. */
#ifndef LAB_STORE_PRUNE_H
#define LAB_STORE_PRUNE_H

#include "lab/store/store.h"

/* Why a run stays. */
enum need { NEED_PROGRESS, NEED_BENCH, NEED_KINDS };

struct pruning {
    bool is_dry;
    int64_t removed, kept[NEED_KINDS];
    struct strings reports; /* the `kept_report`s that only the removed runs named */
};

/* All of it or nothing. Close the store after a failure. An imported run is spared only while the filter
 * names no `origin`. */
bool store_prune(struct store *store, struct run_filter filter, struct pruning *pruning, struct error *err);

#endif
