#include "store/store.h"

#include "base/hash.h"

Store store_new(Arena *arena, const TableSpec *const *specs, size_t spec_count)
{
    Store store = {.strings = strpool_new(arena),
                   .blobs = strpool_new(arena),
                   .tables = ARENA_ARRAY(arena, Table, spec_count),
                   .table_count = spec_count};
    for (size_t i = 0; i < spec_count; i++) {
        store.tables[i] = *table_new(arena, specs[i]);
        store.tables[i].pool = store.tables[0].pool;
    }
    return store;
}

void store_seal(Store *store)
{
    for (size_t i = 0; i < store->table_count; i++)
        table_seal(&store->tables[i]);
}

void store_note_saved(Store *store)
{
    store->saved_strings = strpool_id_limit(store->strings);
    store->saved_blobs = strpool_id_limit(store->blobs);
    for (size_t i = 0; i < store->table_count; i++)
        store->tables[i].is_as_saved = true;
}

static uint64_t hash_texts(const StrPool *pool, size_t first)
{
    uint64_t hash = 0;
    for (size_t id = first; id < strpool_id_limit(pool); id++)
        hash = hash_combine(hash, hash_bytes(strpool_get(pool, (StrId){(uint32_t)id})));
    return hash;
}

static uint64_t hash_table(const Table *table)
{
    uint64_t hash = table->row_count;
    Cell cells[BLOCK_ROWS];
    size_t count;
    for (size_t c = 0; c < table->spec->column_count; c++)
        for (RowId row = 0; (count = table_read_block(table, c, row, cells)); row += count)
            hash = hash_combine(hash,
                                hash_bytes((Bytes){(const uint8_t *)cells, count * sizeof(Cell)}));
    return hash;
}

uint64_t store_hash_changes(const Store *store)
{
    uint64_t hash = hash_combine(hash_texts(store->strings, store->saved_strings),
                                 hash_texts(store->blobs, store->saved_blobs));
    for (size_t i = 0; i < store->table_count; i++)
        if (!store->tables[i].is_as_saved)
            hash = hash_combine(hash_combine(hash, i), hash_table(&store->tables[i]));
    return hash;
}
