/* Dense cells are placed with one counting sort; others with a radix sort. Both are stable,
 * which leaves the rows of each cell in order. */
#include "store/index.h"

#include <stdatomic.h>

#include "base/lock.h"
#include "store/declare.h"
#include "store/table_shares.h"

enum { DIGIT_BITS = 11, DIGIT_COUNT = 1 << DIGIT_BITS, ALWAYS_DENSE = 4096, DENSE_PER_ROW = 4 };
/* In a share, on average. With fewer, adding up the shares would cost more than they save. */
enum { LEAST_ROWS_A_BUCKET = 4 };

struct Index {
    const Table *table;
    size_t column;
    RowId *rows; /* Every row, by cell and then by id. Nulls come first. */
    size_t len, null_count;
    /* Where cells are dense, as ids are, the start in `rows` of each cell from `min` on. */
    RowId *starts;
    Cell min;
    uint64_t range;

    /* If it was made from tables: what `rows` is filled from, a block at a time. */
    const Table *packed_rows;
    atomic_uint *ready_count; /* By block: how many from it on are known to be filled. */
    Lock *lock;
};

/* Nulls go into bucket 0. */
static uint64_t bucket_of(const Index *index, Cell cell)
{
    return cell == CELL_NULL ? 0 : (uint64_t)cell - (uint64_t)index->min + 1;
}

static void counts_to_starts(RowId *const *counts, size_t share_count, size_t bucket_count)
{
    RowId start = 0;
    for (size_t bucket = 0; bucket < bucket_count; bucket++) {
        for (size_t share = 0; share < share_count; share++) {
            RowId count = counts[share][bucket];
            counts[share][bucket] = start;
            start += count;
        }
    }
}

/* Each share of the rows is counted, and then placed, by itself. */
typedef struct {
    const Index *index;
    size_t share_count;
    RowId **next; /* For each share, for each bucket. */
} DenseSort;

__attribute__((always_inline)) static inline void visit_share(const DenseSort *sort, size_t share,
                                                              bool places)
{
    const Index index = *sort->index;
    RowId *next = sort->next[share];
    RowId end = table_share_start(index.table, share + 1, sort->share_count);
    Cell cells[BLOCK_ROWS];
    for (RowId row = table_share_start(index.table, share, sort->share_count); row < end;
         row += BLOCK_ROWS) {
        size_t count = table_read_block(index.table, index.column, row, cells);
        for (size_t i = 0; i < count; i++) {
            RowId at = next[bucket_of(&index, cells[i])]++;
            if (places)
                index.rows[at] = row + (RowId)i;
        }
    }
}

static bool count_cells(void *sort, size_t share, Error *err)
{
    (void)err;
    visit_share(sort, share, false);
    return true;
}

static bool place_rows(void *sort, size_t share, Error *err)
{
    (void)err;
    visit_share(sort, share, true);
    return true;
}

