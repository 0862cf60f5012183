#include "analysis/math/ranking.h"

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    return a->amount != b->amount ? COMPARE(b->amount, a->amount) : COMPARE(a->id, b->id);
}

void ranking_sort(Ranking *ranking)
{
    VEC_SORT(ranking, compare_ranked);
}

Ranking ranking_top(Arena *arena, const int64_t *amounts, size_t count, size_t most)
{
    Ranking ranking = {0};
    for (size_t i = 0; i < count; i++)
        if (amounts[i] > 0)
            VEC_PUSH(arena, &ranking, (Ranked){(uint32_t)i, amounts[i]});
    ranking_sort(&ranking);
    ranking.len = MIN_OF(ranking.len, most);
    return ranking;
}
