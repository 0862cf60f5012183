#include "sql/lang/define.h"
#include "sql/lang/prepare.h"

typedef struct {
    SqlQuery shown; /* First, so that either points to the other. */
    SqlEngine *engine;
    Arena *arena;
    SqlScript script;
    Source source;

    bool is_split;
    VEC(Tokens) statements;
    size_t next, last_query;

    /* Of the current result. */
    Arena *result_arena;
    sqlite3_stmt *statement;
    Value *values;
    int code;         /* Of the last step. */
    bool has_stepped; /* For a row that has not been given yet. */

    Error failure;
} Query;

SqlQuery *sql_start(Arena *arena, SqlEngine *engine, SqlScript script)
{
    Arena *own = arena_new(arena);
    Query *query = ARENA_NEW(own, Query);
    query->engine = engine;
    query->arena = own;
    query->script = script;
    query->source = (Source){script.name, script.text};
    return &query->shown;
}

static bool is_query(Tokens tokens)
{
    if (statement_is_legacy_call(tokens))
        return false;
    return token_is_any(tokens.items, "SELECT WITH VALUES EXPLAIN PRAGMA") ||
           token_is(tokens_nth(tokens, 1), "!");
}

static bool split(Query *query, Error *err)
{
    Bytes rest = query->script.text;
    if (bytes_find_byte(rest, 0) != BYTES_NOT_FOUND)
        return error_set(err, ERROR_CORRUPT, "%s holds a NUL byte\nSave it as UTF-8 text.",
                         query->script.name ? query->script.name : "the SQL");
    bool is_closed;
    for (Tokens tokens; (tokens = tokens_next_statement(query->arena, &rest, &is_closed)).len;) {
        if (is_query(tokens))
            query->last_query = query->statements.len;
        VEC_PUSH(query->arena, &query->statements, tokens);
    }
    return query->is_split = true;
}

static bool step(Query *query, Error *err)
{
    query->code = sqlite3_step(query->statement);
    return query->code == SQLITE_ROW || query->code == SQLITE_DONE ||
           connection_fail(query->engine, err);
}

static void end_result(Query *query)
{
    arena_free(query->result_arena);
    query->result_arena = NULL;
    query->statement = NULL;
    query->shown = (SqlQuery){0};
}

static ValueType type_of_declared(Bytes type)
{
    if (bytes_is_ignoring_case(type, "INTEGER") || bytes_is_ignoring_case(type, "DURATION"))
        return VALUE_INT;
    if (bytes_is_ignoring_case(type, "DOUBLE") || bytes_is_ignoring_case(type, "REAL"))
        return VALUE_REAL;
    return bytes_is_ignoring_case(type, "TEXT") ? VALUE_TEXT : VALUE_NULL;
}

static void describe_result(Query *query)
{
    Arena *arena = query->result_arena;
    int count = sqlite3_column_count(query->statement);
    RowColumn *columns = ARENA_ARRAY(arena, RowColumn, count);
    ValueType *types = ARENA_ARRAY(arena, ValueType, count);
    for (int i = 0; i < count; i++) {
        Bytes type = bytes_of(sqlite3_column_decltype(query->statement, i));
        columns[i].key = arena_cstring(arena, bytes_of(sqlite3_column_name(query->statement, i)));
        columns[i].unit = bytes_is(type, "DURATION") ? UNIT_NS : UNIT_NONE;
        types[i] = type_of_declared(type);
    }
    query->values = ARENA_ARRAY(arena, Value, count);
    query->shown = (SqlQuery){columns, types, (size_t)count, query->values};
}

/* Takes the first step too, so that most failures come before any output. */
static bool begin_result(Query *query, Tokens tokens, Error *err)
{
    query->statement = prepare_tokens(query->engine, query->result_arena, &query->source, tokens,
                                      PREPARE_TO_RUN, err);
    if (!query->statement || !step(query, err))
        return false;
    query->engine->change_count += !sqlite3_stmt_readonly(query->statement);
    query->has_stepped = true;
    describe_result(query);
    return true;
}

