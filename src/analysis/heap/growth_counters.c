#include "analysis/heap/growth_counters.h"

#include <math.h>

#include "base/parallel_ranges.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

/* Counters change at irregular times, so each is read at even steps before it is fitted. */
enum { MAX_STEPS = 60, MIN_SPAN_NS = 1000000000 };
enum { NOISE_BYTES = 512 * 1024 };
#define NOISE_SHARE 0.01
#define MAX_BYTES 1e18

enum { GAUGE_SWAP = POOL_KIND_COUNT, GAUGE_COUNT };

static const struct {
    const char *track, *pool;
    double bytes_per_unit;
} gauges[GAUGE_COUNT] = {
    [POOL_ANONYMOUS] = {"mem.rss.anon", "anonymous RSS and swap", 1},
    [POOL_FILE] = {"mem.rss.file", "file RSS", 1},
    [POOL_SHARED] = {"mem.rss.shmem", "shared RSS", 1},
    [POOL_RSS] = {"mem.rss", "RSS", 1},
    [POOL_JAVA_USED] = {"Heap size (KB)", "Java heap in use", 1024},
    [POOL_GPU] = {"GPU Memory", "GPU memory", 1},
    [GAUGE_SWAP] = {"mem.swap", NULL, 1},
};

typedef VEC(RowId) Readings; /* Rows of `counter`. */

struct MemoryCounters {
    const Model *model;
    Readings *readings; /* GAUGE_COUNT for each process. NULL if there are none at all. */
};

static const Readings *readings_of(const MemoryCounters *counters, Upid upid, size_t gauge)
{
    return &counters->readings[(size_t)upid * GAUGE_COUNT + gauge];
}

/* For each track, where its values go. Of a process's tracks of one name, the first counts. */
static Readings **route_tracks(Arena *arena, MemoryCounters *counters, const bool *in_app)
{
    const Model *model = counters->model;
    Readings **routes = ARENA_ARRAY(arena, Readings *, track_row_count(model));
    for (size_t gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        StrId name = gauges[gauge].track ? model_find(model, gauges[gauge].track) : NO_STR;
        bool *taken = ARENA_ARRAY(arena, bool, process_row_count(model));
        for (RowId track = 0; name.index && track < track_row_count(model); track++) {
            Upid upid = track_upid(model, track);
            if (!str_same(track_name(model, track), name) || upid == NO_ROW || taken[upid] ||
                !track_is_counter(model, track) || (in_app && !in_app[upid]))
                continue;
            if (!counters->readings)
                counters->readings =
                    ARENA_ARRAY(arena, Readings, (size_t)process_row_count(model) * GAUGE_COUNT);
            routes[track] = &counters->readings[(size_t)upid * GAUGE_COUNT + gauge];
            taken[upid] = true;
        }
    }
    return routes;
}

MemoryCounters *growth_counters_read(Arena *arena, const Model *model, const bool *in_app)
{
    MemoryCounters *counters = ARENA_NEW(arena, MemoryCounters);
    counters->model = model;
    Readings **routes = route_tracks(arena, counters, in_app);
    Cell tracks[BLOCK_ROWS];
    for (RowId first = 0; counters->readings && first < counter_row_count(model);
         first += BLOCK_ROWS) {
        size_t count =
            table_read_block(counter_table(model), counter_column_track_id, first, tracks);
        for (RowId i = 0; i < count; i++)
            if (tracks[i] != CELL_NULL && routes[tracks[i]])
                VEC_PUSH(arena, routes[tracks[i]], first + i);
    }
    return counters;
}

/* The last value at or before `ts`, or else the first. */
static int64_t gauge_at(const MemoryCounters *counters, Upid upid, size_t gauge, int64_t ts)
{
    const Readings *readings = readings_of(counters, upid, gauge);
    if (readings->len == 0)
        return 0;
    size_t low = 0;
    for (size_t high = readings->len; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (counter_ts(counters->model, readings->items[middle]) <= ts)
            low = middle;
        else
            high = middle;
    }
    double bytes =
        counter_value(counters->model, readings->items[low]) * gauges[gauge].bytes_per_unit;
    return bytes > 0 ? (int64_t)fmin(bytes, MAX_BYTES) : 0;
}

