/* Puts changes in the order that they are shown. There may be millions, so what nearly every
 * comparison needs is copied into small keys first. */
#include <math.h>

#include "analysis/compare/comparison_parts.h"

typedef struct {
    const Figure *table; /* The same for all of one kind, measure and unit. */
    double size, before;
    Change *change;
} SortKey;

static int compare_tables(const Figure *a, const Figure *b)
{
    int order = COMPARE(a->kind, b->kind);
    order = order ? order : bytes_compare(a->measure, b->measure);
    return order ? order : COMPARE(b->unit, a->unit);
}

static int compare_keys(const void *left, const void *right)
{
    const SortKey *a = left, *b = right;
    if (a->table != b->table)
        return compare_tables(a->table, b->table);
    int order = COMPARE(b->size, a->size);
    order = order ? order : COMPARE(b->before, a->before);
    return order ? order : bytes_compare(a->change->figure->name, b->change->figure->name);
}

/* Each key points to the change that belongs at its own position. */
static void rearrange(Change *changes, SortKey *keys, size_t count)
{
    for (size_t start = 0; start < count; start++) {
        Change displaced = changes[start];
        for (size_t at = start, from; keys[at].change; at = from) {
            from = (size_t)(keys[at].change - changes);
            changes[at] = from == start ? displaced : changes[from];
            keys[at].change = NULL;
        }
    }
}

void changes_sort(Arena *arena, Change *changes, size_t count)
{
    Arena *scratch = arena_new(arena);
    SortKey *keys = ARENA_ARRAY(scratch, SortKey, count);
    IntMap firsts = {0}; /* Of each table. */
    for (size_t i = 0; i < count; i++) {
        const Figure *figure = changes[i].figure;
        bool is_new;
        uint64_t *first = intmap_slot(
            scratch, &firsts, hash_combine(figures_family_of(figure), figure->unit), &is_new);
        *first = is_new ? i : *first;
        keys[i] = (SortKey){.table = changes[*first].figure,
                            .size = fabs(change_difference(&changes[i])),
                            .before = changes[i].before,
                            .change = &changes[i]};
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    rearrange(changes, keys, count);
    arena_free(scratch);
}
