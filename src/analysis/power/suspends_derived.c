#include "analysis/derived.h"
#include "analysis/math/span_set.h"
#include "analysis/power/suspends.h"
#include "analysis/trace/lookup.h"
#include "model/whole.h"

// clang-format off
#define SUSPEND_COLUMNS(X, T) \
    X(T, ts,            Int,  COL_SORTED,   "When it fell asleep") \
    X(T, dur,           Int,  COL_PLAIN,    "How long it slept") \
    X(T, wakeup_reason, Text, COL_NULLABLE, "What woke it, as Android tells") \
    X(T, machine_id,    Int,  COL_PLAIN,    "Its machine")
// clang-format on

TABLE_DECLARE(sonde_suspend, SuspendRow, SUSPEND_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_suspend, SUSPEND_COLUMNS, "Each time that the whole device slept")

/* The kernel's clocks stand still in one of these two steps, depending on the kind of sleep. */
static bool is_asleep_in(Bytes step)
{
    return bytes_is(step, "timekeeping_freeze(0)") || bytes_is(step, "syscore_resume(0)");
}

static RowList slices_on(Lookup *lookup, int64_t machine, const char *track_name)
{
    const Model *model = lookup->model;
    RowList all = lookup_slices_of_tracks(lookup, track_name), own = {0};
    for (size_t i = 0; i < all.len; i++)
        if (whole_cell(track_table(model), WHOLE_MACHINE, slice_track_id(model, all.items[i])) ==
            machine)
            VEC_PUSH(lookup->arena, &own, all.items[i]);
    return own;
}

static Spans find_sleeps(Lookup *lookup, int64_t machine)
{
    const Model *model = lookup->model;
    RowList marked = slices_on(lookup, machine, "Suspend/Resume Minimal");
    RowList slices = marked.len ? marked : slices_on(lookup, machine, "Suspend/Resume Latency");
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

static const Suspends *add_machine(DerivedBuild *build, Lookup *lookup, StrPool *strings,
                                   int64_t machine)
{
    Spans sleeps = find_sleeps(lookup, machine);
    RowList reasons = slices_on(lookup, machine, "wakeup_reason");
    Suspends *suspends = ARENA_NEW(build->arena, Suspends);
    *suspends = (Suspends){.asleep = span_set_length(sleeps), .strings = strings};
    for (size_t i = 0, next = 0; i < sleeps.len; i++) {
        TimeSpan sleep = sleeps.items[i];
        TimeSpan awake = {sleep.end, i + 1 < sleeps.len ? sleeps.items[i + 1].start : INT64_MAX};
        Bytes text = take_reason(lookup, reasons, &next, awake);
        StrId reason = text.len ? strpool_intern(strings, text) : NO_STR;
        VEC_PUSH(build->arena, &suspends->all, (Suspend){.span = sleep, .reason = reason});
        SuspendRow row = {.ts = sleep.start,
                          .dur = span_length(sleep),
                          .wakeup_reason = reason,
                          .machine_id = machine};
        sonde_suspend_append(build->result.tables[0], &row);
    }
    return suspends;
}

/* Only SQL reads a model of several machines, and it reads only the table. */
static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    StrPool *strings = derived_own_strings(build);
    for (int64_t machine = 0; machine < whole_machine_count(build->model); machine++)
        build->result.value = add_machine(build, lookup, strings, machine);
    return true;
}

const Derivation suspends_derived = {
    .build = derive, .specs = {&sonde_suspend_spec}, .module = FACTS_MODULE};
