/* Links slices during an import. A flow with an id passes through any number of slices, and each
 * hop becomes a row of `flow`, from the earlier slice to the later. Wherever a slice is NO_ROW,
 * nothing is linked. Such slices must have been added in order of time. */
#pragma once

#include "model/args.h"
#include "model/schema_trace.h"

typedef struct Flows Flows;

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
void flows_end(Flows *flows, uint64_t id, RowId slice);

/* The phases s and f, whose ids are used again. Where several starts come before the first end, the
 * ends take them in order. Any further ends lead from the last. */
void flows_start_legacy(Flows *flows, uint64_t id, RowId slice, ArgSetId args);
void flows_finish_legacy(Flows *flows, uint64_t id, RowId slice);
/* Lets such a flow arrive at whichever slice next starts on the track. An importer that uses this
 * must tell of each slice it starts. */
void flows_finish_at_next(Flows *flows, uint64_t id, RowId track);
void flows_slice_started(Flows *flows, RowId track, RowId slice);
