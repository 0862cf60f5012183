/* GROUP BY, aggregates and DISTINCT. */
#pragma once

#include "sql/planner/node.h"

/* Computes every column of a NODE_GROUP. Groups come in the order of their first rows. */
void group_run(Run *run, Arena *scratch, Node *node);
