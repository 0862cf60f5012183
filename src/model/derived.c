#include "model/derived.h"

#include <assert.h>

#include "base/clock.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/lock.h"

#define CANCEL_CHECK_INTERVAL (20 * NS_PER_MS)

/* The timeline has a result for each track, and so may have tens of thousands. */
enum { BUCKETS = 2048 };

/* While it is being built, an entry lives on its builder's stack. Once published, in `arena`. */
typedef struct Entry {
    const Derivation *derivation;
    Bytes key;
    Arena *arena;
    Derived result;
    struct Entry *next;
    const struct Entry *older; /* Published before it, and so freed after it. */
} Entry;

typedef _Atomic(const Entry *) Bucket;

struct DerivedStore {
    Lock *lock; /* Never held while building or allocating. */
    Entry *building;
    const Entry *newest;
    Bucket published[BUCKETS]; /* Newest first. Read without the lock. */
};

static bool build_index(DerivedBuild *build, Error *err);

static const Derivation index_derivation = {.build = build_index};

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

typedef struct {
    const Model *model;
    const DerivedRequest *request;
    Arena *arena;
    Entry *finished;
} Attempt;

static bool run_build(void *context, Error *err)
{
    Attempt *attempt = context;
    const DerivedRequest *request = attempt->request;
    const Derivation *derivation = request->derivation;
    DerivedBuild build = {.model = attempt->model,
                          .arena = attempt->arena,
                          .scratch = arena_new(attempt->arena),
                          .key = arena_copy(attempt->arena, request->key),
                          .context = request->context,
                          .monitor = request->monitor,
                          .result.strings = attempt->model->store.strings};
    for (size_t i = 0; i < DERIVED_MAX_TABLES && derivation->specs[i]; i++)
        build.result.tables[i] = table_new(build.arena, derivation->specs[i]);
    if (!derivation->build(&build, err))
        return false;

    arena_free(build.scratch);
    for (size_t i = 0; i < DERIVED_MAX_TABLES && derivation->specs[i]; i++)
        table_seal(build.result.tables[i]);
    attempt->finished = ARENA_NEW(build.arena, Entry);
    *attempt->finished = (Entry){
        .derivation = derivation, .key = build.key, .arena = build.arena, .result = build.result};
    return true;
}

/* NULL on failure, which leaves nothing behind. */
static Entry *build_entry(const Model *model, const DerivedRequest *request, Error *err)
{
    Attempt attempt = {.model = model, .request = request, .arena = arena_new(NULL)};
    if (!attempt.arena) {
        error_set(err, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    const Derivation *outer = innermost;
    innermost = request->derivation;
    bool ok = guard_run(run_build, &attempt, err);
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

typedef struct {
    const Table *table;
    size_t column;
} IndexKey;

static bool build_index(DerivedBuild *build, Error *err)
{
    (void)err;
    const IndexKey *key = build->context;
    build->result.value = index_build(build->arena, key->table, key->column);
    return true;
}

const Index *derived_index(const Model *model, const Table *table, size_t column)
{
    IndexKey key = {.table = table, .column = column};
    DerivedRequest request = {.derivation = &index_derivation,
                              .key = {(const uint8_t *)&key, sizeof key},
                              .context = &key};
    return derived_need(model, request)->value;
}
