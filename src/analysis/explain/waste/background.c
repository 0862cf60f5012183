/* Finds the app's own threads that keep running, or keep waking, while it has nothing to draw. */
#include <assert.h>
#include <math.h>

#include "analysis/explain/waste/waste.h"
#include "analysis/facts/stable_names.h"
#include "analysis/math/quantile.h"
#include "base/clock.h"
#include "model/schema_core.h"

#define DRAWING_LINGERS (100 * NS_PER_MS) /* Before and after each frame. */
#define LEAST_QUIET (NS_PER_SECOND / 2)
#define LEAST_BACKGROUND_TIME (250 * NS_PER_MS)
/* Shares of one core. */
#define PERIODIC_SHARE 0.01
#define QUIET_SHARE 0.05
#define DRAWING_SHARE 0.5
#define WORKING_SHARE 0.5
/* Intervals are regular if most are this near their median. */
#define REGULAR_WITHIN 0.25
#define REGULAR_SHARE 0.6

enum { FEWEST_WAKEUPS = 10, RESTLESS_A_SECOND = 20 };

/* Threads of one stable name, or the main thread. */
typedef struct {
    Bytes name;
    bool is_main;
    size_t thread_count;
    Stretches all,
        quiet; /* Their runs that no finding has counted, and those while nothing is drawn. */
    int64_t all_time, quiet_time;
    size_t wakeups;    /* By a timer or a device, while nothing is drawn. */
    Numbers intervals; /* Between those. */
} Pool;

typedef struct {
    const Waste *waste;
    Spans busy; /* A set: the time that is reported, or in which the app draws. */
    int64_t quiet_time;
    VEC(Pool) pools;
} Background;

static void add_drawing(Arena *arena, Spans *busy, TimeSpan span)
{
    span = (TimeSpan){wrapping_sub(span.start, DRAWING_LINGERS),
                      wrapping_add(span.end, DRAWING_LINGERS)};
    if (busy->len && span.start >= VEC_LAST(busy).start && span.start <= VEC_LAST(busy).end)
        VEC_LAST(busy).end = MAX_OF(VEC_LAST(busy).end, span.end);
    else
        VEC_PUSH(arena, busy, span);
}

/* A trace without frames still shows drawing, by the threads that do it. */
static Spans find_busy_time(const Waste *waste)
{
    const Explainer *explainer = waste->explainer;
    Spans busy = {0};
    const FrameSet *set = &explainer->explanation->frames;
    for (size_t i = 0; i < set->frames.len; i++)
        add_drawing(waste->scratch, &busy, set->frames.items[i]->whole);
    for (size_t i = 0; i < waste->threads.len; i++) {
        const AppThread *thread = &waste->threads.items[i];
        for (size_t k = 0; (thread->role == THREAD_RENDER || thread->role == THREAD_GAME_LOOP) &&
                           k < thread->runs.len;
             k++)
            add_drawing(waste->scratch, &busy, thread->runs.items[k]);
    }
    for (size_t i = 0; i < explainer->reported.earlier.len; i++)
        VEC_PUSH(waste->scratch, &busy, explainer->reported.earlier.items[i]);
    span_set_normalize(&busy);
    return busy;
}

static int64_t add_outside(Arena *arena, Spans set, const AppThread *thread, Stretches *stretches)
{
    Spans parts = {0};
    for (size_t i = 0; i < thread->runs.len; i++)
        span_set_subtract(arena, set, thread->runs.items[i], &parts);
    for (size_t i = 0; i < parts.len; i++)
        VEC_PUSH(arena, stretches, (Stretch){thread->utid, parts.items[i]});
    return span_set_length(parts);
}

static void add_wakeups(const Background *background, Utid utid, Pool *pool)
{
    Lookup *lookup = background->waste->explainer->lookup;
    const Table *table = lookup_state_table(lookup);
    RowSpan states = lookup_states(lookup, utid);
    StrId asleep = model_find(lookup->model, "S");
    int64_t last = CELL_NULL;
    for (size_t i = 1; i < states.len; i++) {
        if (!str_same(sonde_thread_state_state(table, states.rows[i - 1]), asleep) ||
            thread_states_waker(lookup->model, table, states.rows[i]) != NO_ROW)
            continue;
        int64_t ts = sonde_thread_state_ts(table, states.rows[i]);
        if (span_set_holds(background->busy, ts))
            continue;
        pool->wakeups++;
        if (last != CELL_NULL)
            VEC_PUSH(background->waste->scratch, &pool->intervals, (double)ts - (double)last);
        last = ts;
    }
}

static void fill_pools(Background *background)
{
    const Waste *waste = background->waste;
    const Model *model = waste->explainer->model;
    StrPool *names = strpool_new(waste->scratch);
    Out *buffer = out_to_memory(waste->scratch);
    for (const AppThread *thread = waste->threads.items;
         thread < waste->threads.items + waste->threads.len; thread++) {
        if (thread->role != THREAD_OWN || thread->is_reported || thread->running == 0)
            continue;
        bool is_main = thread_is_main_thread(model, thread->utid) == 1;
        Bytes name =
            stable_thread_name(model_text(model, thread_name(model, thread->utid)), buffer);
        out_byte(buffer, is_main);
        StrId id = strpool_intern(names, out_contents(buffer));
        if (id.index > background->pools.len)
            VEC_PUSH(
                waste->scratch, &background->pools,
                (Pool){.name = bytes_take(strpool_get(names, id), name.len), .is_main = is_main});
        assert(background->pools.items);
        Pool *pool = &background->pools.items[id.index - 1];
        pool->thread_count++;
        pool->all_time +=
            add_outside(waste->scratch, waste->explainer->reported.earlier, thread, &pool->all);
        pool->quiet_time += add_outside(waste->scratch, background->busy, thread, &pool->quiet);
        add_wakeups(background, thread->utid, pool);
    }
}

