/* Has SQLite compute a part of a statement that the planner does not know, and takes the rows. */
#pragma once

#include "sql/planner/binder.h"

#define DELEGATE_ALL_ROWS SIZE_MAX

/* `table` is as in FROM, and `row_count` how many of its rows are wanted. False if SQLite cannot
 * run it alone, as when it names a column from outside. */
bool delegate_table(Binder *binder, const WithScope *with, Tokens table, size_t row_count,
                    Bound *bound);
bool delegate_select(Binder *binder, const WithScope *with, const Select *select, size_t row_count,
                     Bound *bound);

/* `SELECT * FROM` the table, until `arena` is freed. NULL on failure. */
sqlite3_stmt *delegate_prepare(Run *run, Arena *arena, const WithScope *with, Tokens table);
