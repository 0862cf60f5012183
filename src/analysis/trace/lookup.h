/* Finds what a thread, CPU or track was doing at a time. A lookup is cheap to make and belongs
 * to one thread; the indexes behind it are the model's. */
#pragma once

#include "model/derived.h"
#include "model/notes.h"
#include "model/schema_trace.h"

typedef VEC(RowId) RowList;

typedef struct {
    Arena *arena;
    const Model *model;
    TimeSpan bounds;

    const Index *states, *runs, *slices, *counters, *samples, *flows, *threads;
    RowId *thread_tracks;
    size_t *slice_positions; /* By utid: where the last search ended. */
} Lookup;

Lookup *lookup_new(Arena *arena, const Model *model);

/* All in order of time. */
RowSpan lookup_states(Lookup *lookup, Utid utid);
RowSpan lookup_runs(Lookup *lookup, int64_t cpu);
RowSpan lookup_slices(Lookup *lookup, RowId track);
RowSpan lookup_thread_slices(Lookup *lookup, Utid utid);
RowSpan lookup_counters(Lookup *lookup, RowId track);
RowSpan lookup_samples(Lookup *lookup, Utid utid);
RowSpan lookup_flows_from(Lookup *lookup, RowId slice);

/* How many of `rows` start at or before `ts`. The table's first column must be its time. */
size_t lookup_count_until(const Table *table, RowSpan rows, int64_t ts);

/* The same, but quicker when the answer is at or just after `*last`, which it then replaces. */
size_t lookup_count_from(const Table *table, RowSpan rows, int64_t ts, size_t *last);

/* An unfinished span lasts to the end of the recording. */
TimeSpan lookup_span(const Lookup *lookup, int64_t ts, int64_t dur);
TimeSpan lookup_slice_span(const Lookup *lookup, RowId slice);

/* The thread's innermost slice at `ts`, or NO_ROW. `*until` is when that next changes. */
RowId lookup_slice_at(Lookup *lookup, Utid utid, int64_t ts, int64_t *until);

/* The thread that had this tid at `ts`, or NO_ROW. */
Utid lookup_find_thread(Lookup *lookup, int64_t tid, int64_t ts);

/* The slices whose names pass a test, in order of time. Each name is tested once. */
RowList lookup_search(Lookup *lookup, bool (*is_wanted)(Bytes name));

static inline Bytes lookup_slice_name(const Lookup *lookup, RowId slice)
{
    return model_text(lookup->model, slice_name(lookup->model, slice));
}

/* NO_ROW for a slice that is not on a thread's track. */
static inline Utid lookup_slice_thread(const Lookup *lookup, RowId slice)
{
    return track_utid(lookup->model, slice_track_id(lookup->model, slice));
}

static inline int64_t span_length(TimeSpan span)
{
    return span.end > span.start ? MAX_OF(wrapping_sub(span.end, span.start), 0) : 0;
}

static inline TimeSpan span_overlap(TimeSpan a, TimeSpan b)
{
    return (TimeSpan){MAX_OF(a.start, b.start), MIN_OF(a.end, b.end)};
}
