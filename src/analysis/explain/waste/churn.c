/* Finds an app that keeps making threads, or garbage. */
#include <inttypes.h>

#include "analysis/explain/waste/waste.h"
#include "analysis/facts/identity.h"
#include "analysis/facts/stable_names.h"
#include "analysis/math/quantile.h"
#include "base/clock.h"
#include "model/schema_core.h"

#define SHORT_LIFE NS_PER_SECOND
#define LEAST_GC_TIME (100 * NS_PER_MS)
#define BUSY_GC_SHARE 0.05     /* Of one core. */
#define FREQUENT_GC_SHARE 0.01 /* The same, if it collects once a second. */

enum { FEWEST_THREADS = 20, FEWEST_THREADS_A_SECOND = 4, FEWEST_COLLECTIONS = 5 };

static void add_runs(const Waste *waste, const AppThread *thread, Stretches *stretches)
{
    for (size_t i = 0; i < thread->runs.len; i++)
        VEC_PUSH(waste->scratch, stretches, (Stretch){thread->utid, thread->runs.items[i]});
}

/* From its creation to its end. Empty unless the trace shows both. */
static TimeSpan life_of(Lookup *lookup, Utid utid)
{
    const Model *model = lookup->model;
    RowSpan states = lookup_states(lookup, utid);
    if (states.len == 0)
        return (TimeSpan){0};
    const Table *table = lookup_state_table(lookup);
    RowId first = states.rows[0], last = states.rows[states.len - 1];
    /* Without task_newtask, a thread that dies in the trace is taken to begin with its first state.
     */
    int64_t birth = thread_start_ts(model, utid);
    /* The kernel frees a thread some time after its last switch, which may have been lost. */
    int64_t death = thread_states_is_dead(model, sonde_thread_state_state(table, last))
                        ? sonde_thread_state_ts(table, last)
                        : thread_end_ts(model, utid);
    if (death == CELL_NULL)
        return (TimeSpan){0};
    return (TimeSpan){birth == CELL_NULL ? sonde_thread_state_ts(table, first) : birth, death};
}

static const char *describe_creator(const Waste *waste, Utid utid)
{
    const Explainer *explainer = waste->explainer;
    Lookup *lookup = explainer->lookup;
    const Table *table = lookup_state_table(lookup);
    RowId first = lookup_states(lookup, utid).rows[0];
    Utid creator = sonde_thread_state_waker_utid(table, first);
    if (creator == NO_ROW || thread_start_ts(explainer->model, utid) == CELL_NULL)
        return "";
    int64_t until;
    RowId slice = lookup_own_slice(
        lookup, lookup_slice_at(lookup, creator, sonde_thread_state_ts(table, first), &until));
    Bytes place = slice == NO_ROW ? BYTES("")
                                  : stable_short_name(lookup_slice_name(lookup, slice),
                                                      out_to_memory(waste->scratch));
    return arena_printf(
        waste->scratch, " It was started by %s%s%.*s.",
        identity_describe_thread(waste->scratch, explainer->model, creator, explainer->upid),
        place.len ? ", in " : "", BYTES_ARG(place));
}

