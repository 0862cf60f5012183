/* Puts a relation's rows in order, in linear time. Every sort is stable. */
#pragma once

#include "sql/table/relation.h"

typedef struct {
    uint32_t field;
    bool descending;
    bool only_grouped; /* Equal text must be adjacent, but need not be alphabetical. */
} SortKey;

/* `arena` is for scratch memory, which is given back. */
void sort_rows(Arena *arena, Relation *relation, const SortKey *keys, size_t key_count, RowId *rows,
               size_t count);

/* keys[i] belongs to rows[i]. The keys are used up. If `monitor`, which may be NULL, is asked to
 * stop, this returns at once, and the rows then mean nothing. */
void sort_by_keys(Arena *arena, Monitor *monitor, Cell *keys, bool descending, RowId *rows,
                  size_t count);
/* The same for fewer than NO_ROW items of `size` bytes each. */
void sort_items_by_keys(Arena *arena, Monitor *monitor, Cell *keys, void *items, size_t count,
                        size_t size);
void sort_by_id(Arena *arena, RowId *rows, size_t count);
void sort_cells(Cell *cells, size_t count);
/* The cell that sorting would put at `nth`. It shuffles them. */
Cell sort_nth(Cell *cells, size_t count, size_t nth);

/* Moves roughly the `wanted` rows that come first by `key` to the front, unsorted, and says how
 * many those are. No later row ties with them. */
size_t sort_select_first(Arena *arena, const Relation *relation, SortKey key, size_t wanted,
                         RowId *rows, size_t count);
