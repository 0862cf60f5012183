/* Hands the planner's rows to SQLite, as tables that last as long as the statement. */
#pragma once

#include "sql/planner/binder.h"

/* Runs `bound`, and shows its rows as a table whose columns are c0, c1 and so on, declared as those
 * of `described` are. It lasts as long as `arena`. NULL if the run stops. */
Relation *lend_rows(Binder *binder, Arena *arena, Bound bound, sqlite3_stmt *described,
                    size_t most_cells);

/* For a statement that SQLite must run: computes the subqueries, views and CTEs in it that the
 * planner knows and that group, sort or limit many rows. Returns `tokens` with those replaced by
 * their results, or NULL if there are none. `select` is parsed from a part of `tokens`. */
const char *lend_subqueries(const Binder *binder, Arena *arena, Tokens tokens,
                            const Select *select);
