#include "model/flows.h"

#include "model/stats.h"

static const Stat stat_no_slice = {"flow_no_enclosing_slice", SEVERITY_ERROR,
                                   "flow events outside any slice"};
static const Stat stat_duplicate = {"flow_duplicate_id", SEVERITY_ERROR,
                                    "flows that began while their id was in use"};
static const Stat stat_lone_step = {"flow_step_without_start", SEVERITY_INFO,
                                    "steps of flows whose start was not recorded"};
static const Stat stat_lone_end = {"flow_end_without_start", SEVERITY_INFO,
                                   "ends of flows whose start was not recorded"};

/* Where a flow is: its args, then its latest slice. */
typedef uint64_t Place;
#define NOWHERE UINT64_MAX

typedef struct FlowArrival {
    uint64_t id;
    Place from;
} Arrival;

/* The legacy flows of an id that has ended, or has started twice. */
typedef struct FlowReuse {
    VEC(Place) starts; /* Those that came while it was open. */
    size_t ends;       /* Since the first of them. */
} Reuse;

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

static void add_hop(Model *model, uint64_t id, Place from, RowId slice)
{
    RowId latest = (RowId)from;
    bool forward = latest <= slice || slice_ts(model, latest) == slice_ts(model, slice);
    flow_append(model, &(FlowRow){forward ? latest : slice, forward ? slice : latest, (int64_t)id,
                                  (ArgSetId)(from >> 32)});
}

static bool hop(Flows *flows, uint64_t id, RowId slice, const Stat *if_unknown)
{
    Model *model = flows->model;
    uint64_t *open = intmap_find(&flows->open, id);
    if (slice == NO_ROW || !open) {
        stats_add(model, slice == NO_ROW ? &stat_no_slice : if_unknown, 1);
        return false;
    }
    add_hop(model, id, *open, slice);
    *open = intmap_pair((ArgSetId)(*open >> 32), slice);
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

static void end_flow(Flows *flows, uint64_t id, RowId slice)
{
    if (hop(flows, id, slice, &stat_lone_end))
        intmap_remove(&flows->open, id);
}

void flows_pass(Flows *flows, uint64_t id, RowId slice, bool ends)
{
    if (flows_is_open(flows, id))
        (ends ? end_flow : flows_step)(flows, id, slice);
    else if (!ends)
        flows_begin(flows, id, slice, NO_ROW);
}

static Reuse *reuse_of(Flows *flows, uint64_t id)
{
    bool is_new;
    uint64_t *number = intmap_slot(flows->arena, &flows->reused, id, &is_new);
    if (is_new) {
        *number = flows->reuses.len;
        VEC_PUSH(flows->arena, &flows->reuses, (Reuse){0});
    }
    return &flows->reuses.items[*number];
}

void flows_start_legacy(Flows *flows, uint64_t id, RowId slice, ArgSetId args)
{
    if (slice == NO_ROW || !flows_is_open(flows, id)) {
        flows_begin(flows, id, slice, args);
        return;
    }
    Reuse *reuse = reuse_of(flows, id);
    if (reuse->ends == 0) {
        stats_add(flows->model, &stat_duplicate, 1);
        VEC_PUSH(flows->arena, &reuse->starts, intmap_pair(args, slice));
        return;
    }
    /* Starts that are still waiting go too, so that one lost end does not shift every later pair.
     */
    reuse->starts.len = reuse->ends = 0;
    intmap_put(flows->arena, &flows->open, id, intmap_pair(args, slice));
}

/* The place that an end comes from. The last start stays, for any further ends. */
static Place take_start(Flows *flows, uint64_t id)
{
    uint64_t *open = intmap_find(&flows->open, id);
    if (!open)
        return NOWHERE;
    Place from = *open;
    Reuse *reuse = reuse_of(flows, id);
    if (reuse->ends < reuse->starts.len)
        *open = reuse->starts.items[reuse->ends];
    reuse->ends++;
    return from;
}

void flows_finish_legacy(Flows *flows, uint64_t id, RowId slice)
{
    Place from = take_start(flows, id);
    if (slice == NO_ROW || from == NOWHERE)
        stats_add(flows->model, slice == NO_ROW ? &stat_no_slice : &stat_lone_end, 1);
    else
        add_hop(flows->model, id, from, slice);
}

static bool awaits_end(Flows *flows, uint64_t id)
{
    const Reuse *reuse = reuse_of(flows, id);
    return flows_is_open(flows, id) && reuse->ends <= reuse->starts.len;
}

void flows_finish_at_next(Flows *flows, uint64_t id, RowId track)
{
    /* Its start may be yet to come, at the same time on another thread. */
    Arrival arrival = {.id = id, .from = awaits_end(flows, id) ? take_start(flows, id) : NOWHERE};
    VEC_EXTEND_TO(flows->arena, &flows->waiting, (size_t)track + 1);
    VEC_PUSH(flows->arena, &flows->waiting.items[track], arrival);
}

void flows_arrive(Flows *flows, RowId track, RowId slice)
{
    FlowArrivals *waiting = &flows->waiting.items[track];
    for (size_t i = 0; i < waiting->len; i++) {
        Arrival arrival = waiting->items[i];
        if (arrival.from == NOWHERE)
            flows_finish_legacy(flows, arrival.id, slice);
        else
            add_hop(flows->model, arrival.id, arrival.from, slice);
    }
    waiting->len = 0;
}
