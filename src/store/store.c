#include "store/store.h"

Store store_new(Arena *arena, const TableSpec *const *specs, size_t spec_count)
{
    Store store = {strpool_new(arena), strpool_new(arena), ARENA_ARRAY(arena, Table, spec_count),
                   spec_count};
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
