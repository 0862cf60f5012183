/* Window functions. */
#pragma once

#include "sql/planner/node.h"

/* Computes the `missing` columns of a NODE_WINDOW. Rows come in the window's order. */
void window_run(Run *run, Arena *scratch, Node *node, const bool *missing);
