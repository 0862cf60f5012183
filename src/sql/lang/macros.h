/* CREATE PERFETTO MACRO, and the expansion of `name!(arguments)`. */
#pragma once

#include "sql/connection.h"
#include "sql/lang/statement.h"

enum { MACROS_MAX_DEPTH = 64, MACROS_MAX_TOKENS = 2 * 1000 * 1000 };

typedef struct Macro {
    const char *name;
    StringList parameters;
    Tokens body;
} Macro;

/* Copies what it keeps. */
bool macros_define(SqlEngine *engine, const Statement *statement, Error *err);
bool macros_expand(SqlEngine *engine, Arena *arena, const Source *source, Tokens *tokens,
                   Error *err);
