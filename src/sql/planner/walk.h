/* Table functions that walk from an id, such as descendant_slice, where the id comes from a join.
 *
 * The node is on demand: it is told the distinct ids, and then joined by its first column, which is
 * the id that each row was found from. Its other columns read the one input of its stream. */
#pragma once

#include "sql/planner/node.h"

enum { WALK_START_COLUMN };

static inline bool input_is_walk(const Input *input)
{
    return input->node && input->node->kind == NODE_WALK;
}

/* Computes the `missing` columns of a NODE_WALK. */
void walk_run(Run *run, Arena *scratch, Node *node, const bool *missing);
