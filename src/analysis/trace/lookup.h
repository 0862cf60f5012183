/* Finds what a thread, CPU or track was doing at a time. A lookup is cheap to make and belongs
 * to one thread; the indexes behind it are the model's. */
#pragma once

#include "analysis/facts/slice_meanings.h"
#include "analysis/facts/thread_states.h"
#include "model/notes.h"
#include "model/schema_trace.h"

/* Slices further out than this say little about the innermost. */
enum { LOOKUP_MOST_ANCESTORS = 64 };

typedef struct {
    Arena *arena;
    const Model *model;
    TimeSpan bounds;

    const Table *state_table;
    const SliceMeanings *meanings;
    const Index *states, *recorded_states, *runs, *slices, *counters, *samples, *flows, *threads;
    RowId *thread_tracks;
    size_t *slice_positions; /* By utid: where the last search ended. */
} Lookup;

Lookup *lookup_new(Arena *arena, const Model *model);

/* sonde_thread_state. */
const Table *lookup_state_table(Lookup *lookup);

/* All in order of time. */
RowSpan lookup_states(Lookup *lookup, Utid utid);          /* Rows of lookup_state_table. */
RowSpan lookup_recorded_states(Lookup *lookup, Utid utid); /* Rows of Perfetto's thread_state. */
RowSpan lookup_runs(Lookup *lookup, int64_t cpu);
RowSpan lookup_slices(Lookup *lookup, RowId track);
RowSpan lookup_thread_slices(Lookup *lookup, Utid utid);
RowList lookup_slices_of_tracks(Lookup *lookup, const char *name); /* Of every track so named. */
RowSpan lookup_counters(Lookup *lookup, RowId track);
RowSpan lookup_samples(Lookup *lookup, Utid utid);
RowSpan lookup_flows_from(Lookup *lookup, RowId slice);

/* For sorting a RowList into order of time. */
int lookup_compare_rows(const void *left, const void *right);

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

/* The slices that have one of these ROLE_BITs, in order of time. */
RowList lookup_search(Lookup *lookup, uint64_t roles);
const SliceMeaning *lookup_meaning(Lookup *lookup, RowId slice);
/* The slice itself or the nearest around it that is not the platform's. Either may be NO_ROW. */
RowId lookup_own_slice(Lookup *lookup, RowId slice);

static inline Bytes lookup_slice_name(const Lookup *lookup, RowId slice)
{
    return model_text(lookup->model, slice_name(lookup->model, slice));
}

/* NO_ROW for a slice that is not on a thread's track. */
static inline Utid lookup_slice_thread(const Lookup *lookup, RowId slice)
{
    return track_utid(lookup->model, slice_track_id(lookup->model, slice));
}
