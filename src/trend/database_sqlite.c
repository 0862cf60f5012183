#include <sqlite3.h>
#include <string.h>

#include "base/file.h"
#include "base/os/file.h"
#include "codec/escape.h"
#include "trend/database.h"

enum { BUSY_MILLISECONDS = 30000 };

typedef struct {
    Database base;
    sqlite3 *handle;
    sqlite3_stmt *statement;
    int status; /* Of the last step. */
    bool row_was_given;
} Sqlite;

static bool fail(const Sqlite *db, Error *err)
{
    /* SQLite's own words for these do not tell a full disk from a broken one. */
    int code = sqlite3_errcode(db->handle), cause = sqlite3_system_errno(db->handle);
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return error_set(err, ERROR_IO, "%s: %s: %s", db->base.name, sqlite3_errmsg(db->handle),
                         strerror(cause));
    return error_set(err, ERROR_IO, "%s: %s", db->base.name, sqlite3_errmsg(db->handle));
}

static bool step(Sqlite *db, Error *err)
{
    db->status = sqlite3_step(db->statement);
    db->row_was_given = false;
    return db->status == SQLITE_ROW || db->status == SQLITE_DONE || fail(db, err);
}

static int bind(sqlite3_stmt *statement, int position, Value value)
{
    if (value.type == VALUE_REAL)
        return sqlite3_bind_double(statement, position, value.real);
    if (value.type == VALUE_TEXT)
        return sqlite3_bind_text64(statement, position, (const char *)value.bytes.ptr,
                                   value.bytes.len, SQLITE_STATIC, SQLITE_UTF8);
    return sqlite3_bind_int64(statement, position, value.integer);
}

static bool run(Database *base, const char *sql, Parameters parameters, Error *err)
{
    Sqlite *db = (Sqlite *)base;
    sqlite3_finalize(db->statement);
    if (sqlite3_prepare_v2(db->handle, sql, -1, &db->statement, NULL) != SQLITE_OK)
        return fail(db, err);
    for (size_t i = 0; i < parameters.count; i++)
        if (bind(db->statement, (int)i + 1, parameters.values[i]) != SQLITE_OK)
            return fail(db, err);
    return step(db, err);
}

static Value read_column(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return value_int(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return value_real(sqlite3_column_double(statement, column));
    default:
        return value_string((const char *)sqlite3_column_text(statement, column));
    }
}

static bool next(Database *base, Error *err)
{
    Sqlite *db = (Sqlite *)base;
    err->kind = ERROR_NONE;
    if ((db->row_was_given && !step(db, err)) || db->status != SQLITE_ROW)
        return false;
    int count = MIN_OF(sqlite3_column_count(db->statement), DATABASE_MOST_COLUMNS);
    for (int i = 0; i < count; i++)
        base->row[i] = read_column(db->statement, i);
    db->row_was_given = true;
    return true;
}

static const DatabaseDriver DRIVER = {
    .run = run,
    .next = next,
    .begin_reading = "BEGIN",
    .begin_writing = "BEGIN IMMEDIATE",
    .count_tables = "SELECT count(*) FROM sqlite_master WHERE name = ?",
    .tune = "PRAGMA journal_mode = WAL",
    .id_column = "INTEGER PRIMARY KEY",
    .clustered = "WITHOUT ROWID",
};

static void close_database(void *context)
{
    const Sqlite *db = context;
    sqlite3_finalize(db->statement);
    sqlite3_close(db->handle);
}

/* Even a reader makes a log beside the database. Where it cannot, and no writer has one open, the
 * file is read as it stands. */
static bool is_frozen(Arena *arena, const char *file)
{
    return !os_can_write(file_parent(arena, file)) &&
           !file_exists(arena_printf(arena, "%s-wal", file));
}

static const char *uri_of(Arena *arena, const char *path)
{
    /* SQLite gives "" and ":memory:" meanings under which runs would be lost. */
    const char *file = os_path_for_others(arena, path);
    Out *uri = out_to_memory(arena);
    out_text(uri, "file:");
    escape_url(uri, bytes_of(file));
    out_text(uri, is_frozen(arena, file) ? "?immutable=1" : "");
    return out_cstring(uri);
}

Database *database_open_sqlite(Arena *arena, const char *path, bool create, Error *err)
{
    if (!create && !file_exists(path)) {
        error_set(err, ERROR_NOT_FOUND, "there is no database %s", path);
        error_hint(err, "`sonde trend add --db %s` makes it.", path);
        return NULL;
    }
    if (create)
        file_create_private(arena, path);
    Sqlite *db = ARENA_NEW(arena, Sqlite);
    db->base = (Database){&DRIVER, path};
    arena_on_free(arena, close_database, db);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                (create ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(uri_of(arena, path), &db->handle, flags, NULL) != SQLITE_OK) {
        fail(db, err);
        error_hint(err, "Check that its folder exists and may be written.");
        return NULL;
    }
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    /* A run that was acknowledged must survive a power cut. */
    return run(&db->base, "PRAGMA synchronous = FULL", NO_PARAMETERS, err) ? &db->base : NULL;
}