static int64_t pool_at(const MemoryCounters *counters, Upid upid, PoolKind kind, int64_t ts)
{
    int64_t swap = kind == POOL_ANONYMOUS ? gauge_at(counters, upid, GAUGE_SWAP, ts) : 0;
    return gauge_at(counters, upid, kind, ts) + swap;
}

int64_t growth_counters_rss(const MemoryCounters *counters, Upid upid, int64_t ts)
{
    if (!counters->readings)
        return CELL_NULL;
    PoolKind kind = readings_of(counters, upid, POOL_ANONYMOUS)->len ? POOL_ANONYMOUS : POOL_RSS;
    return readings_of(counters, upid, kind)->len ? pool_at(counters, upid, kind, ts) : CELL_NULL;
}

static int64_t span_of(const Model *model, const Readings *readings)
{
    return readings->len < 2 ? 0
                             : wrapping_sub(counter_ts(model, VEC_LAST(readings)),
                                            counter_ts(model, readings->items[0]));
}

static GrowthFit fit_pool(const MemoryCounters *counters, Upid upid, PoolKind kind)
{
    const Readings *readings = readings_of(counters, upid, kind);
    int64_t start = counter_ts(counters->model, readings->items[0]);
    int64_t span = span_of(counters->model, readings);
    int64_t times[MAX_STEPS + 1], bytes[MAX_STEPS + 1];
    int64_t steps = (int64_t)MIN_OF(readings->len - 1, (size_t)MAX_STEPS);
    /* Half a step late, so that a poll which came late is not taken for a pause. */
    for (int64_t i = 0; i <= steps; i++) {
        times[i] = wrapping_add(start, i == steps ? span : span / steps * i);
        bytes[i] = pool_at(counters, upid, kind,
                           wrapping_add(times[i], i > 0 && i < steps ? span / steps / 2 : 0));
    }
    GrowthSeries series = {times, bytes, (size_t)steps + 1,
                           fmax(NOISE_BYTES, NOISE_SHARE * (double)bytes[0])};
    return growth_fit(&series);
}

typedef struct {
    const MemoryCounters *counters;
    Growth *growth;
    size_t first_pool;
} Fitting;

static void fit_pools(const void *context, size_t first, size_t end)
{
    const Fitting *fitting = context;
    GrowthPool *pools = fitting->growth->pools.items + fitting->first_pool;
    for (size_t i = first; i < end; i++)
        pools[i].fit = fit_pool(fitting->counters, pools[i].upid, pools[i].kind);
}

static void add_pool(Arena *arena, const MemoryCounters *counters, Upid upid, PoolKind kind,
                     Growth *growth)
{
    const Readings *readings = readings_of(counters, upid, kind);
    if (span_of(counters->model, readings) >= MIN_SPAN_NS)
        VEC_PUSH(arena, &growth->pools,
                 (GrowthPool){kind, upid, gauges[kind].pool, readings->len,
                              .first_rss_bytes = CELL_NULL, .last_rss_bytes = CELL_NULL});
}

void growth_counters_add_pools(Arena *arena, const MemoryCounters *counters, Growth *growth)
{
    enum { POOLS_WORTH_A_THREAD = 128 };
    Fitting fitting = {counters, growth, growth->pools.len};
    for (Upid upid = 0; counters->readings && upid < process_row_count(counters->model); upid++)
        for (PoolKind kind = POOL_ANONYMOUS; kind < POOL_KIND_COUNT; kind++)
            if (kind != POOL_RSS || readings_of(counters, upid, POOL_ANONYMOUS)->len == 0)
                add_pool(arena, counters, upid, kind, growth);
    parallel_ranges(growth->pools.len - fitting.first_pool, POOLS_WORTH_A_THREAD, fit_pools,
                    &fitting);
}
