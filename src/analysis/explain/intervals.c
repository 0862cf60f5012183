/* The budget of any stretch of any thread: named slices, or a range of time. */
#include <inttypes.h>

#include "analysis/explain/describe.h"
#include "analysis/facts/app.h"
#include "analysis/facts/identity.h"
#include "analysis/trace/slice_totals.h"
#include "base/clock.h"
#include "base/suggest.h"
#include "codec/wildcard.h"
#include "model/schema_core.h"

/* Waiting is a finding once one cause takes this much of the time. */
#define NOTABLE_SHARE 0.2
#define LEAST_UNASKED_WAIT (10 * NS_PER_MS)

typedef struct {
    Budget budget;
    int64_t count;
    Utid utid; /* Of the longest. */
    TimeSpan longest;
} Tally;

static void add_interval(const Explainer *explainer, Tally *tally, Utid utid, TimeSpan span)
{
    if (span_length(span) == 0)
        return;
    accountant_account(explainer->accountant, &tally->budget, subject_of(utid, CAUSE_WORK), span);
    tally->count++;
    if (span_length(span) > span_length(tally->longest)) {
        tally->utid = utid;
        tally->longest = span;
    }
}

/* `may_be_idle` is for time that nobody said was meant to be busy. */
static void conclude(const Explainer *explainer, const Tally *tally, const char *subject,
                     bool may_be_idle)
{
    const Budget *budget = &tally->budget;
    Cause wait = CAUSE_SLOW_CORE;
    for (int cause = wait; cause < CAUSE_UNEXPLAINED; cause++)
        if (budget->by_cause[cause] > budget->by_cause[wait] &&
            !(may_be_idle &&
              (cause == CAUSE_SLEEP || cause == CAUSE_LOCK || cause == CAUSE_OTHER_PROCESS)))
            wait = (Cause)cause;
    bool is_notable = (double)budget->by_cause[wait] >= (double)budget->total * NOTABLE_SHARE &&
                      (!may_be_idle || budget->by_cause[wait] >= LEAST_UNASKED_WAIT);

    Finding *finding = ARENA_NEW(explainer->arena, Finding);
    *finding = describe_finding(explainer, FINDING_INTERVAL,
                                is_notable ? wait : budget_main_cause(budget, NULL), budget);
    finding->count = tally->count;
    finding->lost = is_notable ? budget->by_cause[wait] : 0;
    finding->span = tally->longest;
    finding->utid = tally->utid;
    finding->evidence = describe_thread_evidence(explainer, finding);
    explainer_doubt_endless_sleep(explainer, finding);
    finding->title =
        arena_printf(explainer->arena, "%s: %s of the %s in %s", cause_label(finding->cause),
                     units_format(UNIT_NS, (double)budget->by_cause[finding->cause]).text,
                     units_format(UNIT_NS, (double)budget->total).text, subject);
    explainer->explanation->selection = finding;
    /* Waste may have told the same waits more exactly. */
    for (size_t i = 0; i < explainer->explanation->findings.len; i++)
        is_notable = is_notable && explainer->explanation->findings.items[i].cause != wait;
    if (is_notable)
        VEC_PUSH(explainer->arena, &explainer->explanation->findings, *finding);
}

/* From the thread's first known state to the end of its last. */
static TimeSpan life_of(const Explainer *explainer, Utid utid)
{
    RowSpan states = lookup_states(explainer->lookup, utid);
    if (states.len == 0)
        return explainer->lookup->bounds;
    const Table *table = lookup_state_table(explainer->lookup);
    ClosedStateRow last = sonde_thread_state_row(table, states.rows[states.len - 1]);
    return (TimeSpan){sonde_thread_state_ts(table, states.rows[0]),
                      wrapping_add(last.ts, last.dur)};
}

