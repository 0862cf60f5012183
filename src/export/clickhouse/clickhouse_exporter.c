/* Sends tables to ClickHouse. Each recording is one partition of each table, named by a hash of
 * the file. Rows go to a staging table, which then replaces that partition in one step, so a
 * repeated or interrupted export leaves each recording's rows whole and there once. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "export/clickhouse/client.h"
#include "export/table_export.h"
#include "library/library.h"

#define STAGING_PREFIX "_sonde_staging_"

enum { HASHED_AT_ONCE = 1024 * 1024, ID_SIZE = 40 };

/* Each holds the text of those before it, so a column can widen as recordings arrive. */
typedef enum { HOLDS_INTEGERS, HOLDS_REALS, HOLDS_STRINGS } Holds;

static const char *const type_names[] = {"Nullable(Int64)", "Nullable(Float64)",
                                         "Nullable(String)"};

typedef struct {
    const Export *export;
    ClickHouse *server;
    Monitor *monitor;
    char id[ID_SIZE]; /* Of the current recording. */
    uint64_t row_count, recording_count;
} Destination;

/* One table of one recording. */
typedef struct {
    Destination *destination;
    Arena *arena;
    const ExportedTable *table;
    const char *target; /* Quoted, with its database. */
    Holds *holds;
    Out *rows;
    uint64_t row_count;
} Shipment;

static const char *quoted(Arena *arena, const char *text, uint8_t quote)
{
    Out *out = out_to_memory(arena);
    clickhouse_escape(out, bytes_of(text), quote);
    return out_cstring(out);
}

static const char *full_name(const Shipment *shipment, const char *table)
{
    Arena *arena = shipment->arena;
    return arena_printf(arena, "%s.%s",
                        quoted(arena, clickhouse_database(shipment->destination->server), '`'),
                        quoted(arena, table, '`'));
}

PRINTF_LIKE(4)
static bool ask(const Shipment *shipment, Bytes *answer, Error *err, const char *format, ...)
{
    Out *sql = out_to_memory(shipment->arena);
    va_list args;
    va_start(args, format);
    out_vprintf(sql, format, args);
    va_end(args);
    if (!clickhouse_run(shipment->destination->server, out_cstring(sql), answer, err))
        return false;
    if (answer)
        *answer = arena_copy(shipment->arena, *answer);
    return true;
}

static bool identify(void *context, Arena *arena, const char *recording, Error *err)
{
    Destination *destination = context;
    Input input;
    ResolvedPart found = library_resolve_part(arena, recording, err);
    if (!found.path || !(found.part ? destination->export->open_file(arena, recording, &input, err)
                                    : input_open(arena, found.path, &input, err)))
        return false;
    uint8_t *buffer = arena_alloc(arena, HASHED_AT_ONCE, 1);
    uint64_t hash = 0;
    uint64_t size = 0;
    for (int64_t got; (got = file_read_at(input.fd, size, buffer, HASHED_AT_ONCE)) != 0;
         size += got) {
        if (got < 0)
            return error_errno(err, "reading %s again to identify it", input.name);
        hash = hash_combine(hash, hash_bytes((Bytes){buffer, (size_t)got}));
    }
    snprintf(destination->id, sizeof destination->id, "%016" PRIx64 "-%" PRIx64, hash, size);
    destination->recording_count++;
    return true;
}

static Holds holds_for(ValueType type)
{
    if (type == VALUE_TEXT || type == VALUE_BLOB)
        return HOLDS_STRINGS;
    return type == VALUE_REAL ? HOLDS_REALS : HOLDS_INTEGERS;
}

static void write_field(Out *out, Value value)
{
    out_byte(out, '\t');
    if (value.type == VALUE_NULL)
        out_text(out, "\\N");
    else if (value.type == VALUE_INT)
        out_int(out, value.integer);
    else if (value.type != VALUE_REAL)
        clickhouse_escape(out, value.bytes, 0);
    else if (isinf(value.real))
        out_text(out, value.real > 0 ? "inf" : "-inf");
    else
        out_real(out, value.real);
}

