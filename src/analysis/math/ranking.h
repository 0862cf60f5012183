/* Orders things by an amount, largest first. Ties go to the lower id, so results repeat. */
#pragma once

#include "base/vec.h"

typedef struct {
    uint32_t id;
    int64_t amount;
} Ranked;

typedef VEC(Ranked) Ranking;

void ranking_sort(Ranking *ranking);
/* The `most` largest of the positive amounts, each under its index. */
Ranking ranking_top(Arena *arena, const int64_t *amounts, size_t count, size_t most);
