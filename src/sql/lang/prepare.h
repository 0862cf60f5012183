/* Turns tokens into a statement of SQLite's: expands macros, sets up whatever built-in table or
 * function turns out to be missing, and explains failures. Not for use inside a callback. */
#pragma once

#include "sql/connection.h"
#include "sql/lang/tokens.h"

typedef enum {
    PREPARE_TO_RUN,
    PREPARE_UNPLANNED, /* To be run by SQLite alone. */
    /* Only its columns matter, so no table is loaded. It must not be stepped. */
    PREPARE_TO_DESCRIBE,
} PreparePurpose;

/* It is finalized with `arena`. NULL on failure. */
sqlite3_stmt *prepare_tokens(SqlEngine *engine, Arena *arena, const Source *source, Tokens tokens,
                             PreparePurpose purpose, Error *err);
/* To run it for all its rows. Sets `*rows` to those, if the planner has computed them already. */
sqlite3_stmt *prepare_to_store(SqlEngine *engine, Arena *arena, const Source *source, Tokens tokens,
                               struct Relation **rows, Error *err);
/* To describe `SELECT * FROM` the table that `name` names. */
sqlite3_stmt *prepare_table(SqlEngine *engine, Arena *arena, const Source *source,
                            const Token *name, Error *err);
