#include "model/derived.h"

#include <assert.h>

#include "base/clock.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/lock.h"
#include "model/derived_cache.h"
#include "store/cache.h"

#define CANCEL_CHECK_INTERVAL (20 * NS_PER_MS)

/* The timeline has a result for each track, and so may have tens of thousands. */
enum { BUCKETS = 2048 };

/* While it is being built, an entry lives on its builder's stack. Once published, in `arena`. */
typedef struct Entry {
    const Derivation *derivation;
    Bytes key;
    Arena *arena;
    Derived result;
    uint64_t cache_key; /* Zero if the cache cannot keep it. */
    bool is_from_cache;
    struct Entry *next;
    const struct Entry *older; /* Published before it, and so freed after it. */
} Entry;

typedef _Atomic(const Entry *) Bucket;

struct DerivedStore {
    Lock *lock; /* Never held while building or allocating. */
    Entry *building;
    const Entry *newest;
    uint64_t entry_key, cache_seed; /* Zero without the cache. */
    Bucket published[BUCKETS];      /* Newest first. Read without the lock. */
};

typedef struct {
    const Table *table;
    size_t column;
} IndexKey;

static IndexKey index_key_of(Bytes key)
{
    IndexKey index;
    memcpy(&index, key.ptr, sizeof index);
    return index;
}

static bool build_index(DerivedBuild *build, Error *err)
{
    (void)err;
    IndexKey key = index_key_of(build->key);
    build->result.value = index_build(build->arena, key.table, key.column);
    return true;
}

static void save_index(const void *index, Table *const *tables, StrPool *strings)
{
    (void)strings;
    index_to_tables(index, tables);
}

static void restore_index(DerivedBuild *build)
{
    IndexKey key = index_key_of(build->key);
    build->result.value =
        index_from_tables(build->arena, key.table, key.column, build->result.tables);
}

static const Derivation index_derivation = {
    .build = build_index,
    .specs = {&index_part_spec, &index_part_spec, &index_part_spec},
    .cached = {.name = "index", .to_tables = save_index, .from_tables = restore_index}};

/* The derivation that this thread is in the middle of, or NULL. */
static _Thread_local const Derivation *innermost;

static void free_results(void *context)
{
    struct DerivedStore *store = context;
    assert(!store->building);
    for (const Entry *entry = store->newest, *older; entry; entry = older) {
        older = entry->older;
        arena_free(entry->arena);
    }
}

struct DerivedStore *derived_store_new(Arena *arena)
{
    struct DerivedStore *store = ARENA_NEW(arena, struct DerivedStore);
    store->lock = lock_new(arena);
    arena_on_free(arena, free_results, store);
    return store;
}

#ifdef SONDE_SANITIZED
static bool may_need(const Derivation *derivation, const Derivation *wanted)
{
    if (!derivation || wanted == &index_derivation)
        return true;
    for (size_t i = 0; i < DERIVED_MAX_NEEDS && derivation->needs[i]; i++)
        if (derivation->needs[i] == wanted || may_need(derivation->needs[i], wanted))
            return true;
    return false;
}
#endif

static const Entry *find(const Entry *entry, const DerivedRequest *request)
{
    while (entry &&
           !(entry->derivation == request->derivation && bytes_equal(entry->key, request->key)))
        entry = entry->next;
    return entry;
}

/* What stands for a table in every process, or zero if nothing does. */
static uint64_t table_identity(const Model *model, const Table *table)
{
    for (size_t i = 0; i < model->store.table_count; i++)
        if (table == &model->store.tables[i])
            return i + 1;
    lock_acquire(model->derived->lock);
    const Entry *entry = model->derived->newest;
    lock_release(model->derived->lock);
    for (; entry; entry = entry->older)
        for (size_t i = 0; entry->cache_key && i < DERIVED_MAX_TABLES; i++)
            if (table == entry->result.tables[i])
                return hash_combine(entry->cache_key, i);
    return 0;
}

static uint64_t cache_key_of(const Model *model, const DerivedRequest *request)
{
    const char *name = request->derivation->cached.name;
    if (!name || !model->derived->cache_seed)
        return 0;
    uint64_t seed = hash_combine(model->derived->cache_seed, hash_bytes(bytes_of(name)));
    if (request->derivation != &index_derivation)
        return hash_combine(seed, hash_bytes(request->key)) | 1;
    IndexKey key = index_key_of(request->key);
    uint64_t table = key.table->row_count > BLOCK_ROWS ? table_identity(model, key.table) : 0;
    return table ? hash_combine(hash_combine(seed, table), key.column) | 1 : 0;
}

typedef struct {
    const Derivation *derivation;
    DerivedBuild build;
} Building;

static bool run_build(void *context, Error *err)
{
    const Derivation *derivation = ((Building *)context)->derivation;
    DerivedBuild *build = &((Building *)context)->build;
    build->scratch = arena_new(build->arena);
    for (size_t i = 0; i < DERIVED_MAX_TABLES && derivation->specs[i]; i++)
        build->result.tables[i] = table_new(build->arena, derivation->specs[i]);
    if (!derivation->build(build, err))
        return false;

    arena_free(build->scratch);
    for (size_t i = 0; i < DERIVED_MAX_TABLES && derivation->specs[i]; i++)
        table_seal(build->result.tables[i]);
    return true;
}

