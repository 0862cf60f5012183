#include "analysis/trace/slice_totals.h"

#include "analysis/facts/app.h"
#include "analysis/facts/identity.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"
#include "store/table_shares.h"

Bytes slice_name_without_last_number(Bytes name, Out *buffer)
{
    (void)buffer;
    int64_t number;
    size_t space = bytes_find_last_byte(name, ' ');
    bool has_number =
        space != BYTES_NOT_FOUND && bytes_to_int(bytes_skip(name, space + 1), &number);
    return has_number && space > 0 ? bytes_take(name, space) : name;
}

typedef struct {
    Arena *arena;
    const Model *model;
    SliceNamer namer;
    const bool *counts, *is_main; /* By track. */
    RowId first, end;
    int64_t end_ts; /* Of the recording. */

    Out *buffer;
    StrPool *names;         /* Its ids are positions in `totals`. */
    uint32_t *name_of_text; /* The same, by the model's StrId; zero until seen. */
    SliceTotals totals;     /* The first takes what counts for nothing, which spares a branch. */
} Tally;

static uint32_t place_of_name(Tally *tally, Bytes name)
{
    StrId id = strpool_intern(tally->names, name);
    if (id.index == tally->totals.len)
        VEC_PUSH(tally->arena, &tally->totals, (SliceTotal){strpool_get(tally->names, id)});
    return id.index;
}

static inline uint32_t place_of(Tally *tally, StrId text)
{
    uint32_t *place = &tally->name_of_text[text.index];
    if (UNLIKELY(*place == 0)) {
        tally->buffer->len = 0;
        *place = place_of_name(tally, tally->namer(model_text(tally->model, text), tally->buffer));
    }
    return *place;
}

static void add_block(Tally *tally, RowId first)
{
    const Model *model = tally->model;
    Cell tracks[BLOCK_ROWS], durations[BLOCK_ROWS], cells[BLOCK_ROWS];
    size_t count = table_read_block(slice_table(model), slice_column_track_id, first, tracks);
    table_read(slice_table(model), slice_column_dur, first, count, durations);
    table_read(slice_table(model), slice_column_name, first, count, cells);
    /* Which total each slice's children are taken from. The last is for those without a parent. */
    uint32_t parents[BLOCK_ROWS + 1];
    parents[BLOCK_ROWS] = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t place = tally->counts[tracks[i]] ? place_of(tally, cell_to_text(cells[i])) : 0;
        SliceTotal *total = &tally->totals.items[place];
        parents[i] = durations[i] < 0 ? 0 : place;
        total->count++;
        if (UNLIKELY(durations[i] < 0)) {
            total->unfinished++;
            total->open = wrapping_add(
                total->open, wrapping_sub(tally->end_ts, slice_ts(model, first + (RowId)i)));
        }
        int64_t dur = durations[i] = place ? MAX_OF(durations[i], 0) : 0;
        total->total = wrapping_add(total->total, dur);
        total->self = wrapping_add(total->self, dur);
        total->on_main_thread =
            wrapping_add(total->on_main_thread, dur * tally->is_main[tracks[i]]);
        total->longest = MAX_OF(total->longest, dur);
    }
    table_read(slice_table(model), slice_column_parent_id, first, count, cells);
    for (size_t i = 0; i < count; i++) {
        uint64_t at = (uint64_t)cells[i] - first;
        uint32_t place = parents[at < count ? at : BLOCK_ROWS];
        if (UNLIKELY((at >= count) & (cells[i] != CELL_NULL) & (durations[i] > 0)) &&
            slice_dur(model, (RowId)cells[i]) >= 0)
            place = place_of(tally, slice_name(model, (RowId)cells[i]));
        SliceTotal *above = &tally->totals.items[place];
        above->self = wrapping_sub(above->self, durations[i]);
    }
}

static bool add_share(void *tallies, size_t index, Error *err)
{
    (void)err;
    Tally *tally = (Tally *)tallies + index;
    tally->buffer = out_to_memory(tally->arena);
    tally->names = strpool_new(tally->arena);
    tally->name_of_text =
        ARENA_ARRAY(tally->arena, uint32_t, strpool_id_limit(tally->model->store.strings));
    VEC_PUSH(tally->arena, &tally->totals, (SliceTotal){0});
    for (uint64_t first = tally->first; first < tally->end; first += BLOCK_ROWS)
        add_block(tally, (RowId)first);
    return true;
}

static void join_share(Tally *whole, const Tally *share)
{
    for (size_t i = 1; i < share->totals.len; i++) {
        const SliceTotal *part = &share->totals.items[i];
        uint32_t place = place_of_name(whole, part->name);
        SliceTotal *total = &whole->totals.items[place];
        total->count += part->count;
        total->unfinished += part->unfinished;
        total->open = wrapping_add(total->open, part->open);
        total->total = wrapping_add(total->total, part->total);
        total->self = wrapping_add(total->self, part->self);
        total->on_main_thread = wrapping_add(total->on_main_thread, part->on_main_thread);
        total->longest = MAX_OF(total->longest, part->longest);
    }
    arena_free(share->arena);
}

static const bool *counted_tracks(Arena *arena, const Model *model, const bool *in_app)
{
    bool *counts = ARENA_ARRAY(arena, bool, track_row_count(model));
    for (RowId track = 0; track < track_row_count(model); track++)
        counts[track] = app_has_process(in_app, identity_track_process(model, track));
    for (RowId frame = 0; frame < frame_timeline_row_count(model); frame++)
        counts[slice_track_id(model, frame_timeline_slice_id(model, frame))] = false;
    return counts;
}

SliceTotals slice_totals_measure(Arena *arena, const Model *model, const bool *in_app,
                                 SliceNamer namer)
{
    const bool *counts = counted_tracks(arena, model, in_app);
    bool *is_main = ARENA_ARRAY(arena, bool, track_row_count(model));
    for (RowId track = 0; track < track_row_count(model); track++)
        is_main[track] = track_utid(model, track) != NO_ROW &&
                         thread_is_main_thread(model, track_utid(model, track)) == 1;

    int64_t end_ts = notes_bounds(model).end;
    size_t count = table_share_count(slice_table(model));
    Tally *shares = ARENA_ARRAY(arena, Tally, count);
    for (size_t i = 0; i < count; i++)
        shares[i] = (Tally){.arena = arena_new(arena),
                            .model = model,
                            .namer = namer,
                            .counts = counts,
                            .is_main = is_main,
                            .end_ts = end_ts,
                            .first = table_share_start(slice_table(model), i, count),
                            .end = table_share_start(slice_table(model), i + 1, count)};
    table_shares_run(count, add_share, shares);
    for (size_t i = 1; i < count; i++)
        join_share(&shares[0], &shares[i]);
    SliceTotals totals = shares[0].totals;
    memmove(totals.items, totals.items + 1, --totals.len * sizeof *totals.items);
    return totals;
}
