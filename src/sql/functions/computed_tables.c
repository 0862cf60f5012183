#include "sql/functions/computed_tables.h"

typedef struct {
    SqlEngine *engine;
    const ComputedTable *table;
} Registration;

typedef struct {
    sqlite3_vtab base;
    Registration of;
} ComputedVtab;

typedef struct {
    sqlite3_vtab_cursor base;
    Computation computation;
    RowId row;
} ComputedCursor;

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
                         sqlite3_vtab **vtab, char **message)
{
    (void)argc, (void)argv;
    const Registration *registration = context;
    const TableSpec *spec = registration->table->spec;
    sqlite3_str *sql = sqlite3_str_new(db);
    for (size_t i = 0; i < spec->column_count; i++)
        sqlite3_str_appendf(sql, "%s\"%w\"", i ? ", " : "CREATE TABLE x(", spec->columns[i].name);
    for (int i = 0; i < registration->table->argument_count; i++)
        sqlite3_str_appendf(sql, ", argument_%d HIDDEN", i);
    int code = connection_new_vtab(db, sql, sizeof(ComputedVtab), vtab, message);
    if (code == SQLITE_OK)
        ((ComputedVtab *)*vtab)->of = *registration;
    return code;
}

static int take_arguments(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    const ComputedTable *table = ((ComputedVtab *)vtab)->of.table;
    unsigned given = 0;
    for (int i = 0; i < info->nConstraint; i++) {
        int argument = info->aConstraint[i].iColumn - (int)table->spec->column_count;
        if (argument < 0 || given >> argument & 1 || !info->aConstraint[i].usable ||
            info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        given |= 1U << argument;
        info->aConstraintUsage[i].argvIndex = argument + 1;
        info->aConstraintUsage[i].omit = 1;
    }
    return given + 1 == 1U << table->argument_count ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    (void)vtab;
    *cursor = connection_allocate(sizeof(ComputedCursor));
    return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    arena_free(((ComputedCursor *)cursor)->computation.arena);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static bool compute(void *context, Error *err)
{
    ComputedCursor *cursor = context;
    Registration of = ((ComputedVtab *)cursor->base.pVtab)->of;
    Computation *computation = &cursor->computation;
    computation->model = of.engine->model;
    computation->strings = of.engine->model->store.strings;
    computation->arena = arena_new(of.engine->arena);
    computation->table = table_new(computation->arena, of.table->spec);
    return of.table->compute(computation, err);
}

static int start(sqlite3_vtab_cursor *base, int plan, const char *description, int count,
                 sqlite3_value **arguments)
{
    (void)plan, (void)description, (void)count;
    ComputedCursor *cursor = (ComputedCursor *)base;
    arena_free(cursor->computation.arena);
    cursor->computation = (Computation){.arguments = arguments};
    cursor->row = 0;
    return connection_guard(((ComputedVtab *)base->pVtab)->of.engine, base->pVtab, compute, cursor);
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    ((ComputedCursor *)cursor)->row++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const ComputedCursor *cursor = (ComputedCursor *)base;
    return !cursor->computation.table || cursor->row >= cursor->computation.table->row_count;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const ComputedCursor *cursor = (ComputedCursor *)base;
    const Table *table = cursor->computation.table;
    Cell cell = (size_t)column < table->spec->column_count
                    ? table_get(table, (size_t)column, cursor->row)
                    : CELL_NULL;
    if (cell == CELL_NULL)
        return SQLITE_OK;
    ColumnKind kind = table->spec->columns[column].kind;
    connection_result(context,
                      kind == COLUMN_TEXT
                          ? value_text(strpool_get(cursor->computation.strings, cell_to_text(cell)))
                      : kind == COLUMN_REAL ? value_real(cell_to_real(cell))
                                            : value_int(cell));
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = ((ComputedCursor *)cursor)->row;
    return SQLITE_OK;
}

bool computed_tables_register(SqlEngine *engine, Error *err)
{
    static const ComputedTable *const tables[] = {&computed_flamegraph,
                                                  &computed_annotated_callstack,
                                                  &computed_slice_layout, &computed_flat_slices};
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xDisconnect = connection_free_vtab,
        .xBestIndex = take_arguments,
        .xOpen = open_cursor,
        .xFilter = start,
        .xEof = is_at_end,
        .xColumn = give_cell,
        .xRowid = give_row_id,
        .xNext = advance,
        .xClose = close_cursor,
    };
    Registration *all = ARENA_ARRAY(engine->arena, Registration, COUNT_OF(tables));
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        all[i] = (Registration){.engine = engine, .table = tables[i]};
        if (sqlite3_create_module(engine->db, tables[i]->name, &module, &all[i]) != SQLITE_OK)
            return connection_fail(engine, err);
    }
    return true;
}

bool *computed_id_flags(Arena *arena, Bytes list, RowId limit)
{
    bool *flags = ARENA_ARRAY(arena, bool, (size_t)limit + 1);
    while (list.len > 0) {
        int64_t id;
        if (!bytes_to_int(bytes_trim(bytes_cut(&list, ',')), &id))
            return NULL;
        if (id >= 0 && id < limit)
            flags[id] = true;
    }
    return flags;
}
