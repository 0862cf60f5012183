#include "model/flows.h"

#include "base/intmap.h"
#include "model/stats.h"

static const Stat stat_no_slice = {"flow_no_enclosing_slice", SEVERITY_ERROR,
                                   "flow events outside any slice"};
static const Stat stat_duplicate = {"flow_duplicate_id", SEVERITY_ERROR,
                                    "flows that began while their id was in use"};
static const Stat stat_lone_step = {"flow_step_without_start", SEVERITY_INFO,
                                    "steps of flows whose start was not recorded"};
static const Stat stat_lone_end = {"flow_end_without_start", SEVERITY_INFO,
                                   "ends of flows whose start was not recorded"};

typedef VEC(uint64_t) FlowIds;

struct Flows {
    Arena *arena;
    Model *model;
    IntMap open;          /* From id to its args, then its latest slice. */
    VEC(FlowIds) waiting; /* By track. */
};

Flows *flows_new(Arena *arena, Model *model)
{
    Flows *flows = ARENA_NEW(arena, Flows);
    flows->arena = arena;
    flows->model = model;
    return flows;
}

void flows_link(Model *model, RowId slice_out, RowId slice_in)
{
    if (slice_out != NO_ROW && slice_in != NO_ROW)
        flow_append(model, &(FlowRow){slice_out, slice_in, CELL_NULL, NO_ROW});
}

bool flows_is_open(const Flows *flows, uint64_t id)
{
    return intmap_find(&flows->open, id) != NULL;
}

void flows_begin(Flows *flows, uint64_t id, RowId slice, ArgSetId args)
{
    if (slice == NO_ROW)
        stats_add(flows->model, &stat_no_slice, 1);
    else if (flows_is_open(flows, id))
        stats_add(flows->model, &stat_duplicate, 1);
    else
        intmap_put(flows->arena, &flows->open, id, intmap_pair(args, slice));
}

static bool hop(Flows *flows, uint64_t id, RowId slice, const Stat *if_unknown)
{
    Model *model = flows->model;
    uint64_t *open = intmap_find(&flows->open, id);
    if (slice == NO_ROW || !open) {
        stats_add(model, slice == NO_ROW ? &stat_no_slice : if_unknown, 1);
        return false;
    }
    RowId latest = (RowId)*open;
    ArgSetId args = (ArgSetId)(*open >> 32);
    bool forward = latest <= slice || slice_ts(model, latest) == slice_ts(model, slice);
    flow_append(model,
                &(FlowRow){forward ? latest : slice, forward ? slice : latest, (int64_t)id, args});
    *open = intmap_pair(args, slice);
    return true;
}

void flows_step(Flows *flows, uint64_t id, RowId slice)
{
    hop(flows, id, slice, &stat_lone_step);
}

void flows_branch(Flows *flows, uint64_t id, RowId slice)
{
    uint64_t before = intmap_get(&flows->open, id, 0);
    if (hop(flows, id, slice, &stat_lone_end))
        intmap_put(flows->arena, &flows->open, id, before);
}

void flows_end(Flows *flows, uint64_t id, RowId slice)
{
    if (hop(flows, id, slice, &stat_lone_end))
        intmap_remove(&flows->open, id);
}

void flows_end_at_next(Flows *flows, uint64_t id, RowId track)
{
    VEC_EXTEND_TO(flows->arena, &flows->waiting, (size_t)track + 1);
    VEC_PUSH(flows->arena, &flows->waiting.items[track], id);
}

void flows_slice_started(Flows *flows, RowId track, RowId slice)
{
    if (track >= flows->waiting.len || slice == NO_ROW)
        return;
    FlowIds *waiting = &flows->waiting.items[track];
    for (size_t i = 0; i < waiting->len; i++)
        flows_end(flows, waiting->items[i], slice);
    waiting->len = 0;
}
