#include "sql/functions/functions.h"

#include <stdio.h>

#include "sql/functions/computed_tables.h"
#include "sql/functions/graph_scan.h"
#include "sql/functions/graph_searches.h"
#include "sql/functions/intervals.h"
#include "sql/functions/packed_rows.h"

const SqlFunction *const all_function_lists[] = {recording_functions, text_functions,
                                                 regexp_functions,    aggregate_functions,
                                                 layout_functions,    NULL};

static int register_function(SqlEngine *engine, const SqlFunction *function, int count)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    if (function->finish)
        return sqlite3_create_window_function(engine->db, function->name, count, flags, engine,
                                              function->call, function->finish, function->value,
                                              function->remove, NULL);
    return sqlite3_create_function(engine->db, function->name, count, flags, engine, function->call,
                                   NULL, NULL);
}

bool functions_register(SqlEngine *engine, Error *err)
{
    for (const SqlFunction *const *list = all_function_lists; *list; list++) {
        for (const SqlFunction *function = *list; function->name; function++) {
            if (function->in_sqlite_since &&
                function->in_sqlite_since <= sqlite3_libversion_number())
                continue;
            for (int count = function->least; count <= function->most; count++)
                if (register_function(engine, function, count) != SQLITE_OK)
                    return connection_fail(engine, err);
        }
    }
    return intervals_register(engine, err) && graph_searches_register(engine, err) &&
           packed_rows_register(engine, err) && graph_scan_register(engine, err) &&
           computed_tables_register(engine, err);
}

static const SqlFunction *find_function(Bytes name)
{
    bytes_eat(&name, "__intrinsic_");
    for (const SqlFunction *const *list = all_function_lists; *list; list++)
        for (const SqlFunction *function = *list; function->name; function++)
            if (bytes_is_ignoring_case(name, function->name))
                return function;
    return NULL;
}

bool functions_add_alias(SqlEngine *engine, const char *alias, int count, const char *name,
                         Error *err)
{
    const SqlFunction *found = find_function(bytes_of(name));
    if (!found)
        return error_set(err, ERROR_NOT_FOUND,
                         "DELEGATES TO needs a function that Sonde has in C, which %s is "
                         "not\nWrite AS SELECT %s(...) instead.",
                         name, name);
    bool takes_any = found->least == FUNCTION_ANY_COUNT;
    if (!takes_any && count != FUNCTION_ANY_COUNT && (count < found->least || count > found->most))
        return error_set(err, ERROR_CORRUPT, "%s does not take %d arguments", found->name, count);
    SqlFunction copy = *found;
    copy.name = alias;
    if (count != FUNCTION_ANY_COUNT)
        copy.least = copy.most = count;
    for (int each = copy.least; each <= copy.most; each++)
        if (register_function(engine, &copy, each) != SQLITE_OK)
            return connection_fail(engine, err);
    return true;
}

Bytes functions_text(sqlite3_value *argument)
{
    const uint8_t *text = sqlite3_value_text(argument);
    return (Bytes){text, text ? (size_t)sqlite3_value_bytes(argument) : 0};
}

void functions_fail(sqlite3_context *context, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    sqlite3_result_error(context, message, -1);
}

void functions_give_text(sqlite3_context *context, sqlite3_str *text)
{
    int code = sqlite3_str_errcode(text);
    int length = sqlite3_str_length(text);
    char *finished = sqlite3_str_finish(text);
    if (code != SQLITE_OK)
        sqlite3_result_error_code(context, code);
    else
        sqlite3_result_text(context, finished ? finished : "", length,
                            finished ? sqlite3_free : SQLITE_STATIC);
}
