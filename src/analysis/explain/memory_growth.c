/* Reports the app's pools of memory that keep growing. */
#include "analysis/explain/explainer.h"
#include "analysis/heap/growth.h"
#include "base/clock.h"
#include "codec/escape.h"

#define LEAST_RISE (1 << 20)
/* Over less time, counters mostly show a process warming up. */
#define LEAST_COUNTER_SPAN (5 * NS_PER_SECOND)

enum { MOST_CULPRITS = 3 };

static bool is_heap(const GrowthPool *pool)
{
    return pool->kind == POOL_NATIVE_HEAP || pool->kind == POOL_JAVA_HEAP;
}

static bool is_watched_long_enough(const GrowthPool *pool)
{
    int64_t span = wrapping_sub(pool->fit.end_ts, pool->fit.start_ts);
    return is_heap(pool) ? span > 0 : span >= LEAST_COUNTER_SPAN;
}

/* A step or a plateau is a cost that was paid once. File pages and garbage come and go. */
static bool is_worrying(const GrowthPool *pool)
{
    const GrowthFit *fit = &pool->fit;
    if (!growth_kind_grows(fit->kind) || fit->kind == GROWTH_STEP || fit->kind == GROWTH_PLATEAU ||
        wrapping_sub(fit->last_bytes, fit->first_bytes) < LEAST_RISE)
        return false;
    if (is_heap(pool))
        return pool->kind == POOL_JAVA_HEAP || pool->reports_frees;
    return pool->kind != POOL_FILE && fit->kind == GROWTH_STEADY && is_watched_long_enough(pool);
}

/* Freeing something large can hide a leak in the whole heap's size. But where one stack only takes
 * over from another, as in a cache, the heap does not rise between such frees. */
static const GrowthCulprit *find_hidden_leak(const GrowthPool *pool)
{
    if (pool->kind != POOL_NATIVE_HEAP || !pool->reports_frees || !pool->fit.mostly_rises)
        return NULL;
    for (size_t i = 0; i < pool->growing.len; i++) {
        const GrowthFit *fit = &pool->growing.items[i].fit;
        if (fit->kind == GROWTH_STEADY &&
            wrapping_sub(fit->last_bytes, fit->first_bytes) >= LEAST_RISE)
            return &pool->growing.items[i];
    }
    return NULL;
}

/* NULL if there is nothing to report. */
static const char *title_for(const Explainer *explainer, const GrowthPool *pool)
{
    Arena *arena = explainer->arena;
    if (is_worrying(pool))
        return arena_printf(arena, "Memory growth: %s",
                            growth_describe(arena, explainer->model, pool));
    const GrowthCulprit *leak = find_hidden_leak(pool);
    if (!leak)
        return NULL;
    return arena_printf(arena,
                        "Memory growth: What %.*s allocates climbs steadily from %s to %s, though "
                        "the %s heap as a whole does not.",
                        BYTES_ARG(leak->name),
                        units_format(UNIT_BYTES, (double)leak->fit.first_bytes).text,
                        units_format(UNIT_BYTES, (double)leak->fit.last_bytes).text, pool->name);
}

static const char *evidence_for(Arena *arena, const GrowthPool *pool)
{
    if (pool->kind == POOL_NATIVE_HEAP) {
        Out *heap = out_to_memory(arena);
        escape_sql_text(heap, bytes_of(pool->name));
        return arena_printf(
            arena,
            "SELECT ts, sum(sum(size)) OVER (ORDER BY ts) AS unreleased FROM "
            "heap_profile_allocation WHERE upid = %u AND heap_name = %s GROUP BY ts",
            pool->upid, out_cstring(heap));
    }
    if (pool->kind == POOL_JAVA_HEAP)
        return arena_printf(arena,
                            "SELECT graph_sample_ts, sum(self_size + native_size) AS bytes FROM "
                            "heap_graph_object WHERE upid = %u AND reachable GROUP BY 1",
                            pool->upid);
    return arena_printf(
        arena,
        "SELECT name, min(value), max(value) FROM counter JOIN process_counter_track t "
        "ON t.id = track_id WHERE upid = %u GROUP BY name",
        pool->upid);
}

static const GrowthPool *native_heap_of(const Growth *growth, Upid upid)
{
    for (size_t i = 0; i < growth->pools.len; i++) {
        const GrowthPool *pool = &growth->pools.items[i];
        if (pool->kind == POOL_NATIVE_HEAP && pool->reports_frees && pool->upid == upid)
            return pool;
    }
    return NULL;
}

static const char *advice_for_pool(const Growth *growth, const GrowthPool *pool)
{
    if (pool->kind == POOL_NATIVE_HEAP)
        return "Unreleased is not always leaked: check who should free these. `sonde flame` shows "
               "the stacks.";
    if (pool->kind == POOL_JAVA_HEAP)
        return "`sonde summary` shows what retains these objects.";
    const GrowthPool *heap = native_heap_of(growth, pool->upid);
    if (heap && heap->fit.kind == GROWTH_UNKNOWN)
        return "`sonde report` shows who held the heap at its one dump. Record with `sonde heap "
               "--every 5s` to see which stacks grow.";
    if (heap && !growth_kind_grows(heap->fit.kind))
        return "The recorded heap does not grow, so look outside it: at memory that is mapped "
               "directly, at another allocator, or at a Java heap.";
    if (heap)
        return "`sonde summary` shows how much of this the recorded heap accounts for.";
    return "Record with `sonde heap --every 5s`, or with --java, to see who holds it.";
}

static void add_notes(Arena *arena, const GrowthPool *pool, StringList *notes)
{
    for (size_t i = 0; i < pool->growing.len; i++) {
        const GrowthCulprit *culprit = &pool->growing.items[i];
        VEC_PUSH(arena, notes,
                 arena_printf(arena, "%s a minute: %.*s%s%.*s",
                              units_format(UNIT_BYTES, culprit->fit.bytes_per_minute).text,
                              BYTES_ARG(culprit->name), culprit->callers.len ? " < " : "",
                              BYTES_ARG(culprit->callers)));
    }
    const char *gap = growth_describe_rss(arena, pool);
    if (gap)
        VEC_PUSH(arena, notes, gap);
    if (pool->kind == POOL_NATIVE_HEAP && !pool->from_startup)
        VEC_PUSH(arena, notes, "What was allocated before the recording began is invisible.");
}

bool explainer_memory_growth(Explainer *explainer)
{
    Arena *arena = explainer->arena;
    Growth growth = growth_measure(arena, explainer->model, explainer->in_app, MOST_CULPRITS);
    IntMap reported = {0}; /* A process's counters only repeat what its heap has shown. */
    bool was_tested = false;
    for (size_t i = 0; i < growth.pools.len; i++) {
        const GrowthPool *pool = &growth.pools.items[i];
        was_tested |= is_watched_long_enough(pool);
        const char *title = title_for(explainer, pool);
        if (!title || (!is_heap(pool) && intmap_find(&reported, pool->upid)))
            continue;
        intmap_put(arena, &reported, pool->upid, 1);
        Finding finding = {
            .kind = FINDING_MEMORY_GROWTH,
            .cause = CAUSE_COUNT,
            .title = title,
            .span = {pool->fit.start_ts, pool->fit.end_ts},
            .utid = NO_ROW,
            .count = 1,
            .evidence = evidence_for(arena, pool),
            .next_step = advice_for_pool(&growth, pool),
        };
        add_notes(arena, pool, &finding.notes);
        VEC_PUSH(arena, &explainer->explanation->findings, finding);
    }
    return was_tested;
}
