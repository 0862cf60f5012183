/* Finds where an Android app's main thread could not have answered a touch, outside late frames and
 * launches, which have findings of their own. */
#include <inttypes.h>

#include "analysis/android/startup_phases.h"
#include "analysis/explain/describe.h"
#include "analysis/explain/reported.h"
#include "base/clock.h"
#include "model/schema_core.h"

#define STALL_FROM (100 * NS_PER_MS)
#define HANG_FROM NS_PER_SECOND

static void add_if_long(Arena *arena, Spans *spans, TimeSpan span)
{
    if (span_length(span) >= STALL_FROM)
        VEC_PUSH(arena, spans, span);
}

/* A Looper with nothing to do sleeps outside any slice, so any long slice is one long message. */
static void add_long_slices(const Inquiry *inquiry, Arena *arena, Spans *spans)
{
    const Model *model = inquiry->model;
    RowSpan slices = lookup_thread_slices(inquiry->lookup, inquiry->main_thread);
    for (size_t i = 0; i < slices.len; i++) {
        RowId slice = slices.rows[i];
        if (inquiry_is_outermost(model, slice) && slice_dur(model, slice) >= STALL_FROM)
            add_if_long(arena, spans, lookup_slice_span(inquiry->lookup, slice));
    }
}

/* A hang leaves the thread's last slice open while the rest of the recording goes on. A slice
 * that only lost its end has later ones inside it. */
static void add_hang(const Inquiry *inquiry, Arena *arena, Spans *spans)
{
    const Model *model = inquiry->model;
    RowSpan slices = lookup_thread_slices(inquiry->lookup, inquiry->main_thread);
    if (slices.len == 0 || slice_dur(model, slices.rows[slices.len - 1]) >= 0 ||
        thread_end_ts(model, inquiry->main_thread) != CELL_NULL)
        return;
    /* Other sources may go on after slices and scheduling have stopped. */
    TimeSpan span = {slice_ts(model, slices.rows[slices.len - 1]),
                     slice_ts(model, slice_row_count(model) - 1)};
    if (sched_row_count(model))
        span.end = MAX_OF(span.end, sched_ts(model, sched_row_count(model) - 1));
    if (span_length(span) >= HANG_FROM)
        VEC_PUSH(arena, spans, span);
}

/* Code without slices shows as a long time with neither a sleep nor an outermost slice. */
static void add_long_runs(const Inquiry *inquiry, Arena *arena, Spans *spans)
{
    const Model *model = inquiry->model;
    RowSpan states = lookup_states(inquiry->lookup, inquiry->main_thread);
    Spans awake = {0};
    TimeSpan run = {0};
    for (size_t i = 0; i < states.len; i++) {
        ThreadStateRow state = thread_state_row(model, states.rows[i]);
        char letter = model_cstring(model, state.state)[0];
        if (state.dur < 0 || (letter != 'R' && letter != 'D'))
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
            if (lookup_slice_at(inquiry->lookup, inquiry->main_thread, ts, &until) == NO_ROW)
                add_if_long(arena, spans, (TimeSpan){ts, MIN_OF(until, awake.items[i].end)});
    }
}

/* `*next` moves through the launches as the spans do. */
static bool is_in_a_launch(const Inquiry *inquiry, TimeSpan span, size_t *next)
{
    for (; *next < inquiry->startups.len; ++*next) {
        const Startup *startup = &inquiry->startups.items[*next];
        TimeSpan launch = startup_phases_span(inquiry->lookup, startup);
        if (startup->upid == inquiry->upid && launch.end > span.start)
            return launch.start < span.end;
    }
    return false;
}

typedef struct {
    Budget budget;
    TimeSpan worst;
    int64_t count;
} Group;

static void report(const Inquiry *inquiry, const Group *group, Cause cause)
{
    Finding finding = describe_finding(inquiry, FINDING_STALL, cause, &group->budget);
    finding.count = group->count;
    finding.lost = finding.total;
    finding.span = group->worst;
    finding.utid = inquiry->main_thread;
    finding.evidence = describe_thread_evidence(inquiry, finding.utid, finding.span);
    finding.title =
        arena_printf(inquiry->arena, "%s: %" PRId64 " stall%s of the main thread, %s in all",
                     cause_label(cause), finding.count, finding.count == 1 ? "" : "s",
                     units_format(UNIT_NS, (double)finding.total).text);
    VEC_PUSH(inquiry->arena, &inquiry->explanation->findings, finding);
}

void inquiry_stalls(Inquiry *inquiry)
{
    Arena *scratch = arena_new(inquiry->arena);
    Spans spans = {0};
    add_long_slices(inquiry, scratch, &spans);
    add_long_runs(inquiry, scratch, &spans);
    add_hang(inquiry, scratch, &spans);
    spans_sort(&spans);

    Group groups[CAUSE_COUNT] = {0};
    Reported reported = reported_so_far(inquiry, scratch);
    size_t next_launch = 0;
    for (size_t i = 0; i < spans.len; i++) {
        if (is_in_a_launch(inquiry, spans.items[i], &next_launch) ||
            reported_covers(&reported, spans.items[i]))
            continue;
        Budget budget = {scratch};
        accountant_account(inquiry->accountant, &budget,
                           subject_of(inquiry->main_thread, CAUSE_WORK), spans.items[i]);
        Group *group = &groups[budget_main_cause(&budget, NULL)];
        group->budget.arena = scratch;
        budget_add(&group->budget, &budget);
        group->count++;
        if (budget.total > span_length(group->worst))
            group->worst = spans.items[i];
    }
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (groups[cause].count)
            report(inquiry, &groups[cause], (Cause)cause);
    arena_free(scratch);
}
