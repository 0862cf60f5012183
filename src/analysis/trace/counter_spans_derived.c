/* Every counter as spans of time. The macro counter_leading_intervals! has the same rule for any
 * table; this is many times faster, for the modules that read the recording's own counters. */
#include "analysis/derived.h"
#include "analysis/trace/lookup.h"

// clang-format off
#define SPAN_COLUMNS(X, T) \
    X(T, counter_id,  Ref,  COL_PLAIN,    "The sample") \
    X(T, track_id,    Ref,  COL_SORTED,   "Its track") \
    X(T, ts,          Int,  COL_PLAIN,    "Start") \
    X(T, dur,         Int,  COL_PLAIN,    "Until the next span, or the end of the recording") \
    X(T, value,       Real, COL_PLAIN,    "The value") \
    X(T, next_value,  Real, COL_NULLABLE, "The next span's") \
    X(T, delta_value, Real, COL_NULLABLE, "Change from the previous span's")
// clang-format on

TABLE_DECLARE(_counter_span, SpanRow, SPAN_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_counter_span, SPAN_COLUMNS, "The values of each track, in order of time")

/* A run of equal values keeps its first two samples, and its last if another value follows, so
 * that deltas still show where the counter stood still. */
static bool is_redundant(const Model *model, RowSpan samples, size_t at)
{
    double value = counter_value(model, samples.rows[at]);
    return at >= 2 && counter_value(model, samples.rows[at - 1]) == value &&
           counter_value(model, samples.rows[at - 2]) == value &&
           (at + 1 == samples.len || counter_value(model, samples.rows[at + 1]) == value);
}

static void add_track(Table *table, Lookup *lookup, RowId track)
{
    const Model *model = lookup->model;
    RowSpan samples = lookup_counters(lookup, track);
    SpanRow open = _counter_span_blank();
    for (size_t i = 0; i < samples.len; i++) {
        if (is_redundant(model, samples, i))
            continue;
        SpanRow next = _counter_span_blank();
        next.counter_id = samples.rows[i];
        next.track_id = track;
        next.ts = counter_ts(model, next.counter_id);
        next.dur = wrapping_sub(lookup->bounds.end, next.ts);
        next.value = counter_value(model, next.counter_id);
        if (i > 0) {
            next.delta_value = next.value - open.value;
            open.dur = wrapping_sub(next.ts, open.ts);
            open.next_value = next.value;
            _counter_span_append(table, &open);
        }
        open = next;
    }
    if (samples.len > 0)
        _counter_span_append(table, &open);
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Lookup *lookup = lookup_new(build->scratch, build->model);
    for (RowId track = 0; track < track_row_count(build->model); track++)
        add_track(build->result.tables[0], lookup, track);
    return true;
}

const Derivation counter_spans_derived = {
    .build = derive, .specs = {&_counter_span_spec}, .module = "counters.intervals"};
