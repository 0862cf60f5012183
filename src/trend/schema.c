#include "trend/schema.h"

typedef enum { PLAIN, NUMBERED, CLUSTERED } TableKind;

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
    int64_t version;
    if (!database_integer(db, "SELECT version FROM sonde_schema", NO_PARAMETERS, &version, err))
        return false;
    if (version == SCHEMA_VERSION)
        return true;
    error_set(err, ERROR_IO, "%s has schema version %lld, and this Sonde knows version %d",
              db->name, (long long)version, SCHEMA_VERSION);
    return error_hint(err, "It was left as it is. Use a newer Sonde.");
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
    return database_run(db, "INSERT INTO sonde_schema VALUES (?)",
                        PARAMETERS(value_int(SCHEMA_VERSION)), err);
}

/* Several programs may find the database empty at once. */
static bool set_up(Arena *arena, Database *db, Error *err)
{
    const DatabaseDriver *driver = db->driver;
    bool made;
    if (!database_run(db, driver->begin_writing, NO_PARAMETERS, err) ||
        (driver->lock_schema && !database_run(db, driver->lock_schema, NO_PARAMETERS, err)) ||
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
    return database_run(db, begin, NO_PARAMETERS, err) && check_version(db, err);
}
