#include "analysis/trace/lookup.h"

#include "model/schema_core.h"
#include "model/schema_profile.h"

_Static_assert(thread_state_column_ts + sched_column_ts + slice_column_ts + counter_column_ts +
                       perf_sample_column_ts ==
                   0,
               "lookup_count_until reads the first column");

Lookup *lookup_new(Arena *arena, const Model *model)
{
    Lookup *lookup = ARENA_NEW(arena, Lookup);
    *lookup = (Lookup){arena, model, notes_bounds(model)};
    return lookup;
}

static RowSpan find(Lookup *lookup, const Index **index, TableId table, size_t column, Cell cell)
{
    if (cell == CELL_NULL)
        return (RowSpan){0};
    if (!*index)
        *index = derived_index(lookup->model, &lookup->model->store.tables[table], column);
    return index_find(*index, cell);
}

const Table *lookup_state_table(Lookup *lookup)
{
    if (!lookup->state_table)
        lookup->state_table = thread_states_of(lookup->model);
    return lookup->state_table;
}

RowSpan lookup_states(Lookup *lookup, Utid utid)
{
    if (utid == NO_ROW)
        return (RowSpan){0};
    if (!lookup->states)
        lookup->states = derived_index(lookup->model, lookup_state_table(lookup),
                                       sonde_thread_state_column_utid);
    return index_find(lookup->states, utid);
}

RowSpan lookup_recorded_states(Lookup *lookup, Utid utid)
{
    return find(lookup, &lookup->recorded_states, TABLE_thread_state, thread_state_column_utid,
                cell_from_ref(utid));
}

RowSpan lookup_runs(Lookup *lookup, int64_t cpu)
{
    return find(lookup, &lookup->runs, TABLE_sched, sched_column_cpu, cpu);
}

RowSpan lookup_slices(Lookup *lookup, RowId track)
{
    return find(lookup, &lookup->slices, TABLE_slice, slice_column_track_id, cell_from_ref(track));
}

RowList lookup_slices_of_tracks(Lookup *lookup, const char *name)
{
    const Model *model = lookup->model;
    StrId wanted = model_find(model, name);
    RowList all = {0};
    for (RowId track = 0; wanted.index && track < track_row_count(model); track++) {
        if (!str_same(track_name(model, track), wanted))
            continue;
        RowSpan slices = lookup_slices(lookup, track);
        for (size_t i = 0; i < slices.len; i++)
            VEC_PUSH(lookup->arena, &all, slices.rows[i]);
    }
    VEC_SORT(&all, lookup_compare_rows);
    return all;
}

int lookup_compare_rows(const void *left, const void *right)
{
    return COMPARE(*(const RowId *)left, *(const RowId *)right);
}

RowSpan lookup_counters(Lookup *lookup, RowId track)
{
    return find(lookup, &lookup->counters, TABLE_counter, counter_column_track_id,
                cell_from_ref(track));
}

RowSpan lookup_samples(Lookup *lookup, Utid utid)
{
    return find(lookup, &lookup->samples, TABLE_perf_sample, perf_sample_column_utid,
                cell_from_ref(utid));
}

RowSpan lookup_flows_from(Lookup *lookup, RowId slice)
{
    return find(lookup, &lookup->flows, TABLE_flow, flow_column_slice_out, cell_from_ref(slice));
}

static bool has_only_instants(Lookup *lookup, RowId track)
{
    RowSpan slices = lookup_slices(lookup, track);
    for (size_t i = 0; i < slices.len; i++)
        if (slice_dur(lookup->model, slices.rows[i]) != 0)
            return false;
    return true;
}

/* Chromium keeps a thread's calls apart from the system's, on a track that has no name. */
static void choose_unmerged_tracks(Lookup *lookup)
{
    const Model *model = lookup->model;
    StrId type = model_find(model, "thread_track_event");
    bool *is_settled = ARENA_ARRAY(lookup->arena, bool, thread_row_count(model));
    for (RowId track = 0; type.index && track < track_row_count(model); track++) {
        Utid utid = track_utid(model, track);
        if (utid == NO_ROW || is_settled[utid] || !str_same(track_type(model, track), type) ||
            model_text(model, track_name(model, track)).len ||
            track_parent_id(model, track) != NO_ROW || has_only_instants(lookup, track))
            continue;
        is_settled[utid] = true;
        if (has_only_instants(lookup, lookup->thread_tracks[utid]))
            lookup->thread_tracks[utid] = track;
    }
}

/* Of a thread's tracks, its own calls are on the one of this type. Others hold what is
 * merely filed under it. */
