#include "store/table.h"

#include <assert.h>

#include "base/guard.h"
#include "base/lock.h"
#include "store/table_packer.h"

Table *table_new(Arena *arena, const TableSpec *spec)
{
    Table *table = ARENA_NEW(arena, Table);
    *table = (Table){.spec = spec,
                     .columns = ARENA_ARRAY(arena, Block *, spec->column_count),
                     .pool = ARENA_NEW(arena, BlockPool)};
    table->pool->arena = arena;
    return table;
}

/* The source of a fork's blocks that its base had not fetched yet. */
typedef struct {
    BlockSource source; /* First, so that a source is its Fork. */
    Block **columns;
    const Table *base;
    Lock *lock;
} Fork;

static const uint8_t *fetch_from_base(const BlockSource *source, size_t column, size_t index)
{
    const Fork *fork = (const Fork *)source;
    const uint8_t *data = block_data(&fork->base->columns[column][index]);
    lock_acquire(fork->lock);
    if (!fork->columns[column][index].data)
        block_publish(&fork->columns[column][index], data);
    lock_release(fork->lock);
    return data;
}

Table *table_fork(Arena *arena, const TableSpec *spec, const Table *base)
{
    assert(spec->column_count == base->spec->column_count);
    Table *table = table_new(arena, spec);
    Fork *fork = ARENA_NEW(arena, Fork);
    *fork = (Fork){.source.fetch = fetch_from_base,
                   .columns = table->columns,
                   .base = base,
                   .lock = lock_new(arena)};
    size_t count = table_block_count(base);
    table_reserve_blocks(table, count);
    for (size_t c = 0; c < spec->column_count; c++) {
        for (size_t b = 0; b < count; b++) {
            const Block *from = &base->columns[c][b];
            Block *block = &table->columns[c][b];
            *block = block_describe(block_peek(from), from->width, from->base, from->min, from->max,
                                    from->may_have_nulls);
            block_borrow(block, BLOCK_IN_BASE, &fork->source, c, b);
        }
    }
    table->row_count = base->row_count;
    table->base = base;
    return table;
}

void table_replace_block(Table *table, size_t column, RowId first, const Cell *cells)
{
    assert(table->tail_end == 0 && first % BLOCK_ROWS == 0 && first < table->row_count);
    table_note_change(table);
    table->columns[column][first >> BLOCK_SHIFT] =
        block_pack(table->pool, cells, MIN_OF(table->row_count - first, BLOCK_ROWS));
}

static size_t tail_size(const Table *table)
{
    return table->spec->column_count * TABLE_TAIL_STRIDE * sizeof(Cell);
}

static void pack_tail(Table *table)
{
    if (table->tail_end == 0)
        return;
    RowId first = table->tail_end - BLOCK_ROWS;
    for (size_t c = 0; c < table->spec->column_count; c++)
        table->columns[c][first >> BLOCK_SHIFT] =
            block_pack(table->pool, table->tail + c * TABLE_TAIL_STRIDE, table->row_count - first);
    table->tail_end = 0;
}

void table_reserve_blocks(Table *table, size_t count)
{
    if (count <= table->block_capacity)
        return;
    size_t capacity = MAX_OF(count, table->block_capacity * 2);
    for (size_t c = 0; c < table->spec->column_count; c++)
        table->columns[c] =
            arena_resize(table->pool->arena, table->columns[c],
                         table->block_capacity * sizeof(Block), capacity * sizeof(Block));
    table->block_capacity = capacity;
}

/* Makes room for the block that the next row falls into, and returns its index. */
static size_t reserve_next_block(Table *table)
{
    if (table->row_count > NO_ROW - BLOCK_ROWS)
        guard_escape("the table %s has passed the limit of four billion rows", table->spec->name);
    table_note_change(table);
    pack_tail(table);
    size_t index = table->row_count >> BLOCK_SHIFT;
    table_reserve_blocks(table, index + 1);
    return index;
}

void table_append_block(Table *table, const Cell *const *columns, size_t count)
{
    assert(table->row_count % BLOCK_ROWS == 0 && count <= BLOCK_ROWS);
    size_t index = reserve_next_block(table);
    const Cell null = CELL_NULL;
    for (size_t c = 0; c < table->spec->column_count; c++)
        table->columns[c][index] = columns[c] ? block_pack(table->pool, columns[c], count)
                                              : block_pack(table->pool, &null, 1);
    table->row_count += (RowId)count;
}

