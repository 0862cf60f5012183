#include "model/derived_cache.h"

#include "store/cache.h"

static Store empty_store(Arena *arena, const DerivedCacheEntry *entry)
{
    const Derivation *derivation = entry->request.derivation;
    size_t count = 0;
    while (count < DERIVED_MAX_TABLES && derivation->specs[count])
        count++;
    Store store = store_new(arena, derivation->specs, count);
    store.base = &entry->model->store;
    return store;
}

static const Store *as_store(Arena *arena, const DerivedCacheEntry *entry, const Derived *result)
{
    const Derivation *derivation = entry->request.derivation;
    Store *store = ARENA_NEW(arena, Store);
    *store = empty_store(arena, entry);
    if (derivation->cached.to_tables) {
        Table *tables[DERIVED_MAX_TABLES];
        for (size_t i = 0; i < store->table_count; i++)
            tables[i] = &store->tables[i];
        derivation->cached.to_tables(result->value, tables, store->strings);
        store_seal(store);
        return store;
    }
    for (size_t i = 0; i < store->table_count; i++)
        store->tables[i] = *result->tables[i];
    if (result->strings != entry->model->store.strings)
        store->strings = (StrPool *)result->strings;
    return store;
}

static const Store *remake(void *context, Arena *arena, Error *err)
{
    const DerivedCacheEntry *entry = context;
    Derived result;
    if (!entry->build(entry->model, &entry->request, arena, &result, err))
        return NULL;
    const Store *store = as_store(arena, entry, &result);
    cache_save(arena, entry->cache_key, store);
    return store;
}

bool derived_cache_load(Arena *arena, DerivedCacheEntry entry, Derived *result)
{
    Arena *own = arena_new(arena);
    DerivedCacheEntry *kept = ARENA_NEW(own, DerivedCacheEntry);
    *kept = entry;
    Store store = empty_store(own, kept);
    if (!cache_load(own, entry.cache_key, &store, (StoreRepair){remake, kept})) {
        arena_free(own);
        return false;
    }
    bool has_own_strings = strpool_id_limit(store.strings) > 1;
    DerivedBuild build = {.model = entry.model,
                          .arena = own,
                          .key = entry.request.key,
                          .result.strings =
                              has_own_strings ? store.strings : entry.model->store.strings};
    for (size_t i = 0; i < store.table_count; i++)
        build.result.tables[i] = &store.tables[i];
    if (entry.request.derivation->cached.from_tables)
        entry.request.derivation->cached.from_tables(&build);
    *result = build.result;
    return true;
}

void derived_cache_save(Arena *arena, DerivedCacheEntry entry, const Derived *result)
{
    Arena *scratch = arena_new(arena);
    cache_save(scratch, entry.cache_key, as_store(scratch, &entry, result));
    arena_free(scratch);
}
