#include "api/sonde_handle.h"

struct SondeQuery {
    Arena *arena;
    SondeRecording *recording;
    SqlQuery *rows;
    const RowColumn *columns;
    size_t column_count;
    bool has_row;
};

typedef struct {
    SondeRecording *recording;
    const char *sql;
    Arena *arena;
    SondeQuery *query;
} Start;

/* One cancellation ends one call. */
static bool end_call(SondeRecording *recording, const Error *err)
{
    if (err->kind == ERROR_CANCELLED)
        recording->monitor.stop_requested = false;
    return err->kind == ERROR_NONE;
}

static bool start_query(void *context, Error *err)
{
    Start *start = context;
    SondeRecording *recording = start->recording;
    if (!recording || !start->sql)
        return error_set(err, ERROR_USAGE, "sonde_query needs a recording and SQL");
    SqlOptions options = {.monitor = &recording->monitor, .sandboxed = recording->is_sandboxed};
    if (!recording->engine)
        recording->engine = sql_open(recording->arena, recording->model, &options, err);
    if (!recording->engine)
        return end_call(recording, err);

    Arena *arena = start->arena = arena_new(recording->arena);
    SondeQuery *query = start->query = ARENA_NEW(arena, SondeQuery);
    SqlScript script = {.text = arena_copy(arena, bytes_of(start->sql)), .last_result_only = true};
    *query = (SondeQuery){arena, recording, sql_start(arena, recording->engine, script)};
    if (sql_next_result(query->rows, err)) {
        query->column_count = query->rows->column_count;
        query->columns =
            sql_output_columns(arena, query->rows->columns, query->column_count, (OutputStyle){0});
    }
    return end_call(recording, err);
}

SondeQuery *sonde_query(SondeRecording *recording, const char *sql, SondeError *error)
{
    Start start = {.recording = recording, .sql = sql};
    if (handle_call(start_query, &start, error))
        return start.query;
    arena_free(start.arena);
    return NULL;
}

static bool take_step(void *context, Error *err)
{
    SondeQuery *query = context;
    if (!query)
        return error_set(err, ERROR_USAGE, "the query is NULL");
    query->has_row = false;
    if (!monitor_continue(&query->recording->monitor, err))
        return end_call(query->recording, err);
    query->has_row = sql_next_row(query->rows, err);
    if (query->has_row)
        return true;
    if (err->kind == ERROR_NONE)
        sql_next_result(query->rows, err);
    return end_call(query->recording, err);
}

int sonde_step(SondeQuery *query, SondeError *error)
{
    return handle_call(take_step, query, error) ? query->has_row : -1;
}

void sonde_query_free(SondeQuery *query)
{
    if (query)
        arena_free(query->arena);
}

size_t sonde_column_count(const SondeQuery *query)
{
    return query ? query->column_count : 0;
}

const char *sonde_column_name(const SondeQuery *query, size_t column)
{
    return column < sonde_column_count(query) ? query->columns[column].key : NULL;
}

static Value value_at(const SondeQuery *query, size_t column)
{
    return column < sonde_column_count(query) && query->has_row ? query->rows->row[column]
                                                                : value_null();
}

SondeType sonde_column_type(const SondeQuery *query, size_t column)
{
    static const SondeType types[] = {
        [VALUE_NULL] = SONDE_NULL, [VALUE_INT] = SONDE_INT,   [VALUE_BOOL] = SONDE_INT,
        [VALUE_REAL] = SONDE_REAL, [VALUE_TEXT] = SONDE_TEXT, [VALUE_BLOB] = SONDE_BLOB};
    return types[value_at(query, column).type];
}

int64_t sonde_column_int(const SondeQuery *query, size_t column)
{
    Value value = value_at(query, column);
    if (value.type != VALUE_REAL)
        return value.type == VALUE_INT ? value.integer : 0;
    if (value.real >= (double)INT64_MAX)
        return INT64_MAX;
    return value.real > (double)INT64_MIN ? (int64_t)value.real : INT64_MIN;
}

double sonde_column_real(const SondeQuery *query, size_t column)
{
    Value value = value_at(query, column);
    return value.type == VALUE_REAL ? value.real : (double)sonde_column_int(query, column);
}

const char *sonde_column_text(const SondeQuery *query, size_t column)
{
    Value value = value_at(query, column);
    return value.type == VALUE_TEXT ? (const char *)value.bytes.ptr : NULL;
}

const void *sonde_column_bytes(const SondeQuery *query, size_t column, size_t *length)
{
    Value value = value_at(query, column);
    Bytes bytes = value.type == VALUE_TEXT || value.type == VALUE_BLOB ? value.bytes : (Bytes){0};
    if (length)
        *length = bytes.len;
    return bytes.ptr;
}
