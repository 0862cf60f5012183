#include "analysis/trace/slice_totals.h"

#include "analysis/facts/app.h"
#include "analysis/facts/identity.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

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
    Out *buffer;
    StrPool *names;         /* Its ids are positions in `totals`, from 1. */
    uint32_t *name_of_text; /* The same, by the model's StrId; zero until seen. */
    SliceTotals totals;
} Tally;

static SliceTotal *total_for(Tally *tally, StrId text)
{
    uint32_t *name = &tally->name_of_text[text.index];
    if (UNLIKELY(*name == 0)) {
        tally->buffer->len = 0;
        StrId id = strpool_intern(tally->names,
                                  tally->namer(model_text(tally->model, text), tally->buffer));
        if (id.index > tally->totals.len)
            VEC_PUSH(tally->arena, &tally->totals, (SliceTotal){strpool_get(tally->names, id)});
        *name = id.index;
    }
    return &tally->totals.items[*name - 1];
}

static void add_slice(Tally *tally, StrId name, int64_t dur, RowId parent, bool is_on_main_thread)
{
    SliceTotal *total = total_for(tally, name);
    total->count++;
    total->unfinished += dur < 0;
    if (dur <= 0)
        return;
    total->total = wrapping_add(total->total, dur);
    total->self = wrapping_add(total->self, dur);
    total->on_main_thread = wrapping_add(total->on_main_thread, is_on_main_thread ? dur : 0);
    total->longest = MAX_OF(total->longest, dur);
    if (parent != NO_ROW && slice_dur(tally->model, parent) >= 0) {
        SliceTotal *above = total_for(tally, slice_name(tally->model, parent));
        above->self = wrapping_sub(above->self, dur);
    }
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
    Tally tally = {arena,
                   model,
                   namer,
                   out_to_memory(arena),
                   strpool_new(arena),
                   ARENA_ARRAY(arena, uint32_t, strpool_id_limit(model->store.strings))};
    const bool *counts = counted_tracks(arena, model, in_app);
    bool *is_main = ARENA_ARRAY(arena, bool, track_row_count(model));
    for (RowId track = 0; track < track_row_count(model); track++)
        is_main[track] = track_utid(model, track) != NO_ROW &&
                         thread_is_main_thread(model, track_utid(model, track)) == 1;
    for (RowId row = 0; row < slice_row_count(model); row++)
        if (counts[slice_track_id(model, row)])
            add_slice(&tally, slice_name(model, row), slice_dur(model, row),
                      slice_parent_id(model, row), is_main[slice_track_id(model, row)]);
    return tally.totals;
}
