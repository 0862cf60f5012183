#include "sql/connection.h"

#include <assert.h>

#include "codec/escape.h"
#include "sql/lang/catalog.h"

int connection_guard(SqlEngine *engine, sqlite3_vtab *vtab, GuardedFunction function, void *context)
{
    Error *err = &engine->callback_error;
    return guard_run(function, context, err) ? SQLITE_OK : connection_report(vtab, err);
}

int connection_report(sqlite3_vtab *vtab, const Error *err)
{
    sqlite3_free(vtab->zErrMsg);
    vtab->zErrMsg = sqlite3_mprintf("%s", err->message);
    if (!vtab->zErrMsg)
        return SQLITE_NOMEM;
    return err->kind == ERROR_CANCELLED ? SQLITE_INTERRUPT : SQLITE_ERROR;
}

bool connection_fail(SqlEngine *engine, Error *err)
{
    int code = sqlite3_errcode(engine->db);
    const char *message = sqlite3_errmsg(engine->db);
    if (code == SQLITE_INTERRUPT || monitor_stop_requested(engine->options.monitor))
        return error_set(err, ERROR_CANCELLED, "the query was cancelled");
    if (code == SQLITE_AUTH)
        return error_set(err, ERROR_PERMISSION,
                         "this SQL may only read the recording\n"
                         "Use sonde query for files, pragmas and other databases.");
    if (code == SQLITE_FULL)
        return error_set(
            err, ERROR_IO,
            "the disk is full\n"
            "Large sorts use TMPDIR: free some space there, or set it to another folder.");
    /* Of a callback's failure, SQLite passes on only the message. */
    const Error *callback = &engine->callback_error;
    bool is_limit = code == SQLITE_NOMEM || code == SQLITE_TOOBIG ||
                    (callback->kind == ERROR_LIMIT && strcmp(message, callback->message) == 0);
    return error_set(err, is_limit ? ERROR_LIMIT : ERROR_CORRUPT, "%s", message);
}

void connection_assert_idle(const SqlEngine *engine)
{
    assert(engine->catalog->pending.len == 0);
    assert(engine->call_depth == 0);
    assert(!engine->is_describing && !engine->being_declared);
}

static int should_stop(void *context)
{
    const SqlEngine *engine = context;
    return !engine->must_finish && monitor_stop_requested(engine->options.monitor);
}

void connection_watch_monitor(SqlEngine *engine, int steps)
{
    if (engine->options.monitor)
        sqlite3_progress_handler(engine->db, steps, should_stop, engine);
}

bool connection_exec(SqlEngine *engine, const char *sql, Error *err)
{
    engine->must_finish = true;
    int code = sqlite3_exec(engine->db, sql, NULL, NULL, NULL);
    engine->must_finish = false;
    return code == SQLITE_OK || connection_fail(engine, err);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

void connection_finalize_with(Arena *arena, sqlite3_stmt *statement)
{
    arena_on_free(arena, finalize, statement);
}

bool connection_declare(SqlEngine *engine, const char *name, const char *module, size_t number,
                        const void *object, Error *err)
{
    Arena *scratch = arena_new(engine->arena);
    Out *sql = out_to_memory(scratch);
    out_text(sql, "CREATE VIRTUAL TABLE ");
    escape_sql_name(sql, bytes_of(name));
    out_printf(sql, " USING %s(%zu)", module, number);
    const char *text = out_cstring(sql);
    engine->being_declared = object;
    bool ok = connection_exec(engine, text, err);
    engine->being_declared = NULL;
    arena_free(scratch);
    return ok;
}

size_t connection_declared_number(int argc, const char *const *argv)
{
    enum { FIRST_ARGUMENT = 3 }; /* After the module, database and table. */
    int64_t number;
    bool ok = argc == FIRST_ARGUMENT + 1 && bytes_to_int(bytes_of(argv[FIRST_ARGUMENT]), &number);
    return ok ? (size_t)number : SIZE_MAX;
}

void *connection_allocate(size_t size)
{
    void *block = sqlite3_malloc64(size);
    return block ? memset(block, 0, size) : NULL;
}

int connection_new_vtab(sqlite3 *db, sqlite3_str *columns, size_t size, sqlite3_vtab **vtab,
                        char **message)
{
    sqlite3_str_appendall(columns, ")");
    char *text = sqlite3_str_finish(columns);
    int code = text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;
    sqlite3_free(text);
    if (code != SQLITE_OK) {
        *message = sqlite3_mprintf("%s", sqlite3_errmsg(db));
        return code;
    }
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    *vtab = connection_allocate(size);
    return *vtab ? SQLITE_OK : SQLITE_NOMEM;
}

int connection_free_vtab(sqlite3_vtab *vtab)
{
    sqlite3_free(vtab->zErrMsg);
    sqlite3_free(vtab);
    return SQLITE_OK;
}

/* False if SQLite could not allocate the copy that text sometimes needs. */
bool connection_value(sqlite3_value *given, Value *value)
{
    int type = sqlite3_value_type(given);
    if (type == SQLITE_INTEGER) {
        *value = value_int(sqlite3_value_int64(given));
    } else if (type == SQLITE_FLOAT) {
        *value = value_real(sqlite3_value_double(given));
    } else if (type == SQLITE_NULL) {
        *value = value_null();
    } else {
        /* An empty blob has no data. */
        bool is_empty = sqlite3_value_bytes(given) == 0;
        const uint8_t *data = is_empty              ? (const uint8_t *)""
                              : type == SQLITE_TEXT ? sqlite3_value_text(given)
                                                    : sqlite3_value_blob(given);
        *value = (Value){.type = type == SQLITE_TEXT ? VALUE_TEXT : VALUE_BLOB,
                         .bytes = {data, (size_t)sqlite3_value_bytes(given)}};
        return data != NULL;
    }
    return true;
}

bool connection_row(sqlite3_stmt *statement, Value *values, size_t count, Error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!connection_value(sqlite3_column_value(statement, (int)i), &values[i]))
            return error_set(err, ERROR_LIMIT, "out of memory");
    return true;
}

void connection_result(sqlite3_context *context, Value value)
{
    switch (value.type) {
    case VALUE_NULL:
        sqlite3_result_null(context);
        break;
    case VALUE_INT:
    case VALUE_BOOL:
        sqlite3_result_int64(context, value.integer);
        break;
    case VALUE_REAL:
        sqlite3_result_double(context, value.real);
        break;
    case VALUE_TEXT:
        sqlite3_result_text64(context, (const char *)value.bytes.ptr, value.bytes.len,
                              SQLITE_TRANSIENT, SQLITE_UTF8);
        break;
    case VALUE_BLOB:
        sqlite3_result_blob64(context, value.bytes.ptr, value.bytes.len, SQLITE_TRANSIENT);
        break;
    }
}
