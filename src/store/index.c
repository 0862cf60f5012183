/* Dense cells are placed with one counting sort; others with a radix sort. Both are stable,
 * which leaves the rows of each cell in order. */
#include "store/index.h"

enum { DIGIT_BITS = 11, DIGIT_COUNT = 1 << DIGIT_BITS, ALWAYS_DENSE = 4096, DENSE_PER_ROW = 4 };

/* Nulls go into bucket 0. */
static uint64_t bucket_of(const Index *index, Cell cell)
{
    return cell == CELL_NULL ? 0 : (uint64_t)cell - (uint64_t)index->min + 1;
}

static void counts_to_starts(RowId *counts, size_t bucket_count)
{
    RowId start = 0;
    for (size_t i = 0; i < bucket_count; i++) {
        RowId count = counts[i];
        counts[i] = start;
        start += count;
    }
}

static void sort_dense(Arena *arena, Index *index)
{
    const Table *table = index->table;
    RowId *next = ARENA_ARRAY(arena, RowId, index->range + 1);
    Cell cells[BLOCK_ROWS];
    size_t count;
    for (RowId row = 0; (count = table_read_block(table, index->column, row, cells)); row += count)
        for (size_t i = 0; i < count; i++)
            next[bucket_of(index, cells[i])]++;
    index->null_count = next[0];
    counts_to_starts(next, index->range + 1);
    for (RowId row = 0; (count = table_read_block(table, index->column, row, cells)); row += count)
        for (size_t i = 0; i < count; i++)
            index->rows[next[bucket_of(index, cells[i])]++] = row + (RowId)i;
    /* Each entry is now the end of its bucket, which is the start of the next. */
    index->starts = next;
}

typedef struct {
    uint64_t *keys;
    RowId *rows;
} Pairs;

static void sort_sparse(Arena *arena, Index *index)
{
    size_t len = index->len;
    Arena *scratch = arena_new(arena);
    Pairs from = {ARENA_ARRAY(scratch, uint64_t, len), index->rows};
    Pairs to = {ARENA_ARRAY(scratch, uint64_t, len), ARENA_ARRAY(scratch, RowId, len)};
    table_read(index->table, index->column, 0, len, (Cell *)from.keys);
    for (size_t i = 0; i < len; i++) {
        from.keys[i] = bucket_of(index, (Cell)from.keys[i]);
        from.rows[i] = (RowId)i;
        index->null_count += from.keys[i] == 0;
    }

    for (unsigned shift = 0; shift < 64 && index->range >> shift; shift += DIGIT_BITS) {
        RowId next[DIGIT_COUNT] = {0};
        for (size_t i = 0; i < len; i++)
            next[(from.keys[i] >> shift) % DIGIT_COUNT]++;
        counts_to_starts(next, DIGIT_COUNT);
        for (size_t i = 0; i < len; i++) {
            RowId at = next[(from.keys[i] >> shift) % DIGIT_COUNT]++;
            to.keys[at] = from.keys[i];
            to.rows[at] = from.rows[i];
        }
        Pairs sorted = to;
        to = from;
        from = sorted;
    }
    if (from.rows != index->rows)
        memcpy(index->rows, from.rows, len * sizeof(RowId));
    arena_free(scratch);
}

Index *index_build(Arena *arena, const Table *table, size_t column)
{
    CellRange range = table_range(table, column);
    Index *index = ARENA_NEW(arena, Index);
    *index = (Index){
        .table = table,
        .column = column,
        .rows = ARENA_ARRAY(arena, RowId, table->row_count),
        .len = table->row_count,
        .min = range.min,
        .range = range.min > range.max ? 0 : (uint64_t)range.max - (uint64_t)range.min + 1,
    };
    if (index->range <= ALWAYS_DENSE + DENSE_PER_ROW * (uint64_t)index->len)
        sort_dense(arena, index);
    else
        sort_sparse(arena, index);
    return index;
}

size_t index_lower_bound(const Index *index, Cell cell)
{
    if (cell <= index->min)
        return cell == CELL_NULL ? 0 : index->null_count;
    uint64_t distance = (uint64_t)cell - (uint64_t)index->min;
    if (distance >= index->range)
        return index->len;
    if (index->starts)
        return index->starts[distance];

    size_t low = index->null_count, high = index->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table_get(index->table, index->column, index->rows[middle]) < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

RowSpan index_find(const Index *index, Cell cell)
{
    size_t first = index_lower_bound(index, cell);
    size_t end = cell == INT64_MAX ? index->len : index_lower_bound(index, cell + 1);
    return (RowSpan){index->rows + first, end - first};
}