static bool build_result(const Model *model, const DerivedRequest *request, Arena *arena,
                         Derived *result, Error *err)
{
    Building building = {.derivation = request->derivation,
                         .build = {.model = model,
                                   .arena = arena,
                                   .key = request->key,
                                   .context = request->context,
                                   .monitor = request->monitor,
                                   .result.strings = model->store.strings}};
    const Derivation *outer = innermost;
    innermost = request->derivation;
    bool ok = guard_run(run_build, &building, err);
    innermost = outer;
    *result = building.build.result;
    return ok;
}

static DerivedCacheEntry in_cache(const Model *model, const Entry *entry)
{
    return (DerivedCacheEntry){.model = model,
                               .request = {.derivation = entry->derivation, .key = entry->key},
                               .cache_key = entry->cache_key,
                               .build = build_result};
}

typedef struct {
    const Model *model;
    DerivedRequest request;
    Arena *arena;
    Entry *finished;
} Attempt;

static bool load_or_build(void *context, Error *err)
{
    Attempt *attempt = context;
    const Model *model = attempt->model;
    DerivedRequest *request = &attempt->request;
    assert(!request->derivation->cached.name || !request->context);
    request->key = arena_copy(attempt->arena, request->key);
    Entry *entry = attempt->finished = ARENA_NEW(attempt->arena, Entry);
    *entry = (Entry){.derivation = request->derivation,
                     .key = request->key,
                     .arena = attempt->arena,
                     .cache_key = cache_key_of(model, request)};
    entry->is_from_cache = entry->cache_key &&
                           derived_cache_load(entry->arena, in_cache(model, entry), &entry->result);
    return entry->is_from_cache || build_result(model, request, entry->arena, &entry->result, err);
}

/* NULL on failure, which leaves nothing behind. */
static Entry *build_entry(const Model *model, const DerivedRequest *request, Error *err)
{
    Attempt attempt = {.model = model, .request = *request, .arena = arena_new(NULL)};
    if (!attempt.arena) {
        error_set(err, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    const Derivation *outer = innermost;
    innermost = request->derivation;
    bool ok = guard_run(load_or_build, &attempt, err);
    innermost = outer;
    if (!ok)
        arena_free(attempt.arena);
    return ok ? attempt.finished : NULL;
}

static void end_claim(struct DerivedStore *store, Bucket *bucket, const Entry *claim,
                      Entry *finished)
{
    lock_acquire(store->lock);
    Entry **link = &store->building;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    if (finished) {
        finished->older = store->newest;
        store->newest = finished;
        finished->next = (Entry *)*bucket;
        *bucket = finished;
    }
    lock_wake_all(store->lock);
    lock_release(store->lock);
}

const Derived *derived_get(const Model *model, DerivedRequest request, Error *err)
{
#ifdef SONDE_SANITIZED
    assert(may_need(innermost, request.derivation));
#endif
    struct DerivedStore *store = model->derived;
    uint64_t hash =
        hash_combine((uintptr_t)request.derivation, request.key.len ? hash_bytes(request.key) : 0);
    Bucket *bucket = &store->published[hash % BUCKETS];
    const Entry *known = find(*bucket, &request);
    if (known)
        return &known->result;

    lock_acquire(store->lock);
    bool goes_on;
    while ((goes_on = monitor_continue(request.monitor, err)) && find(store->building, &request))
        lock_wait(store->lock, CANCEL_CHECK_INTERVAL);
    known = find(*bucket, &request);
    if (known || !goes_on) {
        lock_release(store->lock);
        return goes_on ? &known->result : NULL;
    }
    Entry claim = {.derivation = request.derivation, .key = request.key, .next = store->building};
    store->building = &claim;
    lock_release(store->lock);

    Entry *finished = build_entry(model, &request, err);
    end_claim(store, bucket, &claim, finished);
    return finished ? &finished->result : NULL;
}

const Derived *derived_need(const Model *model, DerivedRequest request)
{
    assert(!request.monitor);
    Error err;
    const Derived *derived = derived_get(model, request, &err);
    if (!derived)
        guard_escape("%s", err.message);
    return derived;
}

const Index *derived_index(const Model *model, const Table *table, size_t column)
{
    IndexKey key = {.table = table, .column = column};
    DerivedRequest request = {.derivation = &index_derivation,
                              .key = {(const uint8_t *)&key, sizeof key}};
    return derived_need(model, request)->value;
}

/* The model may have been given names since it was cached, which results can depend on. */
void derived_use_cache(Model *model, uint64_t entry_key, const char *version)
{
    uint64_t seed = hash_combine(entry_key, hash_bytes(bytes_of(version)));
    model->derived->entry_key = entry_key;
    model->derived->cache_seed = hash_combine(seed, store_hash_changes(&model->store)) | 1;
}

typedef struct {
    const Model *model;
    Arena *arena;
} Saving;

static bool save_results(void *context, Error *err)
{
    (void)err;
    const Saving *saving = context;
    const struct DerivedStore *store = saving->model->derived;
    for (const Entry *entry = store->newest; entry; entry = entry->older)
        if (entry->cache_key && !entry->is_from_cache)
            derived_cache_save(saving->arena, in_cache(saving->model, entry), &entry->result);
    cache_trim(saving->arena, store->entry_key);
    return true;
}

void derived_save_to_cache(const Model *model)
{
    Error ignored;
    Saving saving = {.model = model, .arena = model->derived->cache_seed ? arena_new(NULL) : NULL};
    if (saving.arena)
        guard_run(save_results, &saving, &ignored);
    arena_free(saving.arena);
}
