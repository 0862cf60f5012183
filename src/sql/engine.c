
#include "base/os/thread.h"
#include "base/parallel.h"
#include "model/whole.h"
#include "sql/functions/functions.h"
#include "sql/lang/catalog.h"
#include "sql/lang/overlap.h"
#include "sql/lang/routine.h"
#include "sql/table/native.h"
#include "sql/table/vtab.h"

enum {
    STEPS_BETWEEN_CHECKS = 4000,
    SANDBOX_MAX_VALUE_SIZE = 64 * 1024 * 1024,
};

/* SQLite's count of its memory takes a global lock for each allocation. This is refused, and
 * harmless, in a program that has already started SQLite. */
static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

void sql_configure_sqlite(void)
{
    static OsOnce configured = OS_ONCE_INIT;
    os_once(&configured, configure_sqlite);
}

static void close_engine(void *context)
{
    SqlEngine *engine = context;
    /* Running out of memory can leave statements open, with scans that are about to go. */
    for (sqlite3_stmt *open = NULL; engine->db && (open = sqlite3_next_stmt(engine->db, open));)
        sqlite3_reset(open);
    routine_finalize_all(engine);
    sqlite3_close_v2(engine->db);
    arena_free(engine->arena);
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcasecmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)database;
    (void)view;
    SqlEngine *engine = context;
    if (action == SQLITE_READ)
        engine->times_read += overlap_weigh_read(first, second);
    if (!engine->is_in_sandbox)
        return SQLITE_OK;
    static const char *const pragmas[] = {"table_info",  "table_xinfo",   "table_list",
                                          "index_list",  "index_info",    "function_list",
                                          "module_list", "database_list", NULL};
    static const char *const modules[] = {VTAB_RELATION_MODULE, ROUTINE_TABLE_MODULE, NULL};
    static const char *const functions[] = {"load_extension", "fts3_tokenizer", NULL};
    switch (action) {
    case SQLITE_ATTACH:
        return SQLITE_DENY;
    case SQLITE_PRAGMA:
        return is_among(first, pragmas) ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_CREATE_VTABLE:
        return is_among(second, modules) ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_FUNCTION:
        return is_among(second, functions) ? SQLITE_DENY : SQLITE_OK;
    default:
        return SQLITE_OK;
    }
}

static bool enter_sandbox(SqlEngine *engine, Error *err)
{
    if (!connection_exec(engine, "PRAGMA temp_store = MEMORY", err))
        return false;
    sqlite3_limit(engine->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(engine->db, SQLITE_LIMIT_LENGTH, SANDBOX_MAX_VALUE_SIZE);
    sqlite3_db_config(engine->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    engine->is_in_sandbox = true;
    return true;
}

static bool start_engine(void *context, Error *err)
{
    SqlEngine *engine = context;
    sql_configure_sqlite();
    /* A database without a name moves to TMPDIR once it passes `cache_spill`, 16 MB. */
    if (sqlite3_open_v2(engine->options.sandboxed ? ":memory:" : "", &engine->db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return connection_fail(engine, err);
    /* Published queries often put text in double quotes. */
    sqlite3_db_config(engine->db, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
    sqlite3_db_config(engine->db, SQLITE_DBCONFIG_DQS_DDL, 1, NULL);
    sqlite3_set_authorizer(engine->db, authorize, engine);
    connection_watch_monitor(engine, STEPS_BETWEEN_CHECKS);
    /* SQLite's small sort buffer stays: runs that fit the CPU's cache, merged through TMPDIR with
     * a second thread's help, take half the time of one large sort in memory. */
    sqlite3_limit(engine->db, SQLITE_LIMIT_WORKER_THREADS, parallel_width() > 1);
    return connection_exec(engine, "PRAGMA secure_delete = OFF", err) &&
           connection_exec(engine, "PRAGMA journal_mode = MEMORY", err) &&
           connection_exec(engine, "PRAGMA cache_spill = -16000", err) &&
           vtab_register(engine, err) && routine_register_tables(engine, err) &&
           functions_register(engine, err) && catalog_open(engine, err) &&
           (!engine->options.sandboxed || enter_sandbox(engine, err));
}

static PlannerUse planner_use(const SqlOptions *options)
{
    Bytes setting = bytes_of(getenv("SONDE_PLANNER"));
    if (options->planner != PLANNER_DEFAULT)
        return options->planner;
    if (bytes_is_ignoring_case(setting, "always"))
        return PLANNER_ALWAYS;
    return bytes_is_ignoring_case(setting, "off") ? PLANNER_OFF : PLANNER_DEFAULT;
}

SqlEngine *sql_open(Arena *arena, const Model *model, const SqlOptions *options, Error *err)
{
    if (!(model = whole_of(model, options->monitor, err)))
        return NULL;
    SqlEngine *engine = ARENA_NEW(arena, SqlEngine);
    *engine = (SqlEngine){
        .model = model, .args = model, .options = *options, .planner = planner_use(options)};
    arena_on_free(arena, close_engine, engine);
    /* Not a child, since those are freed first and the database must close before its tables. */
    if (!(engine->arena = arena_new(NULL)))
        guard_escape("out of memory");
    return guard_run(start_engine, engine, err) ? engine : NULL;
}

bool sql_is_complete(Arena *arena, Bytes text)
{
    Arena *scratch = arena_new(arena);
    bool is_closed = true;
    while (is_closed && text.len > 0)
        tokens_next_statement(scratch, &text, &is_closed);
    arena_free(scratch);
    return is_closed;
}

static void add_core_tables(Arena *arena, const Module *module, SqlCoreTables *tables)
{
    for (size_t i = 0; i < module->statements.len; i++) {
        const Statement *statement = &module->statements.items[i];
        bool is_view = statement->kind == STATEMENT_VIEW;
        if ((!is_view && statement->kind != STATEMENT_TABLE) || statement->name[0] == '_')
            continue;
        Out *select = out_to_memory(arena);
        tokens_write(select, statement->body, NULL);
        VEC_PUSH(arena, tables,
                 (SqlCoreTable){statement->name, is_view ? out_cstring(select) : NULL});
    }
}

SqlCoreTables sql_core_tables(Arena *arena, SqlEngine *engine)
{
    SqlCoreTables tables = {0};
    for (size_t i = 0; i < native_count(); i++)
        if (native_describe(i).is_recorded && native_describe(i).name[0] != '_')
            VEC_PUSH(arena, &tables, (SqlCoreTable){.name = native_describe(i).name});
    for (size_t i = 0; i < engine->catalog->modules.len; i++) {
        Module *module = engine->catalog->modules.items[i];
        Error ignored;
        if (module->kind == MODULE_PRELUDE && catalog_parse(engine, module, &ignored))
            add_core_tables(arena, module, &tables);
    }
    return tables;
}
