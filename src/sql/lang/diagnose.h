/* Makes errors useful: where in the text, which name was probably meant, and whether the name is
 * one of Perfetto's that Sonde lacks. Functions that return bool return false. */
#pragma once

#include "sql/connection.h"
#include "sql/lang/statement.h"

/* The table or function that a message of SQLite's says is missing. `name` points into it. */
NameKind diagnose_missing_name(const char *message, const char **name);

/* Adds to the message in `err`, which SQLite gave for these tokens. `place` may be NULL. */
bool diagnose_statement(SqlEngine *engine, const Source *source, Tokens tokens, const Token *place,
                        Error *err);
/* NAMES_NOTHING stands for a module. */
bool diagnose_unknown(SqlEngine *engine, const Source *source, const Token *place, NameKind kind,
                      const char *name, Error *err);
bool diagnose_taken_name(const Statement *statement, Error *err);