void waste_find_thread_churn(Waste *waste)
{
    const Explainer *explainer = waste->explainer;
    VEC(AppThread *) brief = {0};
    Numbers lives = {0};
    TimeSpan births = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < waste->threads.len; i++) {
        AppThread *thread = &waste->threads.items[i];
        TimeSpan life = life_of(explainer->lookup, thread->utid);
        if (thread->role != THREAD_OWN ||
            thread_is_main_thread(explainer->model, thread->utid) == 1 || span_length(life) == 0 ||
            span_length(life) > SHORT_LIFE || span_set_holds(waste->launches, life.start))
            continue;
        VEC_PUSH(waste->scratch, &brief, thread);
        VEC_PUSH(waste->scratch, &lives, (double)span_length(life));
        births = (TimeSpan){MIN_OF(births.start, life.start), MAX_OF(births.end, life.start)};
    }
    /* Threads that all live at once are a pool, however soon it is done. */
    if (brief.len < FEWEST_THREADS || (double)span_length(births) < 2 * quantile_median(&lives) ||
        (double)brief.len * NS_PER_SECOND < FEWEST_THREADS_A_SECOND * (double)span_length(births))
        return;

    Stretches runs = {0};
    for (size_t i = 0; i < brief.len; i++) {
        add_runs(waste, brief.items[i], &runs);
        brief.items[i]->is_reported = true;
    }
    Finding finding = waste_describe(waste, FINDING_THREAD_CHURN, CAUSE_WORK, runs);
    if (finding.lost == 0)
        return;
    Arena *arena = explainer->arena;
    finding.count = (int64_t)brief.len;
    finding.title =
        arena_printf(arena, "Thread churn: %zu short-lived threads in %s, with %s of CPU time",
                     brief.len, units_format(UNIT_NS, (double)span_length(births)).text,
                     units_format(UNIT_NS, (double)finding.total).text);
    Utid typical = brief.items[brief.len / 2]->utid;
    VEC_PUSH(
        arena, &finding.notes,
        arena_printf(arena, "They lived for about %s each. One is %s.%s",
                     units_format(UNIT_NS, quantile_median(&lives)).text,
                     identity_describe_thread(arena, explainer->model, typical, explainer->upid),
                     describe_creator(waste, typical)));
    finding.next_step = "Run these tasks on a pool of threads that stay. That saves starting and "
                        "ending each thread, not the tasks' own time.";
    waste_report(waste, &finding);
}

/* ART calls a whole collection "... GC". Any thread may run one, when it cannot allocate. */
static size_t add_collections(const Waste *waste, const AppThread *thread, Stretches *stretches)
{
    Lookup *lookup = waste->explainer->lookup;
    RowSpan slices = lookup_thread_slices(lookup, thread->utid);
    size_t count = 0;
    int64_t counted_until = INT64_MIN;
    for (size_t i = 0; i < slices.len; i++) {
        RowId slice = slices.rows[i];
        if (lookup_meaning(lookup, slice)->role != ROLE_GC || slice_dur(lookup->model, slice) <= 0)
            continue;
        TimeSpan span = lookup_slice_span(lookup, slice);
        if (span.start < counted_until || span_set_holds(waste->launches, span.start))
            continue;
        counted_until = span.end;
        count += bytes_ends_with(lookup_slice_name(lookup, slice), " GC");
        if (thread->role != THREAD_GC)
            VEC_PUSH(waste->scratch, stretches, (Stretch){thread->utid, span});
    }
    return count;
}

void waste_find_gc_churn(Waste *waste)
{
    Stretches work = {0};
    size_t collections = 0;
    for (size_t i = 0; i < waste->threads.len; i++) {
        const AppThread *thread = &waste->threads.items[i];
        collections += add_collections(waste, thread, &work);
        if (thread->role == THREAD_GC)
            add_runs(waste, thread, &work);
    }
    if (work.len == 0)
        return;
    Finding finding = waste_describe(waste, FINDING_GC_CHURN, CAUSE_GC, work);
    double life = (double)span_length(waste->life);
    bool is_frequent =
        collections >= FEWEST_COLLECTIONS && (double)collections * NS_PER_SECOND >= life;
    /* Where the trace shows collections, one long one is no churn. */
    if (finding.lost < LEAST_GC_TIME || (collections && collections < FEWEST_COLLECTIONS) ||
        (double)finding.lost < life * (is_frequent ? FREQUENT_GC_SHARE : BUSY_GC_SHARE))
        return;
    finding.count = (int64_t)MAX_OF(collections, 1);
    finding.is_inferred |= collections == 0;
    finding.title = arena_printf(
        waste->explainer->arena, "Garbage collection: %s%s in %s",
        collections ? arena_printf(waste->scratch, "%zu collections took ", collections)
                    : "the collector ran for ",
        units_format(UNIT_NS, (double)finding.lost).text, units_format(UNIT_NS, life).text);
    finding.next_step = "Allocate less in the code that runs most often: reuse buffers and "
                        "builders, and avoid boxing.";
    waste_report(waste, &finding);
}
