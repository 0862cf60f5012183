#include "sql/table/vtab.h"

#include "sql/table/scan.h"

enum { PREFETCH_DISTANCE = 4 };

typedef struct {
    sqlite3_vtab base;
    Relation *relation;
    size_t number; /* In the engine's relations. */
} RelationTable;

static Relation *relation_of(sqlite3_vtab *vtab)
{
    return ((RelationTable *)vtab)->relation;
}

static int connect_relation(sqlite3 *db, Relation *relation, size_t number, sqlite3_vtab **vtab,
                            char **message)
{
    sqlite3_str *sql = sqlite3_str_new(db);
    for (size_t i = 0; i < relation->fields.len; i++) {
        const Field *field = &relation->fields.items[i];
        sqlite3_str_appendf(sql, "%s\"%w\" %s%s", i ? ", " : "CREATE TABLE x(", field->name,
                            relation_declared_type(field), field->hidden ? " HIDDEN" : "");
    }
    int code = connection_new_vtab(db, sql, sizeof(RelationTable), vtab, message);
    if (code == SQLITE_OK)
        *(RelationTable *)*vtab = (RelationTable){.relation = relation, .number = number};
    return code;
}

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
                         sqlite3_vtab **vtab, char **message)
{
    SqlEngine *engine = context;
    size_t number = connection_declared_number(argc, argv);
    Relation *relation = number < engine->relations.len ? engine->relations.items[number] : NULL;
    if (!relation) {
        *message = sqlite3_mprintf("the rows of %s are gone", argv[2]);
        return SQLITE_ERROR;
    }
    return connect_relation(db, relation, number, vtab, message);
}

static int connect_lent(sqlite3 *db, void *relation, int argc, const char *const *argv,
                        sqlite3_vtab **vtab, char **message)
{
    (void)argc;
    (void)argv;
    return connect_relation(db, relation, SIZE_MAX, vtab, message);
}

static int create_table(sqlite3 *db, void *context, int argc, const char *const *argv,
                        sqlite3_vtab **vtab, char **message)
{
    if (((SqlEngine *)context)->being_declared)
        return connect_table(db, context, argc, argv, vtab, message);
    *message = sqlite3_mprintf("use CREATE PERFETTO TABLE instead of " VTAB_RELATION_MODULE);
    return SQLITE_ERROR;
}

static int destroy_table(sqlite3_vtab *vtab)
{
    Relation *relation = relation_of(vtab);
    relation->engine->relations.items[((RelationTable *)vtab)->number] = NULL;
    arena_free(relation->arena);
    return connection_free_vtab(vtab);
}

typedef struct {
    Relation *relation;
    sqlite3_index_info *info;
    bool is_usable;
} Planning;

static bool run_planner(void *context, Error *err)
{
    Planning *planning = context;
    Relation *relation = planning->relation;
    bool must_wait = relation->loads_late || relation->engine->is_describing;
    if (!must_wait && !relation_make_current(relation, err))
        return false;
    planning->is_usable = plan_choose(relation, !must_wait, planning->info);
    return true;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    Planning planning = {.relation = relation_of(vtab), .info = info};
    int code = connection_guard(planning.relation->engine, vtab, run_planner, &planning);
    return code == SQLITE_OK && !planning.is_usable ? SQLITE_CONSTRAINT : code;
}

typedef struct {
    Relation *relation;
    Scan *scan;
    Plan *plan;
    sqlite3_value **values;
} ScanCall;

static bool run_open(void *context, Error *err)
{
    (void)err;
    ScanCall *call = context;
    call->scan = scan_open(call->relation);
    return true;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    ScanCall call = {.relation = relation_of(vtab)};
    int code = connection_guard(call.relation->engine, vtab, run_open, &call);
    *cursor = (sqlite3_vtab_cursor *)call.scan;
    return code;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    scan_close((Scan *)cursor);
    return SQLITE_OK;
}

static bool run_start(void *context, Error *err)
{
    ScanCall *call = context;
    return scan_start(call->scan, call->plan, call->values, err);
}

static int filter(sqlite3_vtab_cursor *cursor, int number, const char *description, int count,
                  sqlite3_value **values)
{
    (void)description;
    (void)count;
    Scan *scan = (Scan *)cursor;
    Plan *plan = scan->relation->plans.items[number];
    if (scan_try_lookup(scan, plan, values))
        return SQLITE_OK;
    ScanCall call = {.scan = scan, .plan = plan, .values = values};
    return connection_guard(scan->relation->engine, cursor->pVtab, run_start, &call);
}

