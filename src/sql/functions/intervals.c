#include "sql/functions/intervals.h"

#include "sql/functions/functions.h"
#include "sql/functions/interval_sets.h"

#define SET_POINTER "sonde interval set"

enum { ARGUMENT_ID, ARGUMENT_TS, ARGUMENT_DUR, FIRST_PARTITION_ARGUMENT };

enum {
    COLUMN_TS,
    COLUMN_DUR,
    FIRST_ID_COLUMN,
    FIRST_PARTITION_COLUMN = FIRST_ID_COLUMN + INTERVALS_MAX_SETS,
    FIRST_SET_COLUMN = FIRST_PARTITION_COLUMN + INTERVALS_MAX_PARTITIONS,
};

/* A partition is, for each column, one of these and then `length` bytes of text or a blob. */
typedef struct {
    int64_t type, length;
    union {
        int64_t integer;
        double real;
    };
} PartitionValue;

typedef struct {
    IntervalSet *set;
    Out *key;
} Gathering;

typedef struct {
    SqlEngine *engine;
    Gathering *gathering;
    int count;
    sqlite3_value **arguments;
} GatherStep;

static void encode_value(Out *key, sqlite3_value *argument)
{
    PartitionValue value = {.type = sqlite3_value_type(argument)};
    Bytes text = {0};
    if (value.type == SQLITE_INTEGER)
        value.integer = sqlite3_value_int64(argument);
    else if (value.type == SQLITE_FLOAT)
        value.real = sqlite3_value_double(argument);
    else
        text = functions_text(argument);
    value.length = (int64_t)text.len;
    out_bytes(key, (Bytes){(const uint8_t *)&value, sizeof value});
    out_bytes(key, text);
}

static bool gather_row(void *context, Error *err)
{
    const GatherStep *step = context;
    Gathering *gathering = step->gathering;
    if (!gathering->set) {
        Arena *arena = arena_new(step->engine->arena);
        IntervalSet *set = ARENA_NEW(arena, IntervalSet);
        *set = (IntervalSet){arena, strpool_new(arena)};
        *gathering = (Gathering){set, out_to_memory(arena)};
    }
    Interval interval = {.start = sqlite3_value_int64(step->arguments[ARGUMENT_TS]),
                         .id = sqlite3_value_int64(step->arguments[ARGUMENT_ID])};
    int64_t dur = sqlite3_value_int64(step->arguments[ARGUMENT_DUR]);
    if (dur < 0 || __builtin_add_overflow(interval.start, dur, &interval.end))
        return error_set(err, ERROR_CORRUPT,
                         "cannot intersect an interval whose dur is %lld; leave out unfinished "
                         "ones with WHERE dur >= 0",
                         (long long)dur);

    gathering->key->len = 0;
    for (int i = FIRST_PARTITION_ARGUMENT; i < step->count; i++)
        encode_value(gathering->key, step->arguments[i]);
    IntervalSet *set = gathering->set;
    interval.partition = strpool_intern(set->partitions, out_contents(gathering->key)).index;
    VEC_PUSH(set->arena, &set->intervals, interval);
    return true;
}

static void gather(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    GatherStep step = {sqlite3_user_data(context),
                       sqlite3_aggregate_context(context, sizeof(Gathering)), count, arguments};
    Error *err = &step.engine->callback_error;
    if (!step.gathering)
        sqlite3_result_error_nomem(context);
    else if (!guard_run(gather_row, &step, err))
        functions_fail(context, "%s", err->message);
}

static void free_set(void *set)
{
    arena_free(((IntervalSet *)set)->arena);
}

static void finish_set(sqlite3_context *context)
{
    const Gathering *gathering = sqlite3_aggregate_context(context, 0);
    if (gathering && gathering->set)
        sqlite3_result_pointer(context, gathering->set, SET_POINTER, free_set);
}

typedef struct {
    sqlite3_vtab base;
    SqlEngine *engine;
} IntersectTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Arena *arena; /* NULL before the first scan. */
    const IntervalSet *sets[INTERVALS_MAX_SETS];
    size_t set_count, at;
    Intersection result;
} IntersectCursor;

static int connect_table(sqlite3 *db, void *engine, int argc, const char *const *argv,
                         sqlite3_vtab **vtab, char **message)
{
    (void)argc, (void)argv;
    sqlite3_str *columns = sqlite3_str_new(db);
    sqlite3_str_appendall(columns, "CREATE TABLE x(ts INTEGER, dur INTEGER");
    for (int i = 0; i < INTERVALS_MAX_SETS; i++)
        sqlite3_str_appendf(columns, ", id_%d INTEGER", i);
    for (int i = 0; i < INTERVALS_MAX_PARTITIONS; i++)
        sqlite3_str_appendf(columns, ", partition_%d", i);
    for (int i = 0; i < INTERVALS_MAX_SETS; i++)
        sqlite3_str_appendf(columns, ", set_%d HIDDEN", i);
    int code = connection_new_vtab(db, columns, sizeof(IntersectTable), vtab, message);
    if (code == SQLITE_OK)
        ((IntersectTable *)*vtab)->engine = engine;
    return code;
}

