/* Runs statements that give no result. */
#pragma once

#include "sql/connection.h"
#include "sql/lang/statement.h"

/* Any rows are discarded. It has a guard of its own, so it always returns. */
bool define_run(SqlEngine *engine, const Statement *statement, bool is_built_in, Error *err);

/* `*type` is "table", "view", or NULL if SQLite has none by this name yet. */
bool define_existing_type(SqlEngine *engine, const char *name, const char **type, Error *err);
/* Drops the table or view that the statement replaces, or fails if it may not. */
bool define_make_way(SqlEngine *engine, const Statement *statement, Error *err);
/* For each declared column, its position in `query`. They must have the same names. */
bool define_match_columns(const Statement *statement, sqlite3_stmt *query, int *order, Error *err);
