/* Spares reading all of a large set of intervals that only a few others can meet, such as every
 * thread's states for the sake of one thread's slices. */
#pragma once

#include "sql/planner/node.h"

/* Runs the arm of a NODE_OVERLAP that has the smallest tables, and filters the others by it. */
void overlap_narrow(Run *run, const Node *node);
