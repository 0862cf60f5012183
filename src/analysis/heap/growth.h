/* Which memory grows, how fast, in what shape, and because of which stacks or classes.
 * The summary, `explain`, `diff` and trends all start here. Texts last as long as both the
 * arena and the model. */
#pragma once

#include "analysis/heap/growth_fit.h"
#include "model/model.h"

typedef enum {
    POOL_NATIVE_HEAP, /* Requested and not freed, from a sampled heap. */
    POOL_JAVA_HEAP,   /* Reachable objects and their native memory, from heap graphs. */
    POOL_ANONYMOUS,   /* Anonymous RSS and swap. This and the rest are from counters. */
    POOL_FILE,
    POOL_SHARED,
    POOL_RSS,       /* Where the recording does not split it. */
    POOL_JAVA_USED, /* As the runtime counts its heap, garbage included. */
    POOL_GPU,
    POOL_KIND_COUNT,
} PoolKind;

/* A call stack of a native heap, or a class of a Java heap. */
typedef struct {
    /* The class; or the app's innermost function, or else the allocator's caller. */
    Bytes name;
    Bytes callers; /* The next few functions outwards: "load < main". NULL for a class. */
    Bytes stack;   /* All of it, outermost first: "main;load;parse;malloc". NULL for a class. */
    GrowthFit fit;
    int64_t allocated_bytes; /* Freed or not. Zero for a class. */
    int64_t sampling_error;  /* Half the 95% interval of fit.last_bytes. */
} GrowthCulprit;

typedef VEC(GrowthCulprit) GrowthCulprits;

typedef struct {
    PoolKind kind;
    Upid upid;
    const char *name; /* "libc.malloc", "Java heap", "anonymous RSS and swap" and so on. */
    size_t measurements;
    GrowthFit fit;

    /* The rest is for heaps. */
    int64_t final_bytes, sampling_error; /* At the last dump. */
    int64_t allocated_bytes;
    int64_t broken_bytes; /* Of those, the ones whose stack could not be unwound to its end. */
    /* It grew, and then the last dump found most of it freed, as when a program exits. `fit` and
     * `growing` then stop at the dump before. */
    bool was_freed_at_end;
    bool reports_frees; /* Android's Java allocations do not, so their sum is no size. */
    bool from_startup;  /* If not, earlier allocations are invisible. */
    /* The process's anonymous RSS and swap, or else its RSS, at the first and last dump.
     * CELL_NULL without memory counters. */
    int64_t first_rss_bytes, last_rss_bytes;
    GrowthCulprits growing;  /* By bytes a minute. */
    GrowthCulprits churning; /* By bytes allocated. */
    GrowthCulprits largest;  /* By bytes at the last dump. */
} GrowthPool;

typedef struct {
    /* Those that grow come first, fastest first, except that a heap precedes the counters that
     * merely contain it. A heap is here even if it was dumped only once. */
    VEC(GrowthPool) pools;
} Growth;

/* `in_app` is as analysis/facts/app.h gives it, or NULL. Each ranking has at most `most` entries.
 */
Growth growth_measure(Arena *arena, const Model *model, const bool *in_app, size_t most);

/* "libc.malloc of com.example.app (1234) climbs steadily by 58.1 MiB a minute, ..." */
const char *growth_describe(Arena *arena, const Model *model, const GrowthPool *pool);
/* A sentence on a wide gap between a native heap and RSS, or NULL. */
const char *growth_describe_rss(Arena *arena, const GrowthPool *pool);
