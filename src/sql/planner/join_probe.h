/* Takes a batch through the joins of a pipeline. Rows keep the order that nested loops give. */
#pragma once

#include "sql/planner/pipeline.h"

/* One part of a running pipeline. */
typedef struct {
    const Pipeline *pipeline;
    Worker *worker;
    Sink sink;
    size_t part;
} Flow;

/* From step `number` on. It may change the batch. False once the sink needs no more rows. */
bool join_probe(const Flow *flow, size_t number, Batch *batch);
