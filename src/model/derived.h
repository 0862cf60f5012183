/* The layer above the model: tables, indexes and other values that are computed from it.
 *
 * A Derivation declares one of them. The first thread that asks for it builds it in an arena of
 * its own, while any others wait. A build that succeeds is published, and then never changes until
 * the model is freed. One that fails, is cancelled or runs out of memory is discarded whole, and
 * the next request starts again.
 *
 * The cache can keep a result for later processes, which then read it instead of building it. */
#pragma once

#include "model/model.h"
#include "store/index.h"

enum { DERIVED_MAX_TABLES = 8, DERIVED_MAX_NEEDS = 8 };

typedef struct {
    Table *tables[DERIVED_MAX_TABLES]; /* In the order of the Derivation's `specs`. */
    const StrPool *strings;            /* Where all their text is. */
    const void *value;                 /* Anything else, for C code. */
} Derived;

typedef struct {
    const Model *model;
    Arena *arena;   /* Kept with the result. */
    Arena *scratch; /* Freed when the build ends. */
    Bytes key;
    const void *context;
    Monitor *monitor;
    /* The tables start empty, and the strings as the model's. Either may be replaced. */
    Derived result;
} DerivedBuild;

/* Gives the result's tables a pool of their own, for text that the model lacks. */
static inline StrPool *derived_own_strings(DerivedBuild *build)
{
    StrPool *strings = strpool_new(build->arena);
    build->result.strings = strings;
    return strings;
}

/* How the cache keeps a derivation's results. Their build must depend on nothing but the model and
 * the key, which must hold no pointer, and they get no context. */
typedef struct {
    const char *name; /* Unique. NULL if they are not kept. */
    /* Puts `value` into empty tables of the derivation's `specs`. Without it, the result's own
     * tables are kept. */
    void (*to_tables)(const void *value, Table *const *tables, StrPool *strings);
    /* Sets the result's `value` from its tables, with no scratch arena. May be NULL. */
    void (*from_tables)(DerivedBuild *build);
} DerivedCaching;

typedef struct Derivation {
    bool (*build)(DerivedBuild *build, Error *err);
    /* What `build` may ask for, besides indexes and whatever these need in turn. There must be no
     * cycle. A sanitized build checks every request against this. */
    const struct Derivation *needs[DERIVED_MAX_NEEDS];
    const TableSpec *specs[DERIVED_MAX_TABLES];
    const char *module; /* For SQL: see analysis/derived.h. */
    DerivedCaching cached;
} Derivation;

typedef struct {
    const Derivation *derivation;
    Bytes key;           /* Each key has a result of its own, such as one for each app. */
    const void *context; /* Lent to the build. It must not change the result. */
    Monitor *monitor;    /* Cancels the build, or the wait for it. May be NULL. */
} DerivedRequest;

/* NULL on failure. */
const Derived *derived_get(const Model *model, DerivedRequest request, Error *err);
/* For a derivation that only exhaustion can stop. It fails as allocation does: see base/guard.h. */
const Derived *derived_need(const Model *model, DerivedRequest request);

/* The same for one that has no key. */
static inline const Derived *derived_of(const Model *model, const Derivation *derivation)
{
    return derived_need(model, (DerivedRequest){.derivation = derivation});
}

/* The index of a column of one of the model's tables, or of a derived one. */
const Index *derived_index(const Model *model, const Table *table, size_t column);

/* From now on, looks for results in the cache. `entry_key` is that of the model's own entry, and
 * `version` must change whenever any derivation's code does. */
void derived_use_cache(Model *model, uint64_t entry_key, const char *version);
/* Adds to the cache what was built. That takes about as long as building it did, so it is for
 * programs that keep a recording open, when they close it. No other thread may be using the model.
 */
void derived_save_to_cache(const Model *model);

/* For model_new. */
struct DerivedStore *derived_store_new(Arena *arena);
