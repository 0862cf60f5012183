#include "trend/schema.h"

typedef enum { PLAIN, NUMBERED, CLUSTERED } TableKind;

/* Version 1. A new database is made so, and then upgraded like any other. */
static const struct {
    const char *name;
    TableKind kind;
    const char *columns;
} TABLES[] = {
    {"sonde_schema", PLAIN, "version BIGINT NOT NULL"},
    {"sonde_series", NUMBERED, "name TEXT NOT NULL, labels TEXT NOT NULL, UNIQUE (name, labels)"},
    {"sonde_run", NUMBERED,
     "series_id BIGINT NOT NULL REFERENCES sonde_series, run_key TEXT NOT NULL, "
     "commit_id TEXT NOT NULL, time BIGINT NOT NULL, UNIQUE (series_id, run_key)"},
    {"sonde_figure", NUMBERED,
     "series_id BIGINT NOT NULL REFERENCES sonde_series, kind TEXT NOT NULL, name TEXT NOT NULL, "
     "measure TEXT NOT NULL, unit TEXT NOT NULL, per TEXT NOT NULL, watched BIGINT NOT NULL, "
     "higher_is_better BIGINT NOT NULL, UNIQUE (series_id, kind, name, measure, unit, per)"},
    /* Keyed by run first, so that adding one appends. Foreign keys would triple that cost. */
    {"sonde_value", CLUSTERED,
     "run_id BIGINT NOT NULL, figure_id BIGINT NOT NULL, value DOUBLE PRECISION NOT NULL, "
     "PRIMARY KEY (run_id, figure_id)"},
    {"sonde_stacks", PLAIN,
     "run_id BIGINT NOT NULL PRIMARY KEY REFERENCES sonde_run, stacks TEXT NOT NULL"},
    {"sonde_acceptance", NUMBERED,
     "series_id BIGINT NOT NULL REFERENCES sonde_series, run_id BIGINT NOT NULL, "
     "newest_run_id BIGINT NOT NULL, figure TEXT NOT NULL, note TEXT NOT NULL, "
     "time BIGINT NOT NULL"},
};

static const char *const UPGRADE_TO_2[] = {
    "ALTER TABLE sonde_series ADD COLUMN scope TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE sonde_series ADD COLUMN app TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE sonde_series ADD COLUMN app_reason TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE sonde_run ADD COLUMN keep BIGINT NOT NULL DEFAULT 50",
    "ALTER TABLE sonde_run ADD COLUMN naming BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE sonde_figure ADD COLUMN lower_is_better BIGINT NOT NULL DEFAULT 0",
    /* Version 1 gave that name to the highest poll, and not to the kernel's high-water mark. */
    "UPDATE sonde_figure SET name = 'highest RSS seen' WHERE kind = 'memory' AND name = 'peak RSS'",
    "UPDATE sonde_acceptance SET figure = 'highest RSS seen' WHERE figure = 'peak RSS'",
    "UPDATE sonde_schema SET version = 2",
};

static bool has_tables(Database *db, bool *has, Error *err)
{
    int64_t count;
    bool ok = database_integer(db, db->driver->count_tables,
                               PARAMETERS(value_string(TABLES[0].name)), &count, err);
    *has = count > 0;
    return ok;
}

static bool check_version(Database *db, Error *err)
{
    if (!database_integer(db, "SELECT version FROM sonde_schema", NO_PARAMETERS, &db->version, err))
        return false;
    if (db->version >= 1 && db->version <= SCHEMA_VERSION)
        return true;
    error_set(err, ERROR_IO, "%s has schema version %lld, and this Sonde knows version %d",
              db->name, (long long)db->version, SCHEMA_VERSION);
    return error_hint(err, "It was left as it is. Use a newer Sonde.");
}

static bool lock_schema(Database *db, Error *err)
{
    return !db->driver->lock_schema ||
           database_run(db, db->driver->lock_schema, NO_PARAMETERS, err);
}

/* Another program may have done it while this one waited for the lock. */
static bool upgrade(Database *db, Error *err)
{
    if (!lock_schema(db, err) || !check_version(db, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(UPGRADE_TO_2) && !schema_is_current(db); i++)
        if (!database_run(db, UPGRADE_TO_2[i], NO_PARAMETERS, err))
            return error_wrap(err, "upgrading the schema to version %d", SCHEMA_VERSION);
    return check_version(db, err);
}

static bool make_tables(Arena *arena, Database *db, Error *err)
{
    const DatabaseDriver *driver = db->driver;
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        const char *id =
            TABLES[i].kind == NUMBERED ? arena_printf(arena, "id %s, ", driver->id_column) : "";
        const char *sql =
            arena_printf(arena, "CREATE TABLE %s (%s%s) %s", TABLES[i].name, id, TABLES[i].columns,
                         TABLES[i].kind == CLUSTERED ? driver->clustered : "");
        if (!database_run(db, sql, NO_PARAMETERS, err))
            return false;
    }
    return database_run(db, "INSERT INTO sonde_schema VALUES (1)", NO_PARAMETERS, err) &&
           upgrade(db, err);
}

/* Several programs may find the database empty at once. */
static bool set_up(Arena *arena, Database *db, Error *err)
{
    const DatabaseDriver *driver = db->driver;
    bool made;
    if (!database_run(db, driver->begin_writing, NO_PARAMETERS, err) || !lock_schema(db, err) ||
        !has_tables(db, &made, err) || (!made && !make_tables(arena, db, err)) ||
        !database_run(db, "COMMIT", NO_PARAMETERS, err))
        return false;
    Error only_slower;
    if (driver->tune)
        database_run(db, driver->tune, NO_PARAMETERS, &only_slower);
    return true;
}

Database *schema_open(Arena *arena, const char *location, bool create, Error *err)
{
    Bytes text = bytes_of(location);
    bool is_postgres =
        bytes_starts_with(text, "postgresql://") || bytes_starts_with(text, "postgres://");
    if (!is_postgres && bytes_contains(text, "://")) {
        error_set(err, ERROR_USAGE, "--db takes a file or a postgresql:// address");
        error_hint(err, "For the address of `sonde trend serve`, use --server.");
        return NULL;
    }
    Database *db = is_postgres ? database_open_postgres(arena, location, err)
                               : database_open_sqlite(arena, location, create, err);
    bool made;
    if (!db || !has_tables(db, &made, err))
        return NULL;
    if (!made && !create) {
        error_set(err, ERROR_NOT_FOUND, "%s holds no trends\n`sonde trend add` starts them.",
                  db->name);
        return NULL;
    }
    return (made || set_up(arena, db, err)) && check_version(db, err) ? db : NULL;
}

bool schema_begin(Database *db, bool writing, Error *err)
{
    const char *begin = writing ? db->driver->begin_writing : db->driver->begin_reading;
    return database_run(db, begin, NO_PARAMETERS, err) && check_version(db, err) &&
           (!writing || schema_is_current(db) || upgrade(db, err));
}