/* The median interval if most keep to it, or else zero. */
static double period_of(Numbers *intervals)
{
    double median = quantile_median(intervals), regular = 0;
    for (size_t i = 0; i < intervals->len; i++)
        regular += fabs(intervals->items[i] - median) <= median * REGULAR_WITHIN;
    return regular >= (double)intervals->len * REGULAR_SHARE ? median : 0;
}

static const char *describe_pool(Arena *arena, const Pool *pool)
{
    if (pool->is_main)
        return "the main thread";
    return pool->thread_count == 1 ? arena_printf(arena, "%.*s", BYTES_ARG(pool->name))
                                   : arena_printf(arena, "%zu threads named %.*s",
                                                  pool->thread_count, BYTES_ARG(pool->name));
}

static const char *describe_share(const Waste *waste, int64_t time, int64_t whole, bool is_quiet)
{
    bool draws = is_quiet && waste->explainer->explanation->evidence.is_android;
    return arena_printf(waste->explainer->arena, "That is %s of one core, over %s%s.",
                        units_format(UNIT_SHARE, (double)time / (double)whole).text,
                        units_format(UNIT_NS, (double)whole).text,
                        draws ? " in which nothing was drawn" : "");
}

static bool report_periodic(const Background *background, Pool *pool)
{
    const Waste *waste = background->waste;
    if (pool->wakeups < FEWEST_WAKEUPS || pool->intervals.len == 0 || pool->quiet_time == 0)
        return false;
    double period = period_of(&pool->intervals), quiet = (double)background->quiet_time;
    double rate = (double)pool->wakeups * NS_PER_SECOND / quiet;
    if (rate < RESTLESS_A_SECOND &&
        (period == 0 || (double)pool->quiet_time < quiet * PERIODIC_SHARE))
        return false;
    /* Threads that mostly run, and wake at no steady interval, have work to do and do not poll. */
    if (period == 0 && (double)pool->quiet_time > quiet * WORKING_SHARE)
        return false;
    Arena *arena = waste->explainer->arena;
    Finding finding = waste_describe(waste, FINDING_PERIODIC_WORK, CAUSE_WORK, pool->quiet);
    finding.count = (int64_t)pool->wakeups;
    finding.title = arena_printf(
        arena, "Periodic work: %s woke %s, and ran for %s in all", describe_pool(arena, pool),
        period > 0 ? arena_printf(arena, "every %s", units_format(UNIT_NS, period).text)
                   : arena_printf(arena, "%.0f times a second", rate),
        units_format(UNIT_NS, (double)finding.total).text);
    VEC_PUSH(arena, &finding.notes,
             describe_share(waste, finding.total, background->quiet_time, true));
    finding.next_step = "Wait for the event instead of polling, or do this less often and in "
                        "batches. Stop it while nobody needs the result.";
    waste_report(waste, &finding);
    return true;
}

static void report_background(const Background *background, const Pool *pool)
{
    const Waste *waste = background->waste;
    int64_t life = span_length(waste->life);
    /* An app that draws most of the time needs its workers for that. */
    double least_share = background->quiet_time > life / 2 ? QUIET_SHARE : DRAWING_SHARE;
    bool is_heavy = pool->all_time >= LEAST_BACKGROUND_TIME &&
                    (double)pool->all_time >= (double)life * least_share;
    bool is_restless = background->quiet_time >= LEAST_QUIET &&
                       pool->quiet_time >= LEAST_BACKGROUND_TIME &&
                       (double)pool->quiet_time >= (double)background->quiet_time * QUIET_SHARE;
    if (pool->is_main || (!is_heavy && !is_restless))
        return;
    Arena *arena = waste->explainer->arena;
    Finding finding = waste_describe(waste, FINDING_BACKGROUND_CPU, CAUSE_WORK,
                                     is_heavy ? pool->all : pool->quiet);
    finding.count = (int64_t)pool->thread_count;
    finding.title =
        arena_printf(arena, "Background work: %s ran for %s", describe_pool(arena, pool),
                     units_format(UNIT_NS, (double)finding.total).text);
    VEC_PUSH(
        arena, &finding.notes,
        describe_share(waste, finding.total, is_heavy ? life : background->quiet_time, !is_heavy));
    finding.next_step = "If this work is needed, `sonde cpu` shows its hot functions. Otherwise "
                        "cache its result, or put it off.";
    waste_report(waste, &finding);
}

void waste_find_background(Waste *waste)
{
    if (waste->threads.len == 0)
        return;
    Background background = {.waste = waste, .busy = find_busy_time(waste)};
    background.quiet_time =
        span_length(waste->life) - span_set_overlap(background.busy, waste->life);
    fill_pools(&background);
    for (size_t i = 0; i < background.pools.len; i++) {
        Pool *pool = &background.pools.items[i];
        if (background.quiet_time < LEAST_QUIET || !report_periodic(&background, pool))
            report_background(&background, pool);
    }
}
