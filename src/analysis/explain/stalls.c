/* Finds where an Android app's main thread could not have answered a touch, outside late frames and
 * launches, which have findings of their own. */
#include <inttypes.h>

#include "analysis/android/startup_phases.h"
#include "analysis/explain/describe.h"
#include "base/clock.h"
#include "model/schema_core.h"

#define STALL_FROM (100 * NS_PER_MS)
#define HANG_FROM NS_PER_SECOND

static void add_if_long(Arena *arena, Spans *spans, TimeSpan span)
{
    if (span_length(span) >= STALL_FROM)
        VEC_PUSH(arena, spans, span);
}

/* A Looper with nothing to do sleeps outside any slice, so any long slice is one long message. In a
 * method trace its sleep is a slice too, and the messages are the calls that dispatch them. */
static void add_long_slices(const Explainer *explainer, Arena *arena, Spans *spans)
{
    const Model *model = explainer->model;
    RowSpan slices = lookup_thread_slices(explainer->lookup, explainer->main_thread);
    bool has_calls = notes_is_method_trace(model);
    for (size_t i = 0; i < slices.len; i++) {
        RowId slice = slices.rows[i];
        if (slice_dur(model, slice) >= STALL_FROM &&
            (has_calls ? bytes_starts_with(lookup_slice_name(explainer->lookup, slice),
                                           "android.os.Handler.dispatchMessage:")
                       : explainer_is_outermost(model, slice)))
            add_if_long(arena, spans, lookup_slice_span(explainer->lookup, slice));
    }
}

/* A hang leaves the thread's last slice open while the rest of the recording goes on. A slice
 * that only lost its end has later ones inside it. */
TimeSpan explainer_find_hang(const Explainer *explainer)
{
    const Model *model = explainer->model;
    RowSpan slices = lookup_thread_slices(explainer->lookup, explainer->main_thread);
    if (slices.len == 0 || notes_is_method_trace(model) ||
        slice_dur(model, slices.rows[slices.len - 1]) >= 0 ||
        thread_end_ts(model, explainer->main_thread) != CELL_NULL)
        return (TimeSpan){0};
    /* Other sources may go on after slices and scheduling have stopped. */
    TimeSpan span = {slice_ts(model, slices.rows[slices.len - 1]),
                     slice_ts(model, slice_row_count(model) - 1)};
    if (sched_row_count(model))
        span.end = MAX_OF(span.end, sched_ts(model, sched_row_count(model) - 1));
    return span_length(span) >= HANG_FROM ? span : (TimeSpan){0};
}

void explainer_doubt_endless_sleep(const Explainer *explainer, Finding *finding)
{
    RowSpan states = lookup_states(explainer->lookup, finding->utid);
    if (finding->cause != CAUSE_SLEEP || states.len == 0)
        return;
    ClosedStateRow last =
        sonde_thread_state_row(lookup_state_table(explainer->lookup), states.rows[states.len - 1]);
    int64_t endless = span_length(
        span_overlap((TimeSpan){last.ts, wrapping_add(last.ts, last.dur)}, finding->span));
    if (model_cstring(explainer->model, last.state)[0] == 'S' && endless > finding->total / 2)
        finding->next_step =
            "The thread was still waiting when the recording ended, so the trace "
            "does not show for what. It may be deadlocked, or only idle: look at its stack.";
}

/* Code without slices shows as a long time with neither a sleep nor an outermost slice. */
static void add_long_runs(const Explainer *explainer, Arena *arena, Spans *spans)
{
    const Model *model = explainer->model;
    const Table *table = lookup_state_table(explainer->lookup);
    RowSpan states = lookup_states(explainer->lookup, explainer->main_thread);
    Spans awake = {0};
    TimeSpan run = {0};
    for (size_t i = 0; i < states.len; i++) {
        ClosedStateRow state = sonde_thread_state_row(table, states.rows[i]);
        char letter = model_cstring(model, state.state)[0];
        if (letter != 'R' && letter != 'D')
            continue;
        if (state.ts != run.end) {
            add_if_long(arena, &awake, run);
            run.start = state.ts;
        }
        run.end = wrapping_add(state.ts, state.dur);
    }
    add_if_long(arena, &awake, run);

    for (size_t i = 0; i < awake.len; i++) {
        for (int64_t ts = awake.items[i].start, until; ts < awake.items[i].end; ts = until)
            if (lookup_slice_at(explainer->lookup, explainer->main_thread, ts, &until) == NO_ROW)
                add_if_long(arena, spans, (TimeSpan){ts, MIN_OF(until, awake.items[i].end)});
    }
}

