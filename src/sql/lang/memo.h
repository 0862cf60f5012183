/* EXPERIMENTAL_MEMOIZE: a function that remembers its result for each list of arguments, until a
 * statement changes what it may read. It may recurse far deeper than SQL_MAX_CALL_DEPTH. */
#pragma once

#include "sql/lang/routine.h"

/* For every scalar function of this name. It may be called from SQLite, and has its own guard. */
bool memo_enable(SqlEngine *engine, const char *name, Error *err);
/* Sets the result of `context`, unless it fails. */
bool memo_call(Routine *routine, sqlite3_context *context, sqlite3_value **arguments, Error *err);
/* Frees what is remembered. `memo` may be NULL. */
void memo_forget(Memo *memo);