/* Through a file, since the types of a query's columns are known only after its last row. */
static bool spool_rows(Shipment *shipment, Error *err)
{
    SqlQuery *query = shipment->table->query;
    int fd = file_temporary(shipment->arena, err);
    if (fd < 0)
        return false;
    shipment->rows = out_to_fd(shipment->arena, fd, "a temporary file");
    shipment->holds = ARENA_ARRAY(shipment->arena, Holds, query->column_count);
    for (size_t i = 0; i < query->column_count; i++)
        shipment->holds[i] = holds_for(query->types[i]);
    Out *key = out_to_memory(shipment->arena);
    out_printf(key, "%s\t", shipment->destination->id);
    clickhouse_escape(key, bytes_of(shipment->table->recording), 0);

    for (; sql_next_row(query, err); shipment->row_count++) {
        out_bytes(shipment->rows, out_contents(key));
        for (size_t i = 0; i < query->column_count; i++) {
            write_field(shipment->rows, query->row[i]);
            shipment->holds[i] = MAX_OF(shipment->holds[i], holds_for(query->row[i].type));
        }
        out_byte(shipment->rows, '\n');
    }
    return err->kind == ERROR_NONE && out_finish(shipment->rows, err);
}

static const char *column_list(const Shipment *shipment, bool with_types)
{
    const SqlQuery *query = shipment->table->query;
    Out *list = out_to_memory(shipment->arena);
    out_text(list,
             with_types ? "recording_id String, recording String" : "recording_id, recording");
    for (size_t i = 0; i < query->column_count; i++)
        out_printf(list, ", %s %s", quoted(shipment->arena, query->columns[i].key, '`'),
                   with_types ? type_names[shipment->holds[i]] : "");
    return out_cstring(list);
}

/* The type in a list of "name<TAB>type" lines, or a NULL pointer. */
static Bytes listed_type(Arena *arena, Bytes lines, const char *name)
{
    for (const char *escaped = quoted(arena, name, 0); lines.len > 0;) {
        Bytes line = bytes_cut(&lines, '\n');
        if (bytes_is(bytes_cut(&line, '\t'), escaped))
            return bytes_cut(&line, '\t');
    }
    return (Bytes){0};
}

/* Creates the table, or adds and widens its columns until the rows fit. */
static bool prepare_target(const Shipment *shipment, Error *err)
{
    const SqlQuery *query = shipment->table->query;
    Bytes existing;
    if (!ask(shipment, NULL, err,
             "CREATE TABLE IF NOT EXISTS %s (%s) ENGINE = MergeTree() PARTITION BY recording_id "
             "ORDER BY recording_id",
             shipment->target, column_list(shipment, true)) ||
        !ask(shipment, &existing, err, "DESCRIBE TABLE %s", shipment->target))
        return false;
    if (!listed_type(shipment->arena, existing, "recording_id").ptr)
        return error_set(err, ERROR_USAGE,
                         "%s exists, but Sonde did not make it\nExport to another database.",
                         shipment->target);
    for (size_t i = 0; i < query->column_count; i++) {
        Bytes type = listed_type(shipment->arena, existing, query->columns[i].key);
        bool is_too_narrow = false;
        for (Holds narrower = HOLDS_INTEGERS; narrower < shipment->holds[i]; narrower++)
            is_too_narrow |= bytes_is(type, type_names[narrower]);
        if ((!type.ptr || is_too_narrow) &&
            !ask(shipment, NULL, err, "ALTER TABLE %s %s COLUMN %s %s", shipment->target,
                 type.ptr ? "MODIFY" : "ADD", quoted(shipment->arena, query->columns[i].key, '`'),
                 type_names[shipment->holds[i]]))
            return false;
    }
    return true;
}

/* Those that an interrupted export of this recording and table left behind. */
static bool drop_staging_tables(const Shipment *shipment, const char *prefix, Error *err)
{
    Arena *arena = shipment->arena;
    Bytes names;
    if (!ask(shipment, &names, err,
             "SELECT name FROM system.tables WHERE database = %s AND position(name, '%s') = 1",
             quoted(arena, clickhouse_database(shipment->destination->server), '\''), prefix))
        return false;
    while (names.len > 0)
        if (!ask(shipment, NULL, err, "DROP TABLE IF EXISTS %s",
                 full_name(shipment, arena_cstring(arena, bytes_cut(&names, '\n')))))
            return false;
    return true;
}

