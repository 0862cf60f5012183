/* Spares a node the rows that the query around it would only throw away, as when a view has a
 * window for each thread and is asked for one thread. */
#pragma once

#include "sql/planner/node.h"

/* Call it before the input's node first runs. The stream keeps its conditions too. */
void push_down_conditions(Run *run, const Stream *stream, const Input *input);