void table_append_packed(Table *table, const Block *columns, size_t count)
{
    assert(table->row_count % BLOCK_ROWS == 0 && count <= BLOCK_ROWS);
    size_t index = reserve_next_block(table);
    for (size_t c = 0; c < table->spec->column_count; c++)
        table->columns[c][index] = columns[c];
    table->row_count += (RowId)count;
}

void table_open_tail(Table *table)
{
    if (table->packer && table->tail_end != 0 && table->row_count == table->tail_end) {
        table->tail = table_packer_swap_tail(table->packer);
        table->tail_end = 0;
    }
    size_t last = reserve_next_block(table);
    size_t rows_in_last = table->row_count & (BLOCK_ROWS - 1);
    if (!table->tail)
        table->tail = arena_alloc(table->pool->arena, 1, tail_size(table));
    for (size_t c = 0; c < table->spec->column_count; c++) {
        Block *block = &table->columns[c][last];
        Cell *cells = table->tail + c * TABLE_TAIL_STRIDE;
        if (rows_in_last) {
            block_unpack(block, 0, rows_in_last, cells);
            block_recycle(table->pool, block);
        }
        *block = block_over(cells);
    }
    table->tail_end = (RowId)(last + 1) << BLOCK_SHIFT;
}

void table_seal(Table *table)
{
    pack_tail(table);
    if (!table->packer)
        arena_release(table->pool->arena, table->tail, tail_size(table));
    table->tail = NULL;
}

void table_read(const Table *table, size_t column, RowId first, size_t count, Cell *cells)
{
    for (size_t done = 0; done < count;) {
        size_t row = first + done, offset = row & (BLOCK_ROWS - 1);
        size_t part = MIN_OF(count - done, BLOCK_ROWS - offset);
        block_unpack(&table->columns[column][row >> BLOCK_SHIFT], offset, part, cells + done);
        done += part;
    }
}

size_t table_read_block(const Table *table, size_t column, RowId first, Cell cells[BLOCK_ROWS])
{
    size_t count = first < table->row_count ? MIN_OF(table->row_count - first, BLOCK_ROWS) : 0;
    table_read(table, column, first, count, cells);
    return count;
}

bool table_is_sorted(const Table *table, size_t column)
{
    Cell cells[BLOCK_ROWS], previous = CELL_NULL;
    size_t count;
    for (RowId first = 0; (count = table_read_block(table, column, first, cells)); first += count) {
        bool falls = false;
        for (size_t i = 0; i < count; previous = cells[i++])
            falls |= cells[i] < previous;
        if (falls)
            return false;
    }
    return true;
}

RowId table_lower_bound(const Table *table, size_t column, Cell cell)
{
    RowId low = 0, high = table->row_count;
    while (low < high) {
        RowId middle = low + (high - low) / 2;
        if (table_get(table, column, middle) < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void widen_range(const Table *table, size_t column, size_t index, CellRange *range)
{
    const Block *block = &table->columns[column][index];
    if (block->min >= range->min && block->max <= range->max)
        return;
    Cell cells[BLOCK_ROWS], min = range->min, max = range->max;
    size_t count = table_read_block(table, column, (RowId)(index << BLOCK_SHIFT), cells);
    for (size_t i = 0; i < count; i++) {
        min = cells[i] == CELL_NULL ? min : MIN_OF(min, cells[i]);
        max = MAX_OF(max, cells[i]);
    }
    *range = (CellRange){min, max};
}

CellRange table_range(const Table *table, size_t column)
{
    CellRange range = {INT64_MAX, CELL_NULL};
    size_t count = table_block_count(table), highest = 0, lowest = 0;
    if (count == 0)
        return range;
    /* Bounds may be loose, but the most promising blocks usually rule out all others. An open
     * tail promises everything. */
    const Block *blocks = table->columns[column];
    for (size_t i = 1; i + 1 < count; i++) {
        lowest = blocks[i].min < blocks[lowest].min ? i : lowest;
        highest = blocks[i].max > blocks[highest].max ? i : highest;
    }
    widen_range(table, column, lowest, &range);
    widen_range(table, column, highest, &range);
    for (size_t i = 0; i < count; i++)
        widen_range(table, column, i, &range);
    return range;
}
