/* The rows of a table grouped by one column: the slices of each track, the states of each
 * thread. An index is a snapshot that any thread may read; it does not follow later writes. */
#pragma once

#include "store/table.h"

typedef struct {
    const RowId *rows; /* Ascending. */
    size_t len;
} RowSpan;

typedef struct Index Index;

/* Takes linear time. Text sorts by string id and reals by their bits, so only equality means
 * anything for those. */
Index *index_build(Arena *arena, const Table *table, size_t column);

/* Rows whose cell is `cell`, which may be CELL_NULL. */
RowSpan index_find(const Index *index, Cell cell);
/* The last of them, or NO_ROW. */
RowId index_find_last(const Index *index, Cell cell);
/* How many rows have a cell below `cell`. Null is below all others. */
size_t index_lower_bound(const Index *index, Cell cell);

/* An index can be kept as three tables of this spec, which has one column of integers. */
enum { INDEX_TABLES = 3 };
extern const TableSpec index_part_spec;

void index_to_tables(const Index *index, Table *const parts[INDEX_TABLES]);
/* Reads the rows of `parts` only as they are found. */
Index *index_from_tables(Arena *arena, const Table *table, size_t column,
                         Table *const parts[INDEX_TABLES]);
