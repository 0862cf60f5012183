/* Reads the head of a statement: what it defines, with which parameters and columns. */
#pragma once

#include "sql/lang/tokens.h"

typedef enum {
    STATEMENT_SQLITE, /* Anything that SQLite runs itself. It has a name if it creates a table. */
    STATEMENT_TABLE,
    STATEMENT_VIEW,
    STATEMENT_FUNCTION,
    STATEMENT_DELEGATE, /* Another name for the function that `returns` names. */
    STATEMENT_TABLE_FUNCTION,
    STATEMENT_MACRO,
    STATEMENT_SPAN_JOIN, /* `returns` is the kind of join, and `body` its arguments. */
    STATEMENT_INDEX,     /* `returns` is the table, and `body` the columns. */
    STATEMENT_DROP_INDEX,
    STATEMENT_INCLUDE,
} StatementKind;

typedef struct {
    const char *name, *type;
    const Token *token; /* Its comment is in `before`. */
} Parameter;

typedef VEC(Parameter) ParameterList;

typedef struct {
    StatementKind kind;
    const Source *source;
    Tokens tokens, body;
    const char *name;
    const Token *name_token;
    bool replaces, is_optional; /* OR REPLACE, and IF NOT EXISTS. */
    bool is_variadic;           /* The last parameter ends in three dots. */
    ParameterList parameters, columns;
    const char *returns;
} Statement;

/* Functions, macros and everything that stands after FROM may share a name. */
typedef enum { NAMES_TABLE, NAMES_FUNCTION, NAMES_MACRO, NAMES_NOTHING } NameKind;

bool statement_parse(Arena *arena, const Source *source, Tokens tokens, Statement *statement,
                     Error *err);
/* SELECT IMPORT(...), CREATE_FUNCTION(...) or CREATE_VIEW_FUNCTION(...), which older scripts use.
 * They are read as the statements that replaced them. */
bool statement_is_legacy_call(Tokens tokens);
NameKind statement_name_kind(const Statement *statement);

typedef enum { HOLDS_INTEGER, HOLDS_REAL, HOLDS_TEXT, HOLDS_BYTES, HOLDS_ANYTHING } TypeClass;

/* What a PerfettoSQL type such as DURATION or JOINID(slice.id) holds. */
TypeClass statement_type_class(const char *type);
