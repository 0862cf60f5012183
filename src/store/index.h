/* The rows of a table grouped by one column: the slices of each track, the states of each
 * thread. An index is a snapshot that any thread may read; it does not follow later writes. */
#pragma once

#include "store/table.h"

typedef struct {
    const RowId *rows; /* Ascending. */
    size_t len;
} RowSpan;

typedef struct {
    const Table *table;
    size_t column;
    RowId *rows; /* Every row, by cell and then by id. Nulls come first. */
    size_t len, null_count;
    /* Where cells are dense, as ids are, the start in `rows` of each cell from `min` on. */
    RowId *starts;
    Cell min;
    uint64_t range;
} Index;

/* Takes linear time. Text sorts by string id and reals by their bits, so only equality means
 * anything for those. */
Index *index_build(Arena *arena, const Table *table, size_t column);

/* Rows whose cell is `cell`, which may be CELL_NULL. */
RowSpan index_find(const Index *index, Cell cell);
/* The position in `rows` of the first cell that is at least `cell`. */
size_t index_lower_bound(const Index *index, Cell cell);
