#include "sql/planner/delegate.h"

#include "sql/lang/prepare.h"
#include "sql/planner/call.h"
#include "sql/planner/planner.h"

enum { MOST_OF_FEW_ROWS = 250000, MOST_OF_ALL_ROWS = 100000000 };

static size_t write_scopes(Out *sql, const WithScope *with)
{
    if (!with)
        return 0;
    size_t outer_count = write_scopes(sql, with->outer);
    tokens_write(sql, with->select->with_tokens, NULL);
    out_text(sql, " SELECT * FROM (");
    return outer_count + 1;
}

sqlite3_stmt *delegate_prepare(Run *run, Arena *arena, const WithScope *with, Tokens table)
{
    Out *sql = out_to_memory(arena);
    size_t open_brackets = write_scopes(sql, with);
    out_text(sql, "SELECT * FROM ");
    tokens_write(sql, table, NULL);
    out_repeat(sql, ')', open_brackets);
    const char *text = out_cstring(sql);
    Error err;
    return prepare_tokens(run->engine, arena, &(Source){.text = bytes_of(text)},
                          tokens_of_statement(arena, text), PREPARE_UNPLANNED, &err);
}

typedef struct {
    VEC(Cell) cells; /* Boxed. */
    CellType type;
    bool has_text, has_number;
} Received;

static void receive_rows(Run *run, sqlite3_stmt *query, Delegation wanted, Received *columns,
                         Node *node)
{
    size_t count = (size_t)sqlite3_column_count(query);
    Value *values = ARENA_ARRAY(run->arena, Value, count);
    for (; !run->stopped_by && !(wanted == DELEGATE_FIRST_ROW && node->row_count > 0);
         node->row_count++) {
        Error err;
        int code = sqlite3_step(query);
        if (code == SQLITE_DONE)
            return;
        if (node->row_count == (wanted == DELEGATE_ALL_ROWS ? MOST_OF_ALL_ROWS : MOST_OF_FEW_ROWS))
            run_stop(run, "a large subquery that the planner does not know");
        if (code != SQLITE_ROW || !connection_row(query, values, count, &err))
            run_stop(run, "a subquery that failed");
        for (size_t i = 0; i < count && !run->stopped_by; i++) {
            Typed value = cell_from_value(run, values[i]);
            columns[i].type = type_of_either(columns[i].type, value.type);
            columns[i].has_text |= value.type == TYPE_TEXT;
            columns[i].has_number |= type_is_number(value.type);
            VEC_PUSH(run->arena, &columns[i].cells, cell_box(run, value));
        }
    }
}

static void add_column(Run *run, Node *node, Received *column, const char *declared)
{
    /* Its affinity is not known, so its values must be of a kind that none would change. */
    if ((column->has_text && column->has_number) ||
        (declared && !type_fits_declaration(declared, column->type)))
        run_stop(run, "values of mixed types");
    VEC_RESERVE(run->arena, &column->cells, 1);
    for (size_t row = 0; row < column->cells.len && column->type != TYPE_ANY; row++)
        column->cells.items[row] = cell_unbox(run, column->cells.items[row]).cell;
    node->cells[node->columns.len] = column->cells.items;
    VEC_PUSH(run->arena, &node->columns, expr_column(run, NULL, 0, column->type, AFFINITY_UNKNOWN));
}

/* Alone, a name in double quotes that means a column from outside would be taken for a string. */
static bool may_be_misread(const Binder *binder, Tokens table)
{
    bool sees_outside =
        binder->expression_depth > 0 || (!token_is(table.items, "(") && table.len > 1);
    for (size_t i = 0; i < table.len && sees_outside; i++)
        if (table.items[i].text.ptr[0] == '"')
            return true;
    return false;
}

/* In the body of a table function, where they are constants. */
static void give_arguments(const Binder *binder, sqlite3_stmt *query)
{
    Run *run = binder->run;
    for (size_t i = 0; i < binder->arguments.len; i++) {
        Column argument = binder->arguments.items[i];
        int number =
            sqlite3_bind_parameter_index(query, arena_printf(run->arena, "$%s", argument.name));
        Typed value = cell_typed(run, argument.value->type, argument.value->constant);
        if (number > 0 && call_bind(query, number, cell_to_value(run, value)) != SQLITE_OK)
            run_stop(run, "a subquery that failed");
    }
}

bool delegate_table(Binder *binder, const WithScope *with, Tokens table, Delegation wanted,
                    Bound *bound)
{
    Run *run = binder->run;
    if (!binder->may_delegate || binder->hazards || run->stopped_by ||
        may_be_misread(binder, table))
        return false;
    Arena *scratch = arena_new(run->arena);
    sqlite3_stmt *query = delegate_prepare(run, scratch, with, table);
    size_t count = (size_t)sqlite3_column_count(query);
    Node *node = node_new(run, NODE_GIVEN, (Stream){0});
    node->cells = ARENA_ARRAY(run->arena, Cell *, count);
    Received *received = ARENA_ARRAY(scratch, Received, count);
    binder->has_put_off |= binder->is_trial;
    if (query && !binder->is_trial) {
        give_arguments(binder, query);
        receive_rows(run, query, wanted, received, node);
        run_note(run, "SQLITE SUBQUERY, for %s (%zu rows)",
                 binder->declined ? binder->declined : "its own table", node->row_count);
    }
    ColumnList names = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(query, (int)i);
        if (!name)
            run_stop(run, "a lack of memory");
        VEC_PUSH(run->arena, &names, (Column){.name = arena_cstring(run->arena, bytes_of(name))});
        add_column(run, node, &received[i], sqlite3_column_decltype(query, (int)i));
    }
    arena_free(scratch);
    *bound = bind_node(binder, node, names);
    return query && !run->stopped_by;
}

bool delegate_select(Binder *binder, const WithScope *with, const Select *select, Delegation wanted,
                     Bound *bound)
{
    /* A subquery's tokens lie between its brackets. */
    Tokens bracketed = {select->tokens.items - 1, select->tokens.len + 2};
    return delegate_table(binder, with, bracketed, wanted, bound);
}
