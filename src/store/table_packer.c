/* A full tail first waits, while its blocks are still views of it. Once it is taken, another thread
 * reads it, so its blocks lose their data. If the writer touches one of those, it is fetched like a
 * block of a file: the writer packs that one column itself. */
#include "store/table_packer.h"

#include "store/block_packing.h"

struct FullTail {
    Cell *cells;
    size_t index, column_count;
    Block *packed;      /* By column. */
    BlockPool recycled; /* On its way to the pool that packs this. */
    bool is_packed;
    FullTail *next; /* In the list of waiting ones, which is then taken, or of free ones. */
};

struct TablePacker {
    BlockSource source; /* First, so that a source is its packer. */
    Arena *arena;
    Table *table;
    FullTail *open, *waiting, *free;
    VEC(FullTail *) taken;
};

static Cell *column_of(const FullTail *tail, size_t column)
{
    return tail->cells + column * TABLE_TAIL_STRIDE;
}

static const uint8_t *pack_early(const BlockSource *source, size_t column, size_t index)
{
    const TablePacker *packer = (const TablePacker *)source;
    FullTail *const *tail = packer->taken.items;
    while ((*tail)->index != index)
        tail++;
    Block *block = &packer->table->columns[column][index];
    *block = block_pack(packer->table->pool, column_of(*tail, column), BLOCK_ROWS);
    return block->data;
}

static FullTail *empty_tail(TablePacker *packer)
{
    FullTail *tail = packer->free;
    if (tail) {
        packer->free = tail->next;
        return tail;
    }
    size_t count = packer->table->spec->column_count;
    tail = ARENA_NEW(packer->arena, FullTail);
    *tail = (FullTail){.cells = ARENA_ARRAY(packer->arena, Cell, count * TABLE_TAIL_STRIDE),
                       .column_count = count,
                       .packed = ARENA_ARRAY(packer->arena, Block, count)};
    return tail;
}

TablePacker *table_packer_new(Arena *arena, Table *table)
{
    TablePacker *packer = ARENA_NEW(arena, TablePacker);
    *packer = (TablePacker){.source.fetch = pack_early, .arena = arena, .table = table};
    table_seal(table);
    packer->open = empty_tail(packer);
    table->tail = packer->open->cells;
    table->packer = packer;
    return packer;
}

Cell *table_packer_swap_tail(TablePacker *packer)
{
    FullTail *full = packer->open;
    packer->open = empty_tail(packer);
    full->index = (packer->table->row_count >> BLOCK_SHIFT) - 1;
    full->is_packed = false;
    full->next = packer->waiting;
    packer->waiting = full;
    return packer->open->cells;
}

static void put_in_place(TablePacker *packer, const FullTail *tail)
{
    for (size_t column = 0; column < tail->column_count; column++) {
        Block *block = &packer->table->columns[column][tail->index];
        if (block->data)
            block_recycle(packer->table->pool, &tail->packed[column]);
        else
            *block = tail->packed[column];
    }
}

FullTail *table_packer_take(TablePacker *packer)
{
    size_t kept = 0;
    for (size_t i = 0; i < packer->taken.len; i++) {
        FullTail *tail = packer->taken.items[i];
        if (__atomic_load_n(&tail->is_packed, __ATOMIC_ACQUIRE)) {
            put_in_place(packer, tail);
            tail->next = packer->free;
            packer->free = tail;
        } else {
            packer->taken.items[kept++] = tail;
        }
    }
    packer->taken.len = kept;

    FullTail *list = packer->waiting;
    packer->waiting = NULL;
    for (FullTail *tail = list; tail; tail = tail->next) {
        VEC_PUSH(packer->arena, &packer->taken, tail);
        block_pool_move(packer->table->pool, &tail->recycled);
        for (size_t column = 0; column < tail->column_count; column++) {
            Block *block = &packer->table->columns[column][tail->index];
            block->data = NULL;
            block_borrow(block, BLOCK_IN_BASE, &packer->source, column, tail->index);
        }
    }
    return list;
}

void table_packer_pack(FullTail *list, BlockPool *pool)
{
    for (FullTail *tail; (tail = list);) {
        list = tail->next;
        block_pool_move(&tail->recycled, pool);
        for (size_t column = 0; column < tail->column_count; column++)
            tail->packed[column] = block_pack(pool, column_of(tail, column), BLOCK_ROWS);
        __atomic_store_n(&tail->is_packed, true, __ATOMIC_RELEASE);
    }
}

void table_packer_finish(TablePacker *packer)
{
    Table *table = packer->table;
    table_packer_pack(table_packer_take(packer), table->pool);
    table_packer_take(packer);
    table_seal(table);
    table->packer = NULL;
}
