/* One connection to SQLite or PostgreSQL, behind the SQL that they share. Parameters are written
 * as ?. A connection belongs to one thread at a time and has one result at a time.
 * Failures of the database itself are ERROR_IO. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "codec/value.h"

enum { DATABASE_MOST_COLUMNS = 10 };

typedef struct Database Database;

typedef struct {
    const Value *values;
    size_t count;
} Parameters;

#define PARAMETERS(...)                                                                            \
    ((Parameters){(const Value[]){__VA_ARGS__},                                                    \
                  sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value)})
#define NO_PARAMETERS ((Parameters){0})

typedef struct {
    /* Runs a statement, dropping the result of the one before. */
    bool (*run)(Database *db, const char *sql, Parameters parameters, Error *err);
    /* Fills `row`. False at the end, where `err->kind` is ERROR_NONE, and on failure. */
    bool (*next)(Database *db, Error *err);

    const char *begin_reading, *begin_writing;
    const char *lock_schema;  /* Within a transaction. NULL if beginning to write does that. */
    const char *count_tables; /* Of the name given as a parameter. */
    const char *tune;         /* Run once, after the tables are made. May be NULL. */
    const char *id_column;    /* The type of a key that numbers itself. */
    const char *clustered;    /* Ends a table that is best stored in the order of its key. */
} DatabaseDriver;

struct Database {
    const DatabaseDriver *driver;
    const char *name;                 /* For messages. It holds no password. */
    int64_t version;                  /* Of the schema, as schema_begin last found it. */
    Value row[DATABASE_MOST_COLUMNS]; /* Valid until the next call. */
};

/* Each is closed, and its open transaction undone, when `arena` is freed. NULL on failure. */
Database *database_open_sqlite(Arena *arena, const char *path, bool create, Error *err);
Database *database_open_postgres(Arena *arena, const char *url, Error *err);

static inline bool database_run(Database *db, const char *sql, Parameters parameters, Error *err)
{
    return db->driver->run(db, sql, parameters, err);
}

static inline bool database_next(Database *db, Error *err)
{
    return db->driver->next(db, err);
}

/* The first value of a statement's result, or zero if it has no row. */
static inline bool database_integer(Database *db, const char *sql, Parameters parameters,
                                    int64_t *value, Error *err)
{
    *value = 0;
    if (!database_run(db, sql, parameters, err))
        return false;
    while (database_next(db, err))
        *value = db->row[0].integer;
    return err->kind == ERROR_NONE;
}

/* A copy of a text column of the current row. */
static inline const char *database_text(Arena *arena, const Database *db, size_t column)
{
    return db->row[column].type == VALUE_TEXT ? arena_cstring(arena, db->row[column].bytes) : "";
}