static bool run_to_result(void *context, Error *err)
{
    Query *query = context;
    if (!query->is_split && !split(query, err))
        return false;
    for (end_result(query); query->next < query->statements.len; end_result(query)) {
        size_t number = query->next++;
        Tokens tokens = query->statements.items[number];
        query->result_arena = arena_new(query->arena);
        Statement statement;
        if (!monitor_continue(query->engine->options.monitor, err) ||
            !statement_parse(query->result_arena, &query->source, tokens, &statement, err))
            return false;
        bool may_give_rows =
            statement.kind == STATEMENT_SQLITE &&
            (query->script.last_result_only ? number == query->last_query : true) &&
            (is_query(tokens) || token_is_any(tokens.items, "INSERT UPDATE DELETE"));
        if (!(may_give_rows ? begin_result(query, tokens, err)
                            : define_run(query->engine, &statement, false, err)))
            return false;
        if (query->shown.column_count > 0)
            break;
    }
    return true;
}

static bool stop(Query *query, Error *err)
{
    if (query->failure.kind == ERROR_NONE) {
        err->kind = ERROR_NONE;
        return false;
    }
    end_result(query);
    *err = query->failure;
    return false;
}

bool sql_next_result(SqlQuery *shown, Error *err)
{
    Query *query = (Query *)shown;
    if (query->failure.kind != ERROR_NONE)
        return stop(query, err);
    bool ok = guard_run(run_to_result, query, err);
    connection_assert_idle(query->engine);
    if (!ok) {
        query->failure = *err;
        return stop(query, err);
    }
    err->kind = ERROR_NONE;
    return query->statement != NULL;
}

bool sql_next_row(SqlQuery *shown, Error *err)
{
    Query *query = (Query *)shown;
    if (!query->statement || query->code != SQLITE_ROW ||
        (!query->has_stepped && !step(query, &query->failure)) || query->code != SQLITE_ROW)
        return stop(query, err);
    query->has_stepped = false;
    return connection_row(query->statement, query->values, shown->column_count, &query->failure) ||
           stop(query, err);
}

RowColumn *sql_output_columns(Arena *arena, const RowColumn *columns, size_t count,
                              OutputStyle style)
{
    RowColumn *copies = ARENA_ARRAY(arena, RowColumn, count);
    for (size_t i = 0; i < count; i++)
        copies[i] = (RowColumn){.key = arena_cstring(arena, bytes_of(columns[i].key)),
                                .unit = style.width ? columns[i].unit : UNIT_NONE};
    return copies;
}

static bool write_result(Arena *arena, SqlQuery *query, Out *out, OutputStyle style, Error *err)
{
    RowColumn *columns = sql_output_columns(arena, query->columns, query->column_count, style);
    RowWriter *writer = rows_begin(arena, out, style, columns, query->column_count);
    while (!out->failure && sql_next_row(query, err))
        rows_add(writer, query->row);
    /* Rows that stop short must not pass for a whole JSON result. */
    if (err->kind == ERROR_NONE || style.format != OUTPUT_JSON)
        rows_end(writer);
    return err->kind == ERROR_NONE;
}

bool sql_write(Arena *arena, SqlEngine *engine, SqlScript script, Out *out, OutputStyle style,
               Error *err)
{
    Arena *scratch = arena_new(arena);
    script.last_result_only |= style.format == OUTPUT_JSON;
    SqlQuery *query = sql_start(scratch, engine, script);
    size_t count = 0;
    for (; sql_next_result(query, err); count++) {
        if (count > 0)
            out_text(out, style.format == OUTPUT_CSV ? "\r\n" : "\n");
        if (!write_result(scratch, query, out, style, err))
            break;
    }
    if (count == 0 && err->kind == ERROR_NONE && style.format == OUTPUT_JSON)
        out_text(out, "[]\n");
    arena_free(scratch);
    return err->kind == ERROR_NONE;
}
