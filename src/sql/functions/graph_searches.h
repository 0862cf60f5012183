/* The aggregates behind the modules graphs.*: _graph_depth_first, _graph_breadth_first and
 * _graph_dominators. Each takes an edge's source and target, where a null source makes the target
 * a start, and gives a JSON object from each node that it reached to that node's parent. */
#pragma once

#include "sql/connection.h"

bool graph_searches_register(SqlEngine *engine, Error *err);