static int plan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    (void)vtab;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
        if (constraint->iColumn < FIRST_SET_COLUMN)
            continue;
        if (!constraint->usable)
            return SQLITE_CONSTRAINT;
        info->aConstraintUsage[i].argvIndex = constraint->iColumn - FIRST_SET_COLUMN + 1;
        info->aConstraintUsage[i].omit = true;
    }
    /* Like a large table without an index, so that joins start from it. */
    info->estimatedRows = 100000;
    info->estimatedCost = (double)info->estimatedRows;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    (void)vtab;
    IntersectCursor *fresh = connection_allocate(sizeof *fresh);
    *cursor = fresh ? &fresh->base : NULL;
    return fresh ? SQLITE_OK : SQLITE_NOMEM;
}

static void reset_cursor(IntersectCursor *cursor)
{
    if (cursor->arena)
        arena_free(cursor->arena);
    *cursor = (IntersectCursor){.base = cursor->base};
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    reset_cursor((IntersectCursor *)cursor);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static bool intersect(void *context, Error *err)
{
    IntersectCursor *cursor = context;
    const SqlEngine *engine = ((IntersectTable *)cursor->base.pVtab)->engine;
    Monitor *monitor = engine->options.monitor;
    cursor->arena = arena_new(engine->arena);
    cursor->result =
        interval_sets_intersect(cursor->arena, monitor, cursor->sets, cursor->set_count);
    return monitor_continue(monitor, err);
}

/* The arguments outlive the scan, so the first set's partitions can be read until its end. */
static int start_scan(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                      sqlite3_value **arguments)
{
    (void)number, (void)text;
    IntersectCursor *cursor = (IntersectCursor *)base;
    reset_cursor(cursor);
    for (int i = 0; i < count; i++) {
        const IntervalSet *set = sqlite3_value_pointer(arguments[i], SET_POINTER);
        if (!set)
            return SQLITE_OK; /* Its table had no rows. */
        cursor->sets[cursor->set_count++] = set;
    }
    SqlEngine *engine = ((IntersectTable *)base->pVtab)->engine;
    return count ? connection_guard(engine, base->pVtab, intersect, cursor) : SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    ((IntersectCursor *)cursor)->at++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const IntersectCursor *cursor = (IntersectCursor *)base;
    return cursor->at >= cursor->result.overlaps.len;
}

static void give_partition_value(sqlite3_context *context, Bytes key, int position)
{
    PartitionValue value = {0};
    for (int i = 0; i <= position; i++) {
        key = bytes_skip(key, (size_t)value.length);
        if (key.len < sizeof value)
            return;
        memcpy(&value, key.ptr, sizeof value);
        key = bytes_skip(key, sizeof value);
    }
    if (value.type == SQLITE_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == SQLITE_FLOAT)
        sqlite3_result_double(context, value.real);
    else if (value.type == SQLITE_TEXT)
        sqlite3_result_text(context, (const char *)key.ptr, (int)value.length, SQLITE_TRANSIENT);
    else if (value.type == SQLITE_BLOB)
        sqlite3_result_blob(context, key.ptr, (int)value.length, SQLITE_TRANSIENT);
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const IntersectCursor *cursor = (IntersectCursor *)base;
    const Interval *overlap = &cursor->result.overlaps.items[cursor->at];
    const int64_t *ids = cursor->result.ids.items + (size_t)overlap->id * cursor->set_count;
    if (column == COLUMN_TS)
        sqlite3_result_int64(context, overlap->start);
    else if (column == COLUMN_DUR)
        sqlite3_result_int64(context, overlap->end - overlap->start);
    else if ((size_t)column < FIRST_ID_COLUMN + cursor->set_count)
        sqlite3_result_int64(context, ids[column - FIRST_ID_COLUMN]);
    else if (column >= FIRST_PARTITION_COLUMN && column < FIRST_SET_COLUMN)
        give_partition_value(context,
                             strpool_get(cursor->sets[0]->partitions, (StrId){overlap->partition}),
                             column - FIRST_PARTITION_COLUMN);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = (sqlite3_int64)((IntersectCursor *)cursor)->at;
    return SQLITE_OK;
}

static const sqlite3_module intersect_module = {
    .xConnect = connect_table,
    .xBestIndex = plan,
    .xDisconnect = connection_free_vtab,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = give_column,
    .xRowid = give_row_id,
};

bool intervals_register(SqlEngine *engine, Error *err)
{
    int code =
        sqlite3_create_module(engine->db, "_interval_sets_intersect", &intersect_module, engine);
    for (int partitions = 0; code == SQLITE_OK && partitions <= INTERVALS_MAX_PARTITIONS;
         partitions++)
        code = sqlite3_create_function(
            engine->db, "_interval_set", FIRST_PARTITION_ARGUMENT + partitions,
            SQLITE_UTF8 | SQLITE_INNOCUOUS, engine, NULL, gather, finish_set);
    return code == SQLITE_OK || connection_fail(engine, err);
}