void explainer_main_thread(Explainer *explainer)
{
    const Model *model = explainer->model;
    Utid utid = explainer->main_thread;
    if (utid == NO_ROW)
        return;
    /* Slices mark the work that matters; between them a program may well be idle. */
    Tally tally = {{explainer->arena}};
    RowSpan slices = lookup_thread_slices(explainer->lookup, utid);
    for (size_t i = 0; i < slices.len; i++)
        if (explainer_is_outermost(model, slices.rows[i]) && slice_dur(model, slices.rows[i]) > 0)
            add_interval(explainer, &tally, utid,
                         lookup_slice_span(explainer->lookup, slices.rows[i]));
    add_interval(explainer, &tally, utid, explainer_find_hang(explainer));
    bool has_slices = tally.count > 0;
    if (!has_slices && lookup_states(explainer->lookup, utid).len)
        add_interval(explainer, &tally, utid, life_of(explainer, utid));
    if (tally.count)
        conclude(explainer, &tally,
                 has_slices ? "the main thread's slices" : "the main thread's life",
                 !has_slices && !explainer->options->app);
}

static bool is_named(const Explainer *explainer, Utid utid, const char *wanted)
{
    int64_t tid;
    if (bytes_to_int(bytes_of(wanted), &tid))
        return thread_tid(explainer->model, utid) == tid;
    return wildcard_match(bytes_of(wanted),
                          model_text(explainer->model, thread_name(explainer->model, utid)));
}

static bool is_chosen(const Explainer *explainer, Utid utid)
{
    const ExplainOptions *options = explainer->options;
    /* A thread of no known process can only be had by name, and then not with --app. */
    bool is_stray = utid != NO_ROW && options->thread && !options->app &&
                    thread_upid(explainer->model, utid) == NO_ROW;
    return utid != NO_ROW &&
           (is_stray || app_has_thread(explainer->in_app, explainer->model, utid)) &&
           (!options->thread || is_named(explainer, utid, options->thread));
}

/* As "job#12" is, for the stem "job". */
static bool is_numbered(Bytes name, const char *stem)
{
    int64_t number;
    return bytes_eat(&name, stem) && bytes_eat(&name, "#") && bytes_to_int(name, &number);
}

static const bool *names_matching(const Explainer *explainer, const char *pattern)
{
    const Model *model = explainer->model;
    bool *matches = ARENA_ARRAY(explainer->arena, bool, strpool_id_limit(model->store.strings));
    for (uint32_t id = 1; id < strpool_id_limit(model->store.strings); id++) {
        Bytes name = model_text(model, (StrId){id});
        matches[id] = wildcard_match(bytes_of(pattern), name) ||
                      bytes_is(slice_name_without_last_number(name, NULL), pattern) ||
                      is_numbered(name, pattern);
    }
    return matches;
}

const bool *explainer_interval_owners(const Explainer *explainer)
{
    const Model *model = explainer->model;
    const ExplainOptions *options = explainer->options;
    bool *owners = ARENA_ARRAY(explainer->arena, bool, process_row_count(model));
    if (!options->slice) {
        for (Utid utid = 0; utid < thread_row_count(model); utid++)
            if (thread_upid(model, utid) != NO_ROW && is_named(explainer, utid, options->thread))
                owners[thread_upid(model, utid)] = true;
        return owners;
    }
    const bool *matches = names_matching(explainer, options->slice);
    for (RowId slice = 0; slice < slice_row_count(model); slice++) {
        if (!matches[slice_name(model, slice).index] || slice_dur(model, slice) <= 0)
            continue;
        Utid utid = lookup_slice_thread(explainer->lookup, slice);
        Upid upid = identity_track_process(model, slice_track_id(model, slice));
        if (upid != NO_ROW &&
            (!options->thread || utid == NO_ROW || is_named(explainer, utid, options->thread)))
            owners[upid] = true;
    }
    return owners;
}

