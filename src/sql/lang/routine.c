#include "sql/lang/routine.h"

#include "sql/lang/define.h"
#include "sql/lang/diagnose.h"
#include "sql/lang/memo.h"
#include "sql/lang/prepare.h"

static bool check_argument(const Routine *routine, const RoutineSlot *parameter,
                           sqlite3_value *value, Error *err)
{
    int type = sqlite3_value_type(value);
    bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    if (type == SQLITE_NULL || parameter->holds >= HOLDS_BYTES ||
        is_number == (parameter->holds != HOLDS_TEXT))
        return true;
    return error_set(err, ERROR_CORRUPT, "%s: the argument %s is declared %s, but was given %s",
                     routine->name, parameter->name, parameter->type,
                     is_number ? "a number" : "text");
}

/* An integer becomes a real where one is declared, or `$x / 2` would round down. */
static int bind_argument(sqlite3_stmt *statement, const RoutineSlot *parameter,
                         sqlite3_value *value)
{
    if (parameter->position == 0)
        return SQLITE_OK;
    return parameter->holds == HOLDS_REAL && sqlite3_value_type(value) == SQLITE_INTEGER
               ? sqlite3_bind_double(statement, parameter->position, sqlite3_value_double(value))
               : sqlite3_bind_value(statement, parameter->position, value);
}

sqlite3_stmt *routine_begin(Routine *routine, sqlite3_value **arguments, Error *err)
{
    SqlEngine *engine = routine->engine;
    if (!routine->sql) {
        error_set(err, ERROR_NOT_FOUND, "the definition of %s failed", routine->name);
        return NULL;
    }
    sqlite3_stmt *statement = routine->idle_count ? routine->idle[--routine->idle_count] : NULL;
    bool ok = statement ||
              sqlite3_prepare_v2(engine->db, routine->sql, -1, &statement, NULL) == SQLITE_OK ||
              connection_fail(engine, err);
    for (size_t i = 0; ok && i < routine->parameters.len; i++) {
        const RoutineSlot *parameter = &routine->parameters.items[i];
        ok = check_argument(routine, parameter, arguments[i], err) &&
             (bind_argument(statement, parameter, arguments[i]) == SQLITE_OK ||
              connection_fail(engine, err));
    }
    if (!ok)
        routine_end(routine, statement);
    return ok ? statement : NULL;
}

int routine_step(Routine *routine, sqlite3_stmt *statement, Error *err)
{
    SqlEngine *engine = routine->engine;
    if (engine->call_depth >= SQL_MAX_CALL_DEPTH) {
        error_set(err, ERROR_LIMIT, "calls of %s nest more than %d deep", routine->name,
                  SQL_MAX_CALL_DEPTH);
        return SQLITE_ERROR;
    }
    engine->call_depth++;
    int code = sqlite3_step(statement);
    engine->call_depth--;
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        connection_fail(engine, err);
    return code;
}

void routine_end(Routine *routine, sqlite3_stmt *statement)
{
    sqlite3_reset(statement);
    if (statement && routine->idle_count < COUNT_OF(routine->idle))
        routine->idle[routine->idle_count++] = statement;
    else
        sqlite3_finalize(statement);
}

static void finalize_idle(Routine *routine)
{
    while (routine->idle_count > 0)
        sqlite3_finalize(routine->idle[--routine->idle_count]);
}

void routine_finalize_all(SqlEngine *engine)
{
    for (size_t i = 0; i < engine->routines.len; i++) {
        finalize_idle(engine->routines.items[i]);
        memo_forget(engine->routines.items[i]->memo);
    }
}

/* After a scalar function's first step, whose row has been taken. */
static bool finish_scalar(Routine *routine, sqlite3_stmt *statement, int code, Error *err)
{
    if (code == SQLITE_ROW)
        code = routine_step(routine, statement, err);
    if (code == SQLITE_ROW)
        error_set(err, ERROR_CORRUPT,
                  "%s gave more than one row\nAdd LIMIT 1, or declare that it RETURNS TABLE.",
                  routine->name);
    routine_end(routine, statement);
    return code == SQLITE_DONE;
}

bool routine_evaluate(Routine *routine, sqlite3_value **arguments, sqlite3_value **result,
                      Error *err)
{
    sqlite3_stmt *statement = routine_begin(routine, arguments, err);
    int code = statement ? routine_step(routine, statement, err) : SQLITE_ERROR;
    *result = code == SQLITE_ROW ? sqlite3_value_dup(sqlite3_column_value(statement, 0)) : NULL;
    if (finish_scalar(routine, statement, code, err))
        return *result || code != SQLITE_ROW || error_set(err, ERROR_LIMIT, "out of memory");
    sqlite3_value_free(*result);
    *result = NULL;
    return false;
}

static bool call_plainly(Routine *routine, sqlite3_context *context, sqlite3_value **arguments,
                         Error *err)
{
    sqlite3_stmt *statement = routine_begin(routine, arguments, err);
    int code = statement ? routine_step(routine, statement, err) : SQLITE_ERROR;
    if (code == SQLITE_ROW)
        sqlite3_result_value(context, sqlite3_column_value(statement, 0));
    return finish_scalar(routine, statement, code, err);
}

