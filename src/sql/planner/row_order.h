/* SQL leaves the order of rows open, but it shows: in a result without ORDER BY, in ties, in the
 * last digit of a sum of reals. The planner joins in an order of its own, so where it shows, rows
 * are sorted into the order of SQLite's nested loops, which its plan for the statement tells. */
#pragma once

#include "sql/planner/pipeline.h"

/* `order`, followed by what breaks its ties as SQLite would. That is often nothing. */
Order row_order_complete(const Pipeline *pipeline, Order order);

/* Whether the expression is a table's column that ascends. SQLite reads such a table backwards for
 * a descending order, so the last of the rows that tie comes first. Otherwise the first does. */
bool row_order_is_stored(const Expr *key);

/* Whether rows that agree in `keys` must also agree in `column`. */
bool row_order_is_fixed_by(const Pipeline *pipeline, ExprList keys, const Expr *column);
