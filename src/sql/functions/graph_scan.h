/* The function behind the module graphs.scan: _scan_rows(edges, starts, step, waits, ignored).
 *
 * `edges` and `starts` are packed rows (packed_rows.h), and so is the result. Each row of `starts`,
 * and each that the query `step` gives, is a node and its values. It joins the result, and a copy
 * goes to each of the node's successors as input for a later run of `step`, whose one parameter is
 * those rows. With `waits`, a node's inputs all come in one run. */
#pragma once

#include "sql/connection.h"

bool graph_scan_register(SqlEngine *engine, Error *err);