static bool replace_partition(const Shipment *shipment, const char *staging, Error *err)
{
    const char *insert = arena_printf(shipment->arena, "INSERT INTO %s (%s) FORMAT TabSeparated",
                                      staging, column_list(shipment, false));
    int fd = shipment->rows->fd;
    Bytes count;
    int64_t arrived;
    if (!ask(shipment, NULL, err, "CREATE TABLE %s AS %s", staging, shipment->target) ||
        !clickhouse_upload(shipment->destination->server, insert, fd, (uint64_t)os_position(fd),
                           err) ||
        !ask(shipment, &count, err, "SELECT count() FROM %s", staging))
        return false;
    if (!bytes_to_int(bytes_trim(count), &arrived) || (uint64_t)arrived != shipment->row_count)
        return error_set(err, ERROR_IO, "not all of its %" PRIu64 " rows arrived\nExport it again.",
                         shipment->row_count);
    return ask(shipment, NULL, err, "ALTER TABLE %s REPLACE PARTITION '%s' FROM %s",
               shipment->target, shipment->destination->id, staging);
}

static bool ship(const Shipment *shipment, Error *err)
{
    const char *id = shipment->destination->id;
    uint64_t key =
        hash_combine(hash_bytes(bytes_of(id)), hash_bytes(bytes_of(shipment->table->name)));
    const char *prefix = arena_printf(shipment->arena, STAGING_PREFIX "%016" PRIx64, key);
    if (!prepare_target(shipment, err) || !drop_staging_tables(shipment, prefix, err))
        return false;
    if (shipment->row_count == 0)
        return ask(shipment, NULL, err, "ALTER TABLE %s DROP PARTITION '%s'", shipment->target, id);

    /* A name of its own, so that an earlier export's late rows cannot land in it. */
    uint64_t random;
    if (!os_random(&random, sizeof random))
        return error_errno(err, "naming a table");
    const char *staging =
        full_name(shipment, arena_printf(shipment->arena, "%s_%" PRIx64, prefix, random));
    bool ok = replace_partition(shipment, staging, err);
    Error later;
    return ask(shipment, NULL, ok ? err : &later, "DROP TABLE IF EXISTS %s", staging) && ok;
}

static bool send_table(void *context, Arena *arena, const ExportedTable *table, Error *err)
{
    Shipment shipment = {.destination = context, .arena = arena, .table = table};
    shipment.target = full_name(&shipment, table->name);
    if (!spool_rows(&shipment, err) || !ship(&shipment, err))
        return error_wrap(err, "exporting %s of %s", table->name, table->recording);
    shipment.destination->row_count += shipment.row_count;
    return true;
}

static bool report(void *context, Error *err)
{
    (void)err;
    const Destination *destination = context;
    monitor_info(
        destination->monitor, "Sent %s rows of %" PRIu64 " recording%s to the database %s.",
        units_format(UNIT_COUNT, (double)destination->row_count).text, destination->recording_count,
        destination->recording_count == 1 ? "" : "s", clickhouse_database(destination->server));
    return true;
}

/* A user who may write to a database need not be allowed to create it. */
static bool ensure_database(const Shipment *shipment, Error *err)
{
    const char *name = clickhouse_database(shipment->destination->server);
    Bytes found;
    return ask(shipment, &found, err, "SELECT 1 FROM system.databases WHERE name = %s",
               quoted(shipment->arena, name, '\'')) &&
           (found.len > 0 || ask(shipment, NULL, err, "CREATE DATABASE IF NOT EXISTS %s",
                                 quoted(shipment->arena, name, '`')));
}

static bool run(const Export *export, Error *err)
{
    for (size_t i = 0; i < export->recordings.len; i++)
        if (strcmp(export->recordings.items[i], "-") == 0)
            return error_set(err, ERROR_USAGE,
                             "a recording from standard input cannot be identified\n"
                             "Save it to a file first.");
    Destination destination = {
        .export = export,
        .server = clickhouse_open(export->arena, export->destination, export->monitor, err),
        .monitor = export->monitor};
    TableSink sink = {&destination, .begin = identify, .write = send_table, .finish = report};
    return destination.server && ensure_database(&(Shipment){&destination, export->arena}, err) &&
           table_export_run(export, &sink, err);
}

const Exporter clickhouse_exporter = {
    .name = "clickhouse",
    .summary = "A fleet's recordings in ClickHouse: --to clickhouse://HOST/DATABASE",
    .endings = "",
    .takes_tables = true,
    .run = run,
};