static void call_scalar(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Routine *routine = sqlite3_user_data(context);
    Error *err = &routine->engine->callback_error;
    if (!(routine->memo ? memo_call : call_plainly)(routine, context, arguments, err))
        sqlite3_result_error(context, err->message, -1);
}

static Routine *add_routine(SqlEngine *engine, const char *name)
{
    Routine *routine = ARENA_NEW(engine->arena, Routine);
    routine->engine = engine;
    routine->name = arena_cstring(engine->arena, bytes_of(name));
    VEC_PUSH(engine->arena, &engine->routines, routine);
    return routine;
}

/* Registered before its body is read, since that may call it. NULL on failure. */
static Routine *scalar_routine(SqlEngine *engine, const Statement *statement, Error *err)
{
    size_t count = statement->parameters.len;
    for (size_t i = 0; i < engine->routines.len; i++) {
        Routine *routine = engine->routines.items[i];
        if (routine->is_table || routine->parameters.len != count ||
            strcasecmp(routine->name, statement->name) != 0)
            continue;
        if (!routine->sql || statement->replaces)
            return routine;
        diagnose_taken_name(statement, err);
        return NULL;
    }
    Routine *routine = add_routine(engine, statement->name);
    VEC_EXTEND_TO(engine->arena, &routine->parameters, count);
    if (sqlite3_create_function(engine->db, routine->name, (int)MIN_OF(count, (size_t)INT16_MAX),
                                SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, routine,
                                call_scalar, NULL, NULL) == SQLITE_OK)
        return routine;
    engine->routines.len--;
    error_set(err, ERROR_LIMIT,
              "SQLite refuses the function %s: its name or list of parameters is too long, or it "
              "would replace a function while a query is open",
              statement->name);
    return NULL;
}

static bool check_body(const Statement *statement, sqlite3_stmt *body, Error *err)
{
    const ParameterList *parameters = &statement->parameters;
    for (int variable = 1; variable <= sqlite3_bind_parameter_count(body); variable++) {
        const char *name = sqlite3_bind_parameter_name(body, variable);
        size_t at = name && name[0] == '$' ? 0 : parameters->len;
        while (at < parameters->len && strcmp(parameters->items[at].name, name + 1) != 0)
            at++;
        if (at == parameters->len) {
            error_set(err, ERROR_NOT_FOUND, "%s has no parameter %s", statement->name,
                      name ? name : "?");
            return tokens_point_at(statement->source, statement->name_token, err);
        }
    }
    bool is_scalar = statement->kind == STATEMENT_FUNCTION;
    if (sqlite3_stmt_readonly(body) &&
        (is_scalar ? sqlite3_column_count(body) == 1 : statement->columns.len > 0))
        return true;
    error_set(err, ERROR_CORRUPT, "%s must be defined by a SELECT of %s", statement->name,
              is_scalar ? "one column" : "the columns that it declares");
    return tokens_point_at(statement->source, statement->body.items, err);
}

static RoutineSlot slot_of(Arena *arena, const Parameter *parameter, int position)
{
    return (RoutineSlot){.name = arena_cstring(arena, bytes_of(parameter->name)),
                         .type = arena_cstring(arena, bytes_of(parameter->type)),
                         .holds = statement_type_class(parameter->type),
                         .position = position};
}

static void adopt_body(Routine *routine, const Statement *statement, sqlite3_stmt *body,
                       const int *order)
{
    Arena *arena = routine->engine->arena;
    finalize_idle(routine);
    routine->parameters.len = 0;
    for (size_t i = 0; i < statement->parameters.len; i++) {
        const Parameter *parameter = &statement->parameters.items[i];
        int position =
            sqlite3_bind_parameter_index(body, arena_printf(arena, "$%s", parameter->name));
        VEC_PUSH(arena, &routine->parameters, slot_of(arena, parameter, position));
    }
    for (size_t i = 0; i < statement->columns.len; i++)
        VEC_PUSH(arena, &routine->columns, slot_of(arena, &statement->columns.items[i], order[i]));
    routine->sql = arena_cstring(arena, bytes_of(sqlite3_sql(body)));
    routine->engine->change_count += statement->replaces;
}

bool routine_define(SqlEngine *engine, Arena *arena, const Statement *statement, Error *err)
{
    bool is_table = statement->kind == STATEMENT_TABLE_FUNCTION;
    Routine *routine = is_table ? NULL : scalar_routine(engine, statement, err);
    if (!is_table && !routine)
        return false;
    sqlite3_stmt *body =
        prepare_tokens(engine, arena, statement->source, statement->body, PREPARE_TO_DESCRIBE, err);
    int *order = ARENA_ARRAY(arena, int, statement->columns.len);
    if (!body || !check_body(statement, body, err) ||
        !define_match_columns(statement, body, order, err))
        return false;
    if (!is_table) {
        adopt_body(routine, statement, body, order);
        return true;
    }
    if (!define_make_way(engine, statement, err))
        return false;
    routine = add_routine(engine, statement->name);
    routine->is_table = true;
    adopt_body(routine, statement, body, order);
    return connection_declare(engine, routine->name, ROUTINE_TABLE_MODULE, engine->routines.len - 1,
                              routine, err);
}
