/* The SQL functions that are written in C. Others are in the prelude. */
#pragma once

#include "sql/connection.h"

typedef void (*SqlCallback)(sqlite3_context *context, int count, sqlite3_value **arguments);

enum { FUNCTION_ANY_COUNT = -1 };

typedef struct {
    const char *name; /* NULL ends a list. */
    int least, most;  /* Arguments. */
    const char *parameters, *doc;
    SqlCallback call; /* For an aggregate, its step. Its user data is the engine. */
    /* An aggregate has `finish`; one that can be a window function has all three. */
    void (*finish)(sqlite3_context *context);
    void (*value)(sqlite3_context *context);
    SqlCallback remove;
    /* The SQLite that has this built in, if any does. */
    int in_sqlite_since;
} SqlFunction;

extern const SqlFunction recording_functions[], text_functions[], regexp_functions[],
    aggregate_functions[], layout_functions[];
extern const SqlFunction *const all_function_lists[]; /* Ends with NULL. */

bool functions_register(SqlEngine *engine, Error *err);
/* Gives one of these functions another name, which takes `count` arguments. */
bool functions_add_alias(SqlEngine *engine, const char *alias, int count, const char *name,
                         Error *err);

/* An argument as text. A NULL pointer for null. */
Bytes functions_text(sqlite3_value *argument);
PRINTF_LIKE(2) void functions_fail(sqlite3_context *context, const char *format, ...);
/* Makes the text the result, and frees it. */
void functions_give_text(sqlite3_context *context, sqlite3_str *text);
