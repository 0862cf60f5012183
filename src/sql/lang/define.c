#include "sql/lang/define.h"

#include "codec/escape.h"
#include "sql/functions/functions.h"
#include "sql/lang/catalog.h"
#include "sql/lang/diagnose.h"
#include "sql/lang/macros.h"
#include "sql/lang/prepare.h"
#include "sql/lang/routine.h"
#include "sql/lang/span_join.h"
#include "sql/table/builder.h"
#include "sql/table/vtab.h"

bool define_existing_type(SqlEngine *engine, const char *name, const char **type, Error *err)
{
    sqlite3_stmt *query = NULL;
    int code = sqlite3_prepare_v2(engine->db,
                                  "SELECT type = 'view' FROM sqlite_master "
                                  "WHERE name = ? COLLATE NOCASE AND type IN ('table', 'view')",
                                  -1, &query, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_bind_text(query, 1, name, -1, SQLITE_STATIC);
    if (code == SQLITE_OK)
        code = sqlite3_step(query);
    *type = code != SQLITE_ROW ? NULL : sqlite3_column_int(query, 0) ? "view" : "table";
    bool ok = code == SQLITE_ROW || code == SQLITE_DONE || connection_fail(engine, err);
    sqlite3_finalize(query);
    return ok;
}

bool define_make_way(SqlEngine *engine, const Statement *statement, Error *err)
{
    const char *type;
    if (!define_existing_type(engine, statement->name, &type, err))
        return false;
    if (!type || !statement->replaces)
        return !type || diagnose_taken_name(statement, err);
    char *sql = sqlite3_mprintf("DROP %s main.\"%w\"", type, statement->name);
    bool ok =
        sql ? connection_exec(engine, sql, err) : error_set(err, ERROR_LIMIT, "out of memory");
    sqlite3_free(sql);
    engine->change_count++;
    return ok;
}

static int find_column(sqlite3_stmt *query, const char *name)
{
    for (int i = 0; i < sqlite3_column_count(query); i++)
        if (strcasecmp(sqlite3_column_name(query, i), name) == 0)
            return i;
    return -1;
}

bool define_match_columns(const Statement *statement, sqlite3_stmt *query, int *order, Error *err)
{
    const ParameterList *columns = &statement->columns;
    for (size_t i = 0; i < columns->len; i++) {
        order[i] = find_column(query, columns->items[i].name);
        if (order[i] < 0) {
            error_set(err, ERROR_CORRUPT, "%s declares the column %s, but its SELECT has none",
                      statement->name, columns->items[i].name);
            return tokens_point_at(statement->source, columns->items[i].token, err);
        }
    }
    if (columns->len == 0 || columns->len == (size_t)sqlite3_column_count(query))
        return true;
    error_set(err, ERROR_CORRUPT, "%s declares %zu columns, but its SELECT has %d", statement->name,
              columns->len, sqlite3_column_count(query));
    return tokens_point_at(statement->source, statement->name_token, err);
}

/* `query` is the statement's body, or NULL if that could not be prepared. */
static bool check_select(Arena *arena, const Statement *statement, sqlite3_stmt *query, Error *err)
{
    if (!query)
        return false;
    if (sqlite3_column_count(query) == 0 || !sqlite3_stmt_readonly(query)) {
        error_set(err, ERROR_CORRUPT, "%s must be defined by a SELECT", statement->name);
        return tokens_point_at(statement->source, statement->body.items, err);
    }
    int *order = ARENA_ARRAY(arena, int, statement->columns.len);
    return define_match_columns(statement, query, order, err);
}

static const Parameter *declared_column(const Statement *statement, const char *name)
{
    for (size_t i = 0; i < statement->columns.len; i++)
        if (strcasecmp(statement->columns.items[i].name, name) == 0)
            return &statement->columns.items[i];
    return NULL;
}

/* In the order of the SELECT, whatever that of the declaration. */
static void add_table_fields(Relation *relation, const Statement *statement, sqlite3_stmt *query)
{
    for (size_t i = 0; i < (size_t)sqlite3_column_count(query); i++) {
        const char *name = sqlite3_column_name(query, (int)i);
        const Parameter *column = declared_column(statement, name);
        const char *type = column ? column->type : sqlite3_column_decltype(query, (int)i);
        TypeClass holds = column ? statement_type_class(type) : HOLDS_INTEGER;
        FieldType field_type = holds == HOLDS_TEXT ? FIELD_TEXT : FIELD_INT;
        builder_add_field(relation, name, holds == HOLDS_REAL ? FIELD_REAL : field_type,
                          type && strcasecmp(type, "DURATION") == 0 ? "DURATION" : NULL);
    }
}

static bool check_table_types(Relation *relation, const Statement *statement, Error *err)
{
    for (size_t i = 0; i < relation->fields.len; i++) {
        Field *field = &relation->fields.items[i];
        if (field->type == FIELD_TEXT || field->type == FIELD_ANY)
            field->declared_type = NULL;
        const Parameter *column = declared_column(statement, field->name);
        if (!column)
            continue;
        TypeClass holds = statement_type_class(column->type);
        if (holds >= HOLDS_BYTES || field->type == FIELD_ANY ||
            (holds == HOLDS_TEXT) == (field->type == FIELD_TEXT))
            continue;
        error_set(err, ERROR_CORRUPT, "the column %s is declared %s, but holds %s", column->name,
                  column->type, field->type == FIELD_TEXT ? "text" : "numbers");
        return tokens_point_at(statement->source, column->token, err);
    }
    return true;
}

static bool create_table(SqlEngine *engine, Arena *arena, const Statement *statement, Error *err)
{
    if (!statement->replaces && !define_make_way(engine, statement, err))
        return false;
    Relation *rows = NULL;
    sqlite3_stmt *query =
        prepare_to_store(engine, arena, statement->source, statement->body, &rows, err);
    if (!check_select(arena, statement, query, err))
        return false;
    Relation *relation = relation_new(engine, statement->name);
    add_table_fields(relation, statement, query);
    /* The new rows may come from the table that they replace. */
    if ((rows ? builder_copy(relation, rows, err) : builder_run(relation, query, err)) &&
        check_table_types(relation, statement, err) &&
        (!statement->replaces || define_make_way(engine, statement, err)))
        return vtab_declare(relation, err);
    arena_free(relation->arena);
    return false;
}

static bool create_view(SqlEngine *engine, Arena *arena, const Statement *statement,
                        bool is_built_in, Error *err)
{
    sqlite3_stmt *query =
        prepare_tokens(engine, arena, statement->source, statement->body, PREPARE_TO_DESCRIBE, err);
    Tokens body = statement->body;
    if (!check_select(arena, statement, query, err) ||
        !macros_expand(engine, arena, statement->source, &body, err) ||
        !define_make_way(engine, statement, err))
        return false;
    Out *sql = out_to_memory(arena);
    out_text(sql, "CREATE VIEW ");
    escape_sql_name(sql, bytes_of(statement->name));
    out_text(sql, " AS ");
    /* A user may replace the tables under a view, so only Sonde's keep the tuned text. */
    if (is_built_in)
        out_text(sql, sqlite3_sql(query));
    else
        tokens_write(sql, body, NULL);
    return connection_exec(engine, out_cstring(sql), err);
}

/* Indexes are built whenever a query needs one, so the statement only has to make sense. */
static bool check_index(SqlEngine *engine, Arena *arena, const Statement *statement, Error *err)
{
    sqlite3_stmt *table =
        prepare_table(engine, arena, statement->source, statement->name_token + 2, err);
    for (Tokens rest = statement->body; table && rest.len > 0;) {
        const Token *column = tokens_nth(tokens_cut_item(&rest), 0);
        const char *name = token_name(arena, column);
        if (find_column(table, name) < 0) {
            error_set(err, ERROR_NOT_FOUND, "%s has no column %s", statement->returns, name);
            return tokens_point_at(statement->source, column, err);
        }
    }
    return table != NULL;
}

static bool run_in_sqlite(SqlEngine *engine, Arena *arena, const Statement *statement, Error *err)
{
    sqlite3_stmt *prepared =
        prepare_tokens(engine, arena, statement->source, statement->tokens, PREPARE_TO_RUN, err);
    if (!prepared)
        return false;
    int code;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW)
        continue;
    if (token_is_any(statement->tokens.items, "DROP ALTER ROLLBACK") ||
        (!statement->name && !sqlite3_stmt_readonly(prepared)))
        engine->change_count++;
    if (code == SQLITE_DONE)
        return true;
    connection_fail(engine, err);
    return err->kind != ERROR_CANCELLED &&
           tokens_point_at(statement->source, statement->tokens.items, err);
}