static void choose_thread_tracks(Lookup *lookup)
{
    const Model *model = lookup->model;
    lookup->thread_tracks = ARENA_ARRAY(lookup->arena, RowId, thread_row_count(model));
    lookup->slice_positions = ARENA_ARRAY(lookup->arena, size_t, thread_row_count(model));
    for (Utid utid = 0; utid < thread_row_count(model); utid++)
        lookup->thread_tracks[utid] = NO_ROW;
    StrId own_type = model_find(model, "thread_execution");
    for (RowId track = 0; track < track_row_count(model); track++) {
        Utid utid = track_utid(model, track);
        if (utid == NO_ROW || !str_same(track_type(model, track), own_type))
            continue;
        RowId *chosen = &lookup->thread_tracks[utid];
        if (lookup_slices(lookup, track).len > lookup_slices(lookup, *chosen).len)
            *chosen = track;
    }
    choose_unmerged_tracks(lookup);
}

RowSpan lookup_thread_slices(Lookup *lookup, Utid utid)
{
    if (!lookup->thread_tracks)
        choose_thread_tracks(lookup);
    return lookup_slices(lookup, utid == NO_ROW ? NO_ROW : lookup->thread_tracks[utid]);
}

size_t lookup_count_until(const Table *table, RowSpan rows, int64_t ts)
{
    size_t low = 0, high = rows.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table_get(table, 0, rows.rows[middle]) <= ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t lookup_count_from(const Table *table, RowSpan rows, int64_t ts, size_t *last)
{
    enum { NEAR = 8 };
    size_t at = *last, end = MIN_OF(at + NEAR, rows.len);
    if (at == 0 || table_get(table, 0, rows.rows[at - 1]) <= ts)
        for (; at < end; at++)
            if (table_get(table, 0, rows.rows[at]) > ts)
                return *last = at;
    return *last = lookup_count_until(table, rows, ts);
}

TimeSpan lookup_span(const Lookup *lookup, int64_t ts, int64_t dur)
{
    return (TimeSpan){ts, MAX_OF(ts, dur < 0 ? lookup->bounds.end : wrapping_add(ts, dur))};
}

TimeSpan lookup_slice_span(const Lookup *lookup, RowId slice)
{
    return lookup_span(lookup, slice_ts(lookup->model, slice), slice_dur(lookup->model, slice));
}

RowId lookup_slice_at(Lookup *lookup, Utid utid, int64_t ts, int64_t *until)
{
    const Model *model = lookup->model;
    RowSpan slices = lookup_thread_slices(lookup, utid);
    size_t started = slices.len ? lookup_count_from(slice_table(model), slices, ts,
                                                    &lookup->slice_positions[utid])
                                : 0;
    *until = started < slices.len ? slice_ts(model, slices.rows[started]) : INT64_MAX;

    RowId slice = started ? slices.rows[started - 1] : NO_ROW;
    while (slice != NO_ROW && lookup_slice_span(lookup, slice).end <= ts)
        slice = slice_parent_id(model, slice);
    if (slice != NO_ROW)
        *until = MIN_OF(*until, lookup_slice_span(lookup, slice).end);
    return slice;
}

Utid lookup_find_thread(Lookup *lookup, int64_t tid, int64_t ts)
{
    RowSpan holders = find(lookup, &lookup->threads, TABLE_thread, thread_column_tid, tid);
    /* An unknown start is null, which is earlier than any time. */
    for (size_t i = holders.len; i-- > 0;)
        if (thread_start_ts(lookup->model, holders.rows[i]) <= ts)
            return holders.rows[i];
    return NO_ROW;
}

static const SliceMeanings *meanings_of(Lookup *lookup)
{
    if (!lookup->meanings)
        lookup->meanings = slice_meanings_of(lookup->model);
    return lookup->meanings;
}

RowList lookup_search(Lookup *lookup, uint64_t roles)
{
    return slice_meanings_find(lookup->arena, meanings_of(lookup), roles);
}

const SliceMeaning *lookup_meaning(Lookup *lookup, RowId slice)
{
    return slice_meaning(meanings_of(lookup), slice_name(lookup->model, slice));
}

RowId lookup_own_slice(Lookup *lookup, RowId slice)
{
    for (int i = 0; slice != NO_ROW && i < LOOKUP_MOST_ANCESTORS; i++) {
        if (!lookup_meaning(lookup, slice)->pattern)
            return slice;
        slice = slice_parent_id(lookup->model, slice);
    }
    return NO_ROW;
}
