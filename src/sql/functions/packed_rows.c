#include "sql/functions/packed_rows.h"

#include "sql/functions/functions.h"

/* A row is its count of values. Each value is its type, then a number or a length, then any text.
 */
enum { HEAD_SIZE = 1 + sizeof(int64_t) };

static bool has_bytes(ValueType type)
{
    return type == VALUE_TEXT || type == VALUE_BLOB;
}

void packed_write(Out *out, const PackedRow *row)
{
    out_byte(out, (uint8_t)row->count);
    for (size_t i = 0; i < row->count; i++) {
        Value value = row->values[i];
        int64_t number = has_bytes(value.type) ? (int64_t)value.bytes.len : value.integer;
        out_byte(out, (uint8_t)value.type);
        out_write(out, &number, sizeof number);
        if (has_bytes(value.type))
            out_bytes(out, value.bytes);
    }
}

bool packed_read(Bytes *rows, PackedRow *row)
{
    if (rows->len == 0 || rows->ptr[0] == 0 || rows->ptr[0] > PACKED_MAX_COLUMNS)
        return false;
    row->count = rows->ptr[0];
    Bytes rest = bytes_skip(*rows, 1);
    for (size_t i = 0; i < row->count; i++) {
        if (rest.len < HEAD_SIZE || rest.ptr[0] > VALUE_BLOB)
            return false;
        Value *value = &row->values[i];
        value->type = (ValueType)rest.ptr[0];
        memcpy(&value->integer, rest.ptr + 1, sizeof value->integer);
        rest = bytes_skip(rest, HEAD_SIZE);
        if (!has_bytes(value->type))
            continue;
        if ((uint64_t)value->integer > rest.len)
            return false;
        value->bytes = bytes_take(rest, (size_t)value->integer);
        rest = bytes_skip(rest, value->bytes.len);
    }
    *rows = rest;
    return true;
}

Bytes packed_argument(sqlite3_value *argument)
{
    const uint8_t *blob = sqlite3_value_blob(argument);
    return (Bytes){blob, blob ? (size_t)sqlite3_value_bytes(argument) : 0};
}

typedef struct {
    Arena *arena; /* NULL before the first row. */
    Out *out;
} Packing;

typedef struct {
    SqlEngine *engine;
    Packing *packing;
    int count;
    sqlite3_value **arguments;
} PackCall;

static bool pack_row(void *context, Error *err)
{
    const PackCall *call = context;
    Packing *packing = call->packing;
    if (call->count == 0 || call->count > PACKED_MAX_COLUMNS)
        return error_set(err, ERROR_CORRUPT, "these rows must have from 1 to %d columns",
                         PACKED_MAX_COLUMNS);
    PackedRow row = {.count = (size_t)call->count};
    for (size_t i = 0; i < row.count; i++)
        if (!connection_value(call->arguments[i], &row.values[i]))
            return error_set(err, ERROR_LIMIT, "out of memory");
    if (!packing->arena)
        packing->arena = arena_new(call->engine->arena);
    if (!packing->out)
        packing->out = out_to_memory(packing->arena);
    packed_write(packing->out, &row);
    return true;
}

static void step(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    PackCall call = {.engine = sqlite3_user_data(context),
                     .packing = sqlite3_aggregate_context(context, sizeof(Packing)),
                     .count = count,
                     .arguments = arguments};
    Error *err = &call.engine->callback_error;
    if (!call.packing)
        sqlite3_result_error_nomem(context);
    else if (!guard_run(pack_row, &call, err))
        functions_fail(context, "%s", err->message);
}

static void finish(sqlite3_context *context)
{
    Packing *packing = sqlite3_aggregate_context(context, 0);
    if (!packing)
        return;
    if (packing->out && packing->out->len > 0)
        connection_result(context,
                          (Value){.type = VALUE_BLOB, .bytes = out_contents(packing->out)});
    arena_free(packing->arena);
}

typedef struct {
    sqlite3_vtab_cursor base;
    sqlite3_value *blob; /* A copy. */
    Bytes rest;
    PackedRow row;
    int64_t number;
    bool has_row;
} PackedCursor;

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
                         sqlite3_vtab **vtab, char **message)
{
    (void)context, (void)argc, (void)argv;
    sqlite3_str *sql = sqlite3_str_new(db);
    sqlite3_str_appendall(sql, "CREATE TABLE x(");
    for (int i = 0; i < PACKED_MAX_COLUMNS; i++)
        sqlite3_str_appendf(sql, "c%d, ", i);
    sqlite3_str_appendall(sql, "packed HIDDEN");
    return connection_new_vtab(db, sql, sizeof(sqlite3_vtab), vtab, message);
}

/* It has no index, so it is made dear enough to be the outer loop of any join. */
static int take_blob(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    (void)vtab;
    info->estimatedCost = 1e12;
    info->estimatedRows = 100;
    for (int i = 0; i < info->nConstraint; i++) {
        if (info->aConstraint[i].iColumn != PACKED_MAX_COLUMNS || !info->aConstraint[i].usable ||
            info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        info->aConstraintUsage[i].argvIndex = 1;
        info->aConstraintUsage[i].omit = 1;
        return SQLITE_OK;
    }
    return SQLITE_CONSTRAINT;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    (void)vtab;
    *cursor = connection_allocate(sizeof(PackedCursor));
    return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    sqlite3_value_free(((PackedCursor *)cursor)->blob);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    PackedCursor *cursor = (PackedCursor *)base;
    cursor->has_row = packed_read(&cursor->rest, &cursor->row);
    cursor->number++;
    return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *base, int plan, const char *description, int count,
                 sqlite3_value **arguments)
{
    (void)plan, (void)description, (void)count;
    PackedCursor *cursor = (PackedCursor *)base;
    sqlite3_value_free(cursor->blob);
    cursor->blob = sqlite3_value_dup(arguments[0]);
    if (!cursor->blob)
        return SQLITE_NOMEM;
    cursor->rest = packed_argument(cursor->blob);
    cursor->number = 0;
    return advance(base);
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    return !((PackedCursor *)cursor)->has_row;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const PackedRow *row = &((PackedCursor *)base)->row;
    if ((size_t)column < row->count)
        connection_result(context, row->values[column]);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = ((PackedCursor *)cursor)->number;
    return SQLITE_OK;
}

bool packed_rows_register(SqlEngine *engine, Error *err)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xDisconnect = connection_free_vtab,
        .xBestIndex = take_blob,
        .xOpen = open_cursor,
        .xFilter = start,
        .xEof = is_at_end,
        .xColumn = give_cell,
        .xRowid = give_row_id,
        .xNext = advance,
        .xClose = close_cursor,
    };
    return (sqlite3_create_module(engine->db, "_packed_rows", &module, NULL) == SQLITE_OK &&
            sqlite3_create_function(engine->db, "_pack_rows", FUNCTION_ANY_COUNT,
                                    SQLITE_UTF8 | SQLITE_INNOCUOUS, engine, NULL, step,
                                    finish) == SQLITE_OK) ||
           connection_fail(engine, err);
}
