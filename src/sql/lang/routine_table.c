/* Shows a function that RETURNS TABLE to SQLite. Its arguments are hidden columns. */
#include "sql/lang/routine.h"

#define ROWS_PER_CALL 10
#define COST_OF_FAILURE 1e100
#define COST_OF_CALL 1e9 /* A call may cost anything, so make as few as can be. */

typedef struct {
    sqlite3_vtab base;
    Routine *routine;
} RoutineTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Routine *routine;
    sqlite3_stmt *statement; /* NULL at the end. */
    int64_t row;
    sqlite3_value *arguments[];
} RoutineCursor;

static int connect_routine(sqlite3 *db, void *context, int argc, const char *const *argv,
                           sqlite3_vtab **vtab, char **message)
{
    static const char *const affinities[] = {"INTEGER", "DOUBLE", "TEXT", "BLOB", ""};
    SqlEngine *engine = context;
    size_t number = connection_declared_number(argc, argv);
    Routine *routine = number < engine->routines.len ? engine->routines.items[number] : NULL;
    if (!routine || !routine->is_table) {
        *message = sqlite3_mprintf("use CREATE PERFETTO FUNCTION instead of " ROUTINE_TABLE_MODULE);
        return SQLITE_ERROR;
    }
    sqlite3_str *sql = sqlite3_str_new(db);
    for (size_t i = 0; i < routine->columns.len; i++)
        sqlite3_str_appendf(sql, "%s\"%w\" %s", i ? ", " : "CREATE TABLE x(",
                            routine->columns.items[i].name,
                            affinities[routine->columns.items[i].holds]);
    for (size_t i = 0; i < routine->parameters.len; i++)
        sqlite3_str_appendf(sql, ", \"in_%w\" HIDDEN", routine->parameters.items[i].name);
    int code = connection_new_vtab(db, sql, sizeof(RoutineTable), vtab, message);
    if (code == SQLITE_OK)
        ((RoutineTable *)*vtab)->routine = routine;
    return code;
}

/* Distinct from xConnect, or the module would be a table itself. */
static int create_routine(sqlite3 *db, void *context, int argc, const char *const *argv,
                          sqlite3_vtab **vtab, char **message)
{
    return connect_routine(db, context, ((SqlEngine *)context)->being_declared ? argc : 0, argv,
                           vtab, message);
}

/* The plan's number is zero, or one more than that of an argument that is missing. That is no
 * error yet, since SQLite also asks about each side of an OR, without the arguments. */
static int bind_arguments(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    const Routine *routine = ((RoutineTable *)vtab)->routine;
    for (size_t number = 0; number < routine->parameters.len; number++) {
        int usable = -1;
        bool is_given = false;
        for (int i = 0; i < info->nConstraint; i++) {
            if (info->aConstraint[i].iColumn != (int)(routine->columns.len + number) ||
                info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
                continue;
            is_given = true;
            usable = info->aConstraint[i].usable ? i : usable;
        }
        if (!is_given) {
            info->idxNum = (int)number + 1;
            info->estimatedCost = COST_OF_FAILURE;
            return SQLITE_OK;
        }
        if (usable < 0)
            return SQLITE_CONSTRAINT;
        info->aConstraintUsage[usable].argvIndex = (int)number + 1;
        info->aConstraintUsage[usable].omit = 1;
    }
    info->estimatedCost = COST_OF_CALL;
    info->estimatedRows = ROWS_PER_CALL;
    return SQLITE_OK;
}

static int open_call(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    Routine *routine = ((RoutineTable *)vtab)->routine;
    RoutineCursor *call =
        connection_allocate(sizeof *call + routine->parameters.len * sizeof(void *));
    if (!call)
        return SQLITE_NOMEM;
    call->routine = routine;
    *cursor = &call->base;
    return SQLITE_OK;
}

static void finish_call(RoutineCursor *call)
{
    routine_end(call->routine, call->statement);
    call->statement = NULL;
    for (size_t i = 0; i < call->routine->parameters.len; i++) {
        sqlite3_value_free(call->arguments[i]);
        call->arguments[i] = NULL;
    }
}

static int close_call(sqlite3_vtab_cursor *cursor)
{
    finish_call((RoutineCursor *)cursor);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int next_result(sqlite3_vtab_cursor *cursor)
{
    RoutineCursor *call = (RoutineCursor *)cursor;
    Error *err = &call->routine->engine->callback_error;
    int code = call->statement ? routine_step(call->routine, call->statement, err) : SQLITE_ERROR;
    call->row++;
    if (code != SQLITE_ROW)
        finish_call(call);
    return code == SQLITE_ROW || code == SQLITE_DONE ? SQLITE_OK
                                                     : connection_report(cursor->pVtab, err);
}

static int start_call(sqlite3_vtab_cursor *cursor, int plan, const char *description, int count,
                      sqlite3_value **arguments)
{
    (void)description;
    RoutineCursor *call = (RoutineCursor *)cursor;
    Routine *routine = call->routine;
    Error *err = &routine->engine->callback_error;
    finish_call(call);
    if (plan > 0) {
        error_set(err, ERROR_CORRUPT, "%s lacks its argument %s", routine->name,
                  routine->parameters.items[plan - 1].name);
        return connection_report(cursor->pVtab, err);
    }
    for (int i = 0; i < count; i++)
        if (!(call->arguments[i] = sqlite3_value_dup(arguments[i])))
            return SQLITE_NOMEM;
    call->row = 0;
    call->statement = routine_begin(routine, arguments, err);
    return next_result(cursor);
}

static int is_finished(sqlite3_vtab_cursor *cursor)
{
    return ((RoutineCursor *)cursor)->statement == NULL;
}

static int give_result(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int number)
{
    const RoutineCursor *call = (RoutineCursor *)cursor;
    const Routine *routine = call->routine;
    sqlite3_result_value(
        context,
        (size_t)number < routine->columns.len
            ? sqlite3_column_value(call->statement, routine->columns.items[number].position)
            : call->arguments[(size_t)number - routine->columns.len]);
    return SQLITE_OK;
}

static int give_row_number(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    *id = ((RoutineCursor *)cursor)->row;
    return SQLITE_OK;
}

bool routine_register_tables(SqlEngine *engine, Error *err)
{
    static const sqlite3_module module = {
        .xCreate = create_routine,
        .xConnect = connect_routine,
        .xBestIndex = bind_arguments,
        .xDisconnect = connection_free_vtab,
        .xDestroy = connection_free_vtab,
        .xOpen = open_call,
        .xClose = close_call,
        .xFilter = start_call,
        .xNext = next_result,
        .xEof = is_finished,
        .xColumn = give_result,
        .xRowid = give_row_number,
    };
    return sqlite3_create_module(engine->db, ROUTINE_TABLE_MODULE, &module, engine) == SQLITE_OK ||
           connection_fail(engine, err);
}