/* `*next` moves through the launches as the spans do. */
static bool is_in_a_launch(const Explainer *explainer, TimeSpan span, size_t *next)
{
    for (; *next < explainer->startups.len; ++*next) {
        const Startup *startup = &explainer->startups.items[*next];
        TimeSpan launch = startup_phases_span(explainer->lookup, startup);
        if (startup->upid == explainer->upid && launch.end > span.start)
            return launch.start < span.end;
    }
    return false;
}

typedef struct {
    Budget budget;
    TimeSpan worst;
    int64_t count;
} Group;

static void report(const Explainer *explainer, const Group *group, Cause cause)
{
    Finding finding = describe_finding(explainer, FINDING_STALL, cause, &group->budget);
    finding.count = group->count;
    finding.lost = finding.total;
    finding.span = group->worst;
    finding.utid = explainer->main_thread;
    finding.evidence = describe_thread_evidence(explainer, &finding);
    explainer_doubt_endless_sleep(explainer, &finding);
    finding.title =
        arena_printf(explainer->arena, "%s: %" PRId64 " stall%s of the main thread, %s in all",
                     cause_label(cause), finding.count, finding.count == 1 ? "" : "s",
                     units_format(UNIT_NS, (double)finding.total).text);
    VEC_PUSH(explainer->arena, &explainer->explanation->findings, finding);
}

Spans explainer_find_stalls(const Explainer *explainer, Arena *arena)
{
    Spans found = {0}, stalls = {0};
    add_long_slices(explainer, arena, &found);
    add_long_runs(explainer, arena, &found);
    add_if_long(arena, &found, explainer_find_hang(explainer));
    spans_sort(&found);
    /* Where events were lost, the thread may have been idle. */
    for (size_t i = 0; i < found.len; i++)
        if (span_length(found.items[i]) -
                span_set_overlap(accountant_blind_spots(explainer->accountant), found.items[i]) >=
            STALL_FROM)
            VEC_PUSH(arena, &stalls, found.items[i]);
    return stalls;
}

void explainer_stalls(Explainer *explainer)
{
    if (explainer->main_thread == NO_ROW)
        return;
    Arena *scratch = arena_new(explainer->arena);
    Spans spans = explainer_find_stalls(explainer, scratch);
    Group groups[CAUSE_COUNT] = {0};
    size_t next_launch = 0;
    for (size_t i = 0; i < spans.len; i++) {
        if (is_in_a_launch(explainer, spans.items[i], &next_launch) ||
            reported_covers_most(&explainer->reported, spans.items[i]))
            continue;
        Budget budget = {scratch};
        Spans parts = reported_claim(&explainer->reported, spans.items[i]);
        for (size_t k = 0; k < parts.len; k++)
            accountant_account(explainer->accountant, &budget,
                               subject_of(explainer->main_thread, CAUSE_WORK), parts.items[k]);
        if (parts.len == 0)
            continue;
        Group *group = &groups[budget_main_cause(&budget, NULL)];
        group->budget.arena = scratch;
        budget_add(&group->budget, &budget);
        group->count++;
        if (span_length(spans.items[i]) > span_length(group->worst))
            group->worst = spans.items[i];
    }
    reported_end_pass(&explainer->reported);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (groups[cause].count)
            report(explainer, &groups[cause], (Cause)cause);
    arena_free(scratch);
}