static bool tally_slices(const Explainer *explainer, TimeSpan range, Tally *tally, Error *err)
{
    const Model *model = explainer->model;
    const bool *matches = names_matching(explainer, explainer->options->slice);
    IntMap covered_until = {0}; /* By thread, so that nested matches count once. */
    for (RowId slice = 0; slice < slice_row_count(model); slice++) {
        if (!matches[slice_name(model, slice).index] || slice_dur(model, slice) <= 0)
            continue;
        /* A process's own slice is taken to be about its main thread. */
        Utid utid = lookup_slice_thread(explainer->lookup, slice);
        if (utid == NO_ROW && explainer->upid != NO_ROW &&
            track_upid(model, slice_track_id(model, slice)) == explainer->upid)
            utid = explainer->main_thread;
        if (!is_chosen(explainer, utid))
            continue;
        TimeSpan span = span_overlap(lookup_slice_span(explainer->lookup, slice), range);
        int64_t covered = (int64_t)intmap_get(&covered_until, utid, (uint64_t)INT64_MIN);
        add_interval(explainer, tally, utid, (TimeSpan){MAX_OF(span.start, covered), span.end});
        intmap_put(explainer->arena, &covered_until, utid, (uint64_t)MAX_OF(span.end, covered));
    }
    if (!tally->count && is_chosen(explainer, explainer->main_thread)) {
        RowSpan own = lookup_thread_slices(explainer->lookup, explainer->main_thread);
        if (own.len && matches[slice_name(model, own.rows[own.len - 1]).index])
            add_interval(explainer, tally, explainer->main_thread,
                         span_overlap(explainer_find_hang(explainer), range));
    }
    if (tally->count)
        return true;

    Suggestion suggestion = {.typed = bytes_of(explainer->options->slice)};
    SliceTotals totals =
        slice_totals_measure(explainer->arena, model, NULL, slice_name_without_last_number);
    for (size_t i = 0; i < totals.len; i++)
        if (!bytes_equal(totals.items[i].name, suggestion.typed))
            suggest_consider(&suggestion, (const char *)totals.items[i].name.ptr);
    error_set(err, ERROR_NOT_FOUND,
              "no finished slice named \"%s\" lies in the chosen threads and time",
              explainer->options->slice);
    return suggest_hint(&suggestion, err);
}

static bool tally_threads(const Explainer *explainer, TimeSpan range, Tally *tally, Error *err)
{
    const Model *model = explainer->model;
    const char *wanted = explainer->options->thread;
    Suggestion suggestion = {.typed = bytes_of(wanted)};
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        if (wanted ? is_chosen(explainer, utid) : utid == explainer->main_thread)
            add_interval(explainer, tally, utid, span_overlap(life_of(explainer, utid), range));
        else
            suggest_consider(&suggestion, model_cstring(model, thread_name(model, utid)));
    }
    if (tally->count)
        return true;
    error_set(err, ERROR_NOT_FOUND, "the recording shows nothing of %s%s in that time",
              wanted ? "a thread " : "the main thread", wanted ? wanted : "");
    return suggest_hint(&suggestion, err);
}

bool explainer_interval(Explainer *explainer, Error *err)
{
    const ExplainOptions *options = explainer->options;
    TimeSpan bounds = explainer->lookup->bounds;
    TimeSpan range = {wrapping_add(bounds.start, options->start),
                      options->end ? wrapping_add(bounds.start, options->end) : bounds.end};
    if (options->start > span_length(bounds))
        return error_set(err, ERROR_NOT_FOUND,
                         "the recording is only %s long\n--start counts from its beginning.",
                         units_format(UNIT_NS, (double)span_length(bounds)).text);
    Tally tally = {{explainer->arena}};
    if (!(options->slice ? tally_slices : tally_threads)(explainer, range, &tally, err))
        return false;

    const char *subject =
        options->slice || tally.count > 1
            ? arena_printf(explainer->arena, "%s (%" PRId64 " %s%s)",
                           options->slice ? options->slice : options->thread, tally.count,
                           options->slice ? "slice" : "thread", tally.count == 1 ? "" : "s")
            : identity_describe_thread(explainer->arena, explainer->model, tally.utid,
                                       explainer->upid);
    conclude(explainer, &tally, subject, false);
    return true;
}
