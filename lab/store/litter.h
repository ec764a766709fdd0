/* What piles up in lab's cache folder, and is made again if it is needed. */
#ifndef LAB_STORE_LITTER_H
#define LAB_STORE_LITTER_H

#include "lab/base/text.h"

struct litter {
    struct strings paths;
    int64_t bytes;
};

struct litter litter_find(struct arena *arena, const char *cache);
/* Follows no link. */
void litter_add(struct arena *arena, struct litter *litter, const char *path, int unused_days);
void litter_remove(const struct litter *litter);

#endif
