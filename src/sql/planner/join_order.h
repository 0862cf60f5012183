/* Chooses which input of a stream to scan, in what order to join the others, and by what. */
#pragma once

#include "sql/planner/pipeline.h"

/* Sets the pipeline's `scanned`, `filters` and `steps`. False if it stopped the run. */
bool join_order_choose(Pipeline *pipeline);

/* If the condition says that the row number of `input` equals something else, that. */
Expr *join_row_id_source(const Expr *condition, const Input *input);

/* A bit for the slot of each input that it reads. */
typedef uint32_t InputSet;

InputSet join_inputs_of(const Expr *expr);

static inline InputSet join_bit(const Input *input)
{
    return (InputSet)1 << input->slot;
}
