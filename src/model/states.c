#include "model/states.h"

#include "base/intmap.h"
#include "model/slices.h"

/* Each repeat of a state stores its args anew, so they must not pile up without end. */
enum { MAX_MERGED_ARGS = 256 };

struct States {
    Arena *arena;
    Model *model;
    IntMap current; /* From a track to its row. */
};

States *states_new(Arena *arena, Model *model)
{
    States *states = ARENA_NEW(arena, States);
    *states = (States){.arena = arena, .model = model};
    return states;
}

void states_change(States *states, const StateChange *change)
{
    Model *model = states->model;
    RowId row = (RowId)intmap_get(&states->current, change->track, NO_ROW);
    if (row != NO_ROW && str_same(track_state_value(model, row), change->value)) {
        ArgSetId known = track_state_arg_set_id(model, row);
        if (args_count(model, known) <= MAX_MERGED_ARGS)
            track_state_set_arg_set_id(model, row, args_merge(model, known, change->args));
        return;
    }
    if (row != NO_ROW)
        track_state_set_dur(model, row, wrapping_sub(change->ts, track_state_ts(model, row)));
    TrackStateRow next = {.ts = change->ts,
                          .dur = DUR_UNFINISHED,
                          .track_id = change->track,
                          .category = change->category,
                          .value = change->value,
                          .arg_set_id = change->args};
    intmap_put(states->arena, &states->current, change->track,
               change->value.index ? track_state_append(model, &next) : NO_ROW);
}