static void sort_dense(Arena *arena, Index *index)
{
    size_t bucket_count = index->range + 1;
    size_t worthwhile = MAX_OF(index->len / bucket_count / LEAST_ROWS_A_BUCKET, (size_t)1);
    size_t count = MIN_OF(table_share_count(index->table), worthwhile);
    Arena *scratch = arena_new(arena);
    DenseSort sort = {index, count, ARENA_ARRAY(scratch, RowId *, count)};
    for (size_t share = 0; share < count; share++)
        sort.next[share] = ARENA_ARRAY(share + 1 < count ? scratch : arena, RowId, bucket_count);
    table_shares_run(count, count_cells, &sort);
    counts_to_starts(sort.next, count, bucket_count);
    table_shares_run(count, place_rows, &sort);
    /* The last share has reached the end of each bucket, which is the start of the next. */
    index->starts = sort.next[count - 1];
    index->null_count = index->starts[0];
    arena_free(scratch);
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
        counts_to_starts((RowId *[]){next}, 1, DIGIT_COUNT);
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

#define PART_COLUMNS(X, T) X(T, value, Int, COL_PLAIN, "")
TABLE_DECLARE(index_part, PartRow, PART_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(index_part, PART_COLUMNS, "")

enum { PART_FIGURES, PART_ROWS, PART_STARTS };
enum { FIGURE_NULL_COUNT, FIGURE_MIN, FIGURE_RANGE };

static void append_rows(Table *part, const RowId *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        index_part_append(part, &(PartRow){rows[i]});
}

void index_to_tables(const Index *index, Table *const parts[INDEX_TABLES])
{
    const Cell figures[] = {[FIGURE_NULL_COUNT] = (Cell)index->null_count,
                            [FIGURE_MIN] = index->min,
                            [FIGURE_RANGE] = (Cell)index->range};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        index_part_append(parts[PART_FIGURES], &(PartRow){figures[i]});
    append_rows(parts[PART_ROWS], index->rows, index->len);
    append_rows(parts[PART_STARTS], index->starts, index->starts ? index->range + 1 : 0);
}

Index *index_from_tables(Arena *arena, const Table *table, size_t column,
                         Table *const parts[INDEX_TABLES])
{
    Index *index = ARENA_NEW(arena, Index);
    RowId start_count = parts[PART_STARTS]->row_count;
    *index = (Index){
        .table = table,
        .column = column,
        .rows = ARENA_ARRAY(arena, RowId, table->row_count),
        .len = table->row_count,
        .null_count = (size_t)index_part_value(parts[PART_FIGURES], FIGURE_NULL_COUNT),
        .starts = start_count ? ARENA_ARRAY(arena, RowId, start_count) : NULL,
        .min = index_part_value(parts[PART_FIGURES], FIGURE_MIN),
        .range = (uint64_t)index_part_value(parts[PART_FIGURES], FIGURE_RANGE),
        .packed_rows = parts[PART_ROWS],
        .ready_count = ARENA_ARRAY(arena, atomic_uint, table_block_count(table)),
        .lock = lock_new(arena),
    };
    for (RowId i = 0; i < start_count; i++)
        index->starts[i] = (RowId)index_part_value(parts[PART_STARTS], i);
    return index;
}

static void unpack_block(const Index *index, size_t block)
{
    Cell cells[BLOCK_ROWS];
    RowId first = (RowId)(block << BLOCK_SHIFT);
    size_t count = table_read_block(index->packed_rows, index_part_column_value, first, cells);
    lock_acquire(index->lock);
    if (index->ready_count[block] == 0) {
        for (size_t i = 0; i < count; i++)
            index->rows[first + i] = (RowId)cells[i];
        index->ready_count[block] = 1;
    }
    lock_release(index->lock);
}

static void unpack_blocks(const Index *index, size_t first, size_t count)
{
    if (index->ready_count[first] >= count)
        return;
    for (size_t block = first; block < first + count; block++)
        if (index->ready_count[block] == 0)
            unpack_block(index, block);
    index->ready_count[first] = (unsigned)count;
}

static RowSpan rows_between(const Index *index, size_t first, size_t end)
{
    if (index->packed_rows && first < end)
        unpack_blocks(index, first >> BLOCK_SHIFT,
                      ((end - 1) >> BLOCK_SHIFT) - (first >> BLOCK_SHIFT) + 1);
    return (RowSpan){index->rows + first, end - first};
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
        RowId row = rows_between(index, middle, middle + 1).rows[0];
        if (table_get(index->table, index->column, row) < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t upper_bound(const Index *index, Cell cell)
{
    return cell == INT64_MAX ? index->len : index_lower_bound(index, cell + 1);
}

RowSpan index_find(const Index *index, Cell cell)
{
    return rows_between(index, index_lower_bound(index, cell), upper_bound(index, cell));
}

RowId index_find_last(const Index *index, Cell cell)
{
    size_t end = upper_bound(index, cell);
    return index_lower_bound(index, cell) < end ? rows_between(index, end - 1, end).rows[0]
                                                : NO_ROW;
}
