/* Links slices during an import. A flow with an id passes through any number of slices, and each
 * hop becomes a row of `flow`, from the earlier slice to the later. Wherever a slice is NO_ROW,
 * nothing is linked. Such slices must have been added in order of time. */
#pragma once

#include "base/intmap.h"
#include "model/args.h"
#include "model/schema_trace.h"

typedef VEC(struct FlowArrival) FlowArrivals;

typedef struct Flows {
    Arena *arena;
    Model *model;
    IntMap open;   /* From id to where the flow is. */
    IntMap reused; /* From id to its place in `reuses`. */
    VEC(struct FlowReuse) reuses;
    VEC(FlowArrivals) waiting; /* By track. */
} Flows;

/* Lives as long as `arena`. One for each model. */
Flows *flows_new(Arena *arena, Model *model);

/* A hop between two slices that the caller has matched itself. */
void flows_link(Model *model, RowId slice_out, RowId slice_in);

bool flows_is_open(const Flows *flows, uint64_t id);
/* `args`, which may be NO_ROW, goes on each of the flow's hops. */
void flows_begin(Flows *flows, uint64_t id, RowId slice, ArgSetId args);
void flows_step(Flows *flows, uint64_t id, RowId slice);
/* Leads on to the slice, but leaves the flow where it was, so that it can lead to others too. */
void flows_branch(Flows *flows, uint64_t id, RowId slice);
/* Steps or ends the flow if it is open, and otherwise begins it unless it `ends`. */
void flows_pass(Flows *flows, uint64_t id, RowId slice, bool ends);

/* Any thread may make a hint. With it, the flow can be fetched from memory before it is needed. */
static inline uint32_t flows_hint(uint64_t id)
{
    return (uint32_t)hash_u64(id);
}

__attribute__((always_inline)) static inline void flows_prefetch(const Flows *flows, uint32_t hint)
{
    intmap_prefetch_hashed(&flows->open, hint);
}

/* The phases s and f, whose ids are used again. Where several starts come before the first end, the
 * ends take them in order. Any further ends lead from the last. */
void flows_start_legacy(Flows *flows, uint64_t id, RowId slice, ArgSetId args);
void flows_finish_legacy(Flows *flows, uint64_t id, RowId slice);
/* Lets such a flow arrive at whichever slice next starts on the track. An importer that uses this
 * must tell of each slice it starts. */
void flows_finish_at_next(Flows *flows, uint64_t id, RowId track);

/* The slow way of flows_slice_started. */
void flows_arrive(Flows *flows, RowId track, RowId slice);

static inline void flows_slice_started(Flows *flows, RowId track, RowId slice)
{
    if (UNLIKELY(track < flows->waiting.len) && slice != NO_ROW)
        flows_arrive(flows, track, slice);
}
