/* A database of plain tables, which any SQLite reads. */
#include <sqlite3.h>

#include "base/file.h"
#include "base/os/file.h"
#include "codec/escape.h"
#include "export/table_export.h"

/* "Sond", and the version of this layout. Nothing need survive a crash, since the file takes its
 * name only when it is whole. */
#define SET_UP                                                                                     \
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE; "       \
    "PRAGMA application_id = 0x536f6e64; PRAGMA user_version = 1; BEGIN"

typedef struct {
    sqlite3 *db;
    Replacement *file;
} Database;

static bool fail(const Database *database, Error *err)
{
    return error_set(err, ERROR_IO, "writing %s: %s", database->file->path,
                     sqlite3_errmsg(database->db));
}

static bool execute(const Database *database, const char *sql, Error *err)
{
    return sqlite3_exec(database->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(database, err);
}

/* A view stays one if SQLite can run it without Sonde's functions. */
static bool stays_view(const Database *database, const ExportedTable *table)
{
    sqlite3_stmt *select = NULL;
    bool can_run = table->view && !table->is_one_of_many &&
                   sqlite3_prepare_v2(database->db, table->view, -1, &select, NULL) == SQLITE_OK;
    sqlite3_finalize(select);
    return can_run;
}

static const char *create_statement(Arena *arena, const ExportedTable *table)
{
    static const char *const types[] = {[VALUE_NULL] = "",
                                        [VALUE_INT] = " INTEGER",
                                        [VALUE_REAL] = " REAL",
                                        [VALUE_TEXT] = " TEXT"};
    const SqlQuery *query = table->query;
    Out *sql = out_to_memory(arena);
    out_text(sql, "CREATE TABLE IF NOT EXISTS ");
    escape_sql_name(sql, bytes_of(table->name));
    out_text(sql, table->is_one_of_many ? " (recording TEXT, " : " (");
    for (size_t i = 0; i < query->column_count; i++) {
        bool is_key =
            table->is_core && !table->is_one_of_many && strcmp(query->columns[i].key, "id") == 0;
        escape_sql_name(sql, bytes_of(query->columns[i].key));
        out_text(sql, is_key ? " INTEGER PRIMARY KEY" : types[query->types[i]]);
        out_text(sql, i + 1 < query->column_count ? ", " : ")");
    }
    return out_cstring(sql);
}

static const char *insert_statement(Arena *arena, const ExportedTable *table)
{
    Out *sql = out_to_memory(arena);
    out_text(sql, "INSERT INTO ");
    escape_sql_name(sql, bytes_of(table->name));
    out_text(sql, " VALUES (");
    if (table->is_one_of_many) {
        escape_sql_text(sql, bytes_of(table->recording));
        out_text(sql, ", ");
    }
    for (size_t i = 0; i < table->query->column_count; i++)
        out_text(sql, i + 1 < table->query->column_count ? "?, " : "?)");
    return out_cstring(sql);
}

static int bind(sqlite3_stmt *insert, int position, Value value)
{
    switch (value.type) {
    case VALUE_NULL:
        return sqlite3_bind_null(insert, position);
    case VALUE_REAL:
        return sqlite3_bind_double(insert, position, value.real);
    case VALUE_TEXT:
        return sqlite3_bind_text64(insert, position, (const char *)value.bytes.ptr, value.bytes.len,
                                   SQLITE_STATIC, SQLITE_UTF8);
    case VALUE_BLOB:
        return sqlite3_bind_blob64(insert, position, value.bytes.ptr, value.bytes.len,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_int64(insert, position, value.integer);
    }
}

static bool insert_rows(const Database *database, sqlite3_stmt *insert, SqlQuery *query, Error *err)
{
    while (sql_next_row(query, err)) {
        for (size_t i = 0; i < query->column_count; i++)
            if (bind(insert, (int)i + 1, query->row[i]) != SQLITE_OK)
                return fail(database, err);
        if (sqlite3_step(insert) != SQLITE_DONE)
            return fail(database, err);
        sqlite3_reset(insert);
    }
    return err->kind == ERROR_NONE;
}

static bool write_table(void *context, Arena *arena, const ExportedTable *table, Error *err)
{
    const Database *database = context;
    if (stays_view(database, table))
        return execute(database,
                       arena_printf(arena, "CREATE VIEW %s AS %s", table->name, table->view), err);
    /* Among several recordings, a view would only repeat the rows of other tables. */
    if (table->view && table->is_one_of_many)
        return true;
    sqlite3_stmt *insert = NULL;
    if (!execute(database, create_statement(arena, table), err))
        return false;
    if (sqlite3_prepare_v2(database->db, insert_statement(arena, table), -1, &insert, NULL) !=
        SQLITE_OK)
        return fail(database, err);
    bool ok = insert_rows(database, insert, table->query, err);
    sqlite3_finalize(insert);
    return ok;
}

static void close_database(void *context)
{
    Database *database = context;
    sqlite3_close_v2(database->db);
    database->db = NULL;
}

static bool finish(void *context, Error *err)
{
    Database *database = context;
    if (!execute(database, "COMMIT", err))
        return false;
    close_database(database);
    return file_replace_commit(database->file, err);
}

static bool run(const Export *export, Error *err)
{
    Database *database = ARENA_NEW(export->arena, Database);
    bool is_stream = strcmp(export->destination, "-") == 0;
    database->file = is_stream ? NULL : file_replace_begin(export->arena, export->destination, err);
    if (!is_stream && !database->file)
        return false;
    if (is_stream || !database->file->temporary_path)
        return error_set(err, ERROR_USAGE,
                         "a SQLite database cannot go to a pipe\nName a file with -o.");

    /* A name that starts with "file:" would be read as a URI. */
    const char *path = os_path_for_others(export->arena, database->file->temporary_path);
    arena_on_free(export->arena, close_database, database);
    sql_configure_sqlite();
    if (sqlite3_open_v2(path, &database->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return fail(database, err);
    TableSink sink = {database, .wants_views = true, .write = write_table, .finish = finish};
    return execute(database, SET_UP, err) && table_export_run(export, &sink, err);
}

const Exporter sqlite_exporter = {
    .name = "sqlite",
    .summary = "sqlite3, and any tool that reads SQLite",
    .endings = ".sqlite .sqlite3 .db",
    .takes_tables = true,
    .run = run,
};
