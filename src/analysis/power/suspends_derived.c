#include "analysis/derived.h"
#include "analysis/math/span_set.h"
#include "analysis/power/suspends.h"
#include "analysis/trace/lookup.h"

// clang-format off
#define SUSPEND_COLUMNS(X, T) \
    X(T, ts,            Int,  COL_SORTED,   "When it fell asleep") \
    X(T, dur,           Int,  COL_PLAIN,    "How long it slept") \
    X(T, wakeup_reason, Text, COL_NULLABLE, "What woke it, as Android tells")
// clang-format on

TABLE_DECLARE(sonde_suspend, SuspendRow, SUSPEND_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_suspend, SUSPEND_COLUMNS, "Each time that the whole device slept")

/* The kernel's clocks stand still in one of these two steps, depending on the kind of sleep. */
static bool is_asleep_in(Bytes step)
{
    return bytes_is(step, "timekeeping_freeze(0)") || bytes_is(step, "syscore_resume(0)");
}

static Spans find_sleeps(Lookup *lookup)
{
    const Model *model = lookup->model;
    RowList marked = lookup_slices_of_tracks(lookup, "Suspend/Resume Minimal");
    RowList slices =
        marked.len ? marked : lookup_slices_of_tracks(lookup, "Suspend/Resume Latency");
    Spans sleeps = {0};
    for (size_t i = 0; i < slices.len; i++)
        if (slice_dur(model, slices.items[i]) > 0 &&
            (marked.len || is_asleep_in(lookup_slice_name(lookup, slices.items[i]))))
            VEC_PUSH(lookup->arena, &sleeps, lookup_slice_span(lookup, slices.items[i]));
    span_set_normalize(&sleeps);
    return sleeps;
}

/* Android writes "TIME REASON" after each wake-up, and after each attempt to sleep that failed. */
static Bytes take_reason(Lookup *lookup, RowList reasons, size_t *next, TimeSpan awake)
{
    for (; *next < reasons.len && slice_ts(lookup->model, reasons.items[*next]) < awake.end;
         ++*next) {
        Bytes reason = lookup_slice_name(lookup, reasons.items[*next]);
        bytes_cut_word(&reason);
        reason = bytes_trim(reason);
        if (slice_ts(lookup->model, reasons.items[*next]) >= awake.start &&
            !bytes_starts_with(reason, "Abort"))
            return reason;
    }
    return (Bytes){0};
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    Spans sleeps = find_sleeps(lookup);
    RowList reasons = lookup_slices_of_tracks(lookup, "wakeup_reason");
    StrPool *strings = derived_own_strings(build);
    Suspends *suspends = ARENA_NEW(build->arena, Suspends);
    *suspends = (Suspends){.asleep = span_set_length(sleeps), .strings = strings};
    for (size_t i = 0, next = 0; i < sleeps.len; i++) {
        TimeSpan sleep = sleeps.items[i];
        TimeSpan awake = {sleep.end, i + 1 < sleeps.len ? sleeps.items[i + 1].start : INT64_MAX};
        Bytes text = take_reason(lookup, reasons, &next, awake);
        StrId reason = text.len ? strpool_intern(strings, text) : NO_STR;
        VEC_PUSH(build->arena, &suspends->all, (Suspend){.span = sleep, .reason = reason});
        SuspendRow row = {.ts = sleep.start, .dur = span_length(sleep), .wakeup_reason = reason};
        sonde_suspend_append(build->result.tables[0], &row);
    }
    build->result.value = suspends;
    return true;
}

const Derivation suspends_derived = {
    .build = derive, .specs = {&sonde_suspend_spec}, .module = FACTS_MODULE};