static bool define_delegate(SqlEngine *engine, const Statement *statement, Error *err)
{
    int count = statement->is_variadic ? FUNCTION_ANY_COUNT
                                       : (int)MIN_OF(statement->parameters.len, (size_t)INT16_MAX);
    return functions_add_alias(engine, statement->name, count, statement->returns, err) ||
           tokens_point_at(statement->source, statement->body.items, err);
}

static bool run_by_kind(SqlEngine *engine, Arena *arena, const Statement *statement,
                        bool is_built_in, Error *err)
{
    switch (statement->kind) {
    case STATEMENT_TABLE:
        return create_table(engine, arena, statement, err);
    case STATEMENT_VIEW:
        return create_view(engine, arena, statement, is_built_in, err);
    case STATEMENT_FUNCTION:
    case STATEMENT_TABLE_FUNCTION:
        return routine_define(engine, arena, statement, err);
    case STATEMENT_DELEGATE:
        return define_delegate(engine, statement, err);
    case STATEMENT_MACRO:
        return macros_define(engine, statement, err);
    case STATEMENT_SPAN_JOIN:
        return span_join_define(engine, arena, statement, err);
    case STATEMENT_INDEX:
    case STATEMENT_DROP_INDEX:
        return check_index(engine, arena, statement, err);
    case STATEMENT_INCLUDE:
        return catalog_include(engine, statement, err);
    default:
        return run_in_sqlite(engine, arena, statement, err);
    }
}

typedef struct {
    SqlEngine *engine;
    const Statement *statement;
    bool is_built_in;
    Arena *scratch;
} Definition;

static bool run_definition(void *context, Error *err)
{
    Definition *definition = context;
    SqlEngine *engine = definition->engine;
    definition->scratch = arena_new(engine->arena);
    /* Noting a name that the script then fails to take does no harm. The reverse would. */
    if (!definition->is_built_in)
        catalog_note_definition(engine, definition->statement);
    return run_by_kind(engine, definition->scratch, definition->statement, definition->is_built_in,
                       err);
}

bool define_run(SqlEngine *engine, const Statement *statement, bool is_built_in, Error *err)
{
    Definition definition = {.engine = engine, .statement = statement, .is_built_in = is_built_in};
    bool ok = monitor_continue(engine->options.monitor, err) &&
              guard_run(run_definition, &definition, err);
    arena_free(definition.scratch);
    return ok;
}
