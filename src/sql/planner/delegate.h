/* Has SQLite compute a part of a statement that the planner does not know, and takes the rows. */
#pragma once

#include "sql/planner/binder.h"

typedef enum {
    DELEGATE_FIRST_ROW,
    /* All, unless they are many. SQLite alone may need only a few, and they may never end. */
    DELEGATE_FEW_ROWS,
    DELEGATE_ALL_ROWS,
} Delegation;

/* `table` is as in FROM. False if SQLite cannot run it alone, as when it names a column from
 * outside. */
bool delegate_table(Binder *binder, const WithScope *with, Tokens table, Delegation wanted,
                    Bound *bound);
bool delegate_select(Binder *binder, const WithScope *with, const Select *select, Delegation wanted,
                     Bound *bound);

/* `SELECT * FROM` the table, until `arena` is freed. NULL on failure. */
sqlite3_stmt *delegate_prepare(Run *run, Arena *arena, const WithScope *with, Tokens table);