static bool run_refill(void *scan, Error *err)
{
    (void)err;
    scan_refill(scan);
    return true;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    Scan *scan = (Scan *)cursor;
    if (LIKELY(++scan->at != scan->end || !scan->has_more))
        return SQLITE_OK;
    return connection_guard(scan->relation->engine, cursor->pVtab, run_refill, scan);
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    const Scan *scan = (Scan *)cursor;
    return scan->at == scan->end;
}

static void give_unusual(const Scan *scan, const Field *field, sqlite3_context *context)
{
    if (field->source == SOURCE_ARGUMENT)
        sqlite3_result_int64(context, scan->argument);
    else if (field->compute)
        field->compute(scan->relation, field, *scan->at, context);
    else
        connection_result(context, relation_value(scan->relation, field, *scan->at));
}

static const uint8_t *address_of(const Table *table, size_t column, RowId row)
{
    const Block *block = &table->columns[column][row >> BLOCK_SHIFT];
    return block_data(block) + (size_t)(row & (BLOCK_ROWS - 1)) * block->width;
}

/* SQLite starts each result as null. */
static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int number)
{
    const Scan *scan = (Scan *)cursor;
    const Field *field = &scan->relation->fields.items[number];
    if (UNLIKELY(field->type == FIELD_ANY)) {
        give_unusual(scan, field, context);
        return SQLITE_OK;
    }
    /* Rows from an index or a sort are far apart, and each would otherwise wait for memory. */
    if (scan->end - scan->at > PREFETCH_DISTANCE && field->source == SOURCE_STORED)
        __builtin_prefetch(
            address_of(scan->relation->table, field->column, scan->at[PREFETCH_DISTANCE]));
    Cell cell = relation_cell(scan->relation, field, *scan->at);
    if (cell == CELL_NULL)
        return SQLITE_OK;
    if (field->type == FIELD_INT) {
        sqlite3_result_int64(context, cell);
    } else if (field->type == FIELD_REAL) {
        sqlite3_result_double(context, cell_to_real(cell));
    } else {
        Bytes text = strpool_get(field->strings, cell_to_text(cell));
        sqlite3_result_text(context, (const char *)text.ptr, (int)text.len, SQLITE_STATIC);
    }
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = *((Scan *)cursor)->at;
    return SQLITE_OK;
}

#define READING_METHODS                                                                            \
    .xBestIndex = best_index, .xDisconnect = connection_free_vtab, .xOpen = open_cursor,           \
    .xClose = close_cursor, .xFilter = filter, .xNext = next_row, .xEof = is_at_end,               \
    .xColumn = give_column, .xRowid = give_row_id

static void take_back(void *context)
{
    Relation *relation = context;
    sqlite3_create_module(relation->engine->db, relation->name, NULL, NULL);
    arena_free(relation->arena);
}

bool vtab_lend(Arena *arena, Relation *relation)
{
    /* Without xCreate, a module is itself a table. */
    static const sqlite3_module module = {.xConnect = connect_lent, READING_METHODS};
    arena_on_free(arena, take_back, relation);
    return sqlite3_create_module(relation->engine->db, relation->name, &module, relation) ==
           SQLITE_OK;
}

bool vtab_register(SqlEngine *engine, Error *err)
{
    static const sqlite3_module module = {.xCreate = create_table,
                                          .xConnect = connect_table,
                                          .xDestroy = destroy_table,
                                          READING_METHODS};
    return sqlite3_create_module(engine->db, VTAB_RELATION_MODULE, &module, engine) == SQLITE_OK ||
           connection_fail(engine, err);
}

bool vtab_declare(Relation *relation, Error *err)
{
    SqlEngine *engine = relation->engine;
    Field end;
    if (!relation->walk && relation_find_field(relation, SPAN_END_FIELD) == SIZE_MAX &&
        relation_span_end(relation, &end))
        VEC_PUSH(relation->arena, &relation->fields, end);

    size_t number = engine->relations.len;
    VEC_PUSH(engine->arena, &engine->relations, relation);
    if (connection_declare(engine, relation->name, VTAB_RELATION_MODULE, number, relation, err))
        return true;
    if (engine->relations.items[number])
        arena_free(relation->arena);
    engine->relations.items[number] = NULL;
    return false;
}
