/* Tables, views, CTEs and subqueries in FROM, and their joins. */
#include <assert.h>

#include "codec/escape.h"
#include "sql/planner/binder.h"
#include "sql/planner/delegate.h"
#include "sql/planner/parser.h"
#include "sql/planner/walk.h"

typedef struct CommonTableState {
    bool is_being_bound;
    Node *shared; /* If it is computed once for all who name it. */
    ColumnList columns;
} CommonTableState;

CommonTableState *bind_common_table_states(Binder *binder, size_t count)
{
    return ARENA_ARRAY(binder->run->arena, CommonTableState, count);
}

/* Text that a table computes for SQLite, such as args.display_value. */
static Expr *ask_for_field(Run *run, Input *input, const Field *field)
{
    Out *sql = out_to_memory(run->arena);
    out_printf(sql, "\"%s\" FROM ", field->name);
    escape_sql_name(sql, bytes_of(input->relation->name));
    out_printf(sql, " WHERE \"%s\" = ?1", input->relation->fields.items[0].name);
    Expr *id = expr_row_id(run, input);
    return expr_with_affinity(run,
                              expr_call(run,
                                        arena_printf(run->arena, "(SELECT %s)", out_cstring(sql)),
                                        TYPE_TEXT, &id, 1),
                              AFFINITY_OF_TYPE);
}

static Expr *read_field(Run *run, Input *input, size_t number)
{
    static const CellType types[] = {[FIELD_INT] = TYPE_INT,
                                     [FIELD_REAL] = TYPE_REAL,
                                     [FIELD_TEXT] = TYPE_TEXT,
                                     [FIELD_ANY] = TYPE_ANY};
    const Relation *relation = input->relation;
    const Field *field = &relation->fields.items[number];
    const char *declared = relation_declared_type(field);
    Affinity affinity = *declared ? AFFINITY_OF_TYPE : AFFINITY_UNKNOWN;
    CellType type = types[field->type];
    if (field->compute && type_of_declaration(declared) == TYPE_TEXT &&
        relation->fields.items[0].source == SOURCE_ROW_ID)
        return ask_for_field(run, input, field);
    if (field->compute || !type_fits_declaration(declared, type) ||
        (type == TYPE_ANY && field->source != SOURCE_STORED))
        return expr_make(run, (Expr){.op = EXPR_UNREADABLE, .type = TYPE_ANY, .input = input}, NULL,
                         0);
    if (field->source == SOURCE_STORED)
        return expr_column(run, input, number, type, affinity);
    if (field->source == SOURCE_ROW_ID)
        return expr_row_id(run, input);
    Expr *value = expr_constant(run, cell_typed(run, type, field->constant));
    if (field->source == SOURCE_SPAN_END)
        value = expr_arithmetic(run, EXPR_ADD,
                                read_field(run, input, relation_find_field(relation, "ts")),
                                read_field(run, input, relation_find_field(relation, "dur")));
    return expr_with_affinity(run, value, affinity);
}

static void let_go(void *relation)
{
    ((Relation *)relation)->running_scans--;
}

static Bound bind_relation(Binder *binder, Relation *relation)
{
    Run *run = binder->run;
    Bound bound = {0};
    Error err;
    /* Whatever keeps it from loading, SQLite will meet again and report. */
    if (!relation_make_current(relation, &err)) {
        binder_decline(binder, "a table that did not load");
        return bound;
    }
    relation->running_scans++; /* So that no function can load it again under the plan. */
    arena_on_free(run->arena, let_go, relation);
    binder->most_rows = MAX_OF(binder->most_rows, relation->table->row_count);
    Input *input = ARENA_NEW(run->arena, Input);
    input->relation = relation;
    VEC_PUSH(run->arena, &bound.stream.inputs, input);
    for (size_t i = 0; i < relation->fields.len; i++)
        VEC_PUSH(run->arena, &bound.columns,
                 (Column){.name = relation->fields.items[i].name,
                          .value = read_field(run, input, i),
                          .is_hidden = relation->fields.items[i].hidden});
    return bound;
}

static Bound renamed(Bound bound, StringList names)
{
    for (size_t i = 0; i < MIN_OF(names.len, bound.columns.len); i++)
        bound.columns.items[i].name = names.items[i];
    return bound;
}

/* Whether SQLite would compute all of it too, or else might pass conditions into it. */
static bool stands_alone(const Select *select)
{
    const SelectCore *core = select->cores.items;
    if (select->is_unknown)
        return token_is(tokens_nth(select->tokens, 0), "VALUES");
    return select->cores.len > 1 || select->limit || core->is_distinct || core->group_by.len > 0 ||
           core->from.len == 0;
}

/* `inside` is what its own names can see, and `with` and `table` are how SQLite can name it. */
static Bound bind_or_delegate(Binder *binder, const WithScope *inside, const Select *select,
                              const WithScope *with, Tokens table)
{
    Bound bound = bind_select(binder, inside, select);
    Delegation wanted = select->cores.len == 1 ? DELEGATE_ALL_ROWS : DELEGATE_FEW_ROWS;
    if (binder->declined && stands_alone(select) &&
        delegate_table(binder, with, table, wanted, &bound))
        binder->declined = NULL;
    /* With an OFFSET, SQLite runs it apart, and its plan has only the name that it gets outside. */
    if (!binder->declined && select->offset && bound.stream.inputs.len == 1)
        bound.stream.inputs.items[0]->name = NULL;
    bound.has_bare_limit |= select->limit && !select->offset && select->order.len == 0;
    return bound;
}

static bool has_node(Stream stream)
{
    for (size_t i = 0; i < stream.inputs.len; i++)
        if (stream.inputs.items[i]->node)
            return true;
    return false;
}

static Bound bind_common_table(Binder *binder, const WithScope *owner, size_t number,
                               const FromItem *item)
{
    const CommonTable *table = &owner->select->with.items[number];
    CommonTableState *state = &owner->states[number];
    if (state->is_being_bound) {
        binder_decline(binder, "a recursive CTE");
        return (Bound){0};
    }
    if (!state->shared) {
        state->is_being_bound = true;
        Bound bound = bind_or_delegate(binder, owner, table->select, owner, item->tokens);
        state->is_being_bound = false;
        if (binder->declined || table->mentions < 2 || !has_node(bound.stream))
            return renamed(bound, table->columns);
        state->shared = bind_project(binder, bound, 0, SIZE_MAX).stream.inputs.items[0]->node;
        state->shared->is_shared = true;
        state->columns = renamed(bound, table->columns).columns;
    }
    return bind_node(binder, state->shared, state->columns);
}

/* Its CREATE VIEW, or no tokens if there is none. */
static Tokens find_view(Run *run, const char *name)
{
    Arena *scratch = arena_new(run->arena);
    sqlite3_stmt *query = NULL;
    int code = sqlite3_prepare_v2(
        run->engine->db,
        "SELECT sql FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master) "
        "WHERE type = 'view' AND name = ? COLLATE NOCASE",
        -1, &query, NULL);
    connection_finalize_with(scratch, query);
    if (code == SQLITE_OK &&
        (code = sqlite3_bind_text(query, 1, name, -1, SQLITE_STATIC)) == SQLITE_OK)
        code = sqlite3_step(query);
    Bytes sql = bytes_of(code == SQLITE_ROW ? (const char *)sqlite3_column_text(query, 0) : NULL);
    if (!sql.ptr && code != SQLITE_DONE)
        run_stop(run, "a lack of memory");
    Tokens view = tokens_of_statement(run->arena, arena_cstring(run->arena, sql));
    arena_free(scratch);
    return view;
}

static Bound bind_view(Binder *binder, Tokens view, const FromItem *item)
{
    Parser parser = {.arena = binder->run->arena, .tokens = view};
    parser_expect(&parser, "CREATE");
    parser_expect(&parser, "VIEW");
    parse_name(&parser);
    StringList names =
        token_is(parser_peek(&parser, 0), "(") ? parse_names(&parser) : (StringList){0};
    parser_expect(&parser, "AS");
    Tokens body = tokens_slice(view, parser.has_failed ? view.len : parser.at, view.len);
    /* A view cannot see the query that it is in. */
    size_t expression_depth = binder->expression_depth;
    binder->expression_depth = 0;
    Bound bound =
        bind_or_delegate(binder, NULL, syntax_parse(parser.arena, body), NULL, item->tokens);
    binder->expression_depth = expression_depth;
    return renamed(bound, names);
}

Relation *bind_find_relation(const SqlEngine *engine, const char *name)
{
    for (size_t i = 0; i < engine->relations.len; i++)
        if (engine->relations.items[i] && names_match(engine->relations.items[i]->name, name))
            return engine->relations.items[i];
    return NULL;
}

static Bound bind_name(Binder *binder, const WithScope *with, const FromItem *item)
{
    for (const WithScope *owner = with; owner && !item->is_call; owner = owner->outer)
        for (size_t i = 0; i < owner->select->with.len; i++)
            if (names_match(owner->select->with.items[i].name, item->name))
                return bind_common_table(binder, owner, i, item);
    Relation *relation = item->is_call ? NULL : bind_find_relation(binder->run->engine, item->name);
    if (relation && !relation->walk)
        return bind_relation(binder, relation);
    Tokens view = find_view(binder->run, item->name);
    if (view.len > 0)
        return bind_view(binder, view, item);
    if (item->is_call && names_match(item->name, "_interval_sets_intersect"))
        return bind_overlap(binder, with, item);
    Bound bound = {0};
    if (item->is_call && bind_table_routine(binder, with, item, &bound))
        return bound;
    /* Sonde's inner functions do all their work before the
     * first row. It would be lost if they had too many, so the SELECT around them goes instead. */
    if ((item->is_call && item->name[0] == '_') ||
        !delegate_table(binder, with, item->tokens, DELEGATE_FEW_ROWS, &bound))
        binder_decline(binder, "a table that only SQLite can read");
    return bound;
}

Bound bind_table(Binder *binder, const WithScope *with, const FromItem *item)
{
    Bound bound = {0};
    if (binder_enter(binder))
        bound = item->select ? bind_or_delegate(binder, with, item->select, with, item->tokens)
                             : bind_name(binder, with, item);
    binder->depth--;
    /* SQLite renames these in a subquery, and so also the second of two with one name. */
    for (size_t i = 0; i < bound.columns.len; i++) {
        const char **name = &bound.columns.items[i].name;
        if (names_match(*name, "true") || names_match(*name, "false"))
            *name = NULL;
        for (size_t earlier = 0; earlier < i && *name; earlier++)
            if (names_match(*name, bound.columns.items[earlier].name))
                *name = NULL;
    }
    return bound;
}

static Column *find_column(ColumnList columns, const char *name)
{
    for (size_t i = 0; i < columns.len; i++)
        if (names_match(columns.items[i].name, name))
            return &columns.items[i];
    return NULL;
}

static void make_left_joined(Binder *binder, Bound *table)
{
    if (table->stream.inputs.len > 1)
        *table = bind_project(binder, *table, 0, SIZE_MAX);
    assert(table->stream.inputs.items);
    Input *input = table->stream.inputs.items[0];
    input->join = JOIN_LEFT;
    input->on = table->stream.conditions;
    table->stream.conditions = (ExprList){0};
    for (size_t i = 0; i < table->columns.len; i++)
        table->columns.items[i].value =
            expr_if_matched(binder->run, input, table->columns.items[i].value);
}

/* False unless it is a walk from a column of integers. */
static bool bind_walk(Query *query, const FromItem *item, Bound *bound)
{
    Binder *binder = query->binder;
    Run *run = binder->run;
    Relation *relation = item->is_call ? bind_find_relation(run->engine, item->name) : NULL;
    if (!relation || !relation->walk || item->has_unknown_arguments || item->arguments.len != 1 ||
        item->arguments.items[0]->kind != AST_NAME || binder->declined)
        return false;
    query->aggregate_depth++;
    Expr *start = bind_expression(query, item->arguments.items[0]);
    query->aggregate_depth--;
    if (start->type != TYPE_INT || !(start->holds & HOLDS_ROW))
        return false;
    Bound table = bind_relation(binder, relation);
    Node *node = node_new(run, NODE_WALK, table.stream);
    ColumnList names = {0};
    VEC_PUSH(run->arena, &node->columns, expr_column(run, NULL, 0, TYPE_INT, AFFINITY_NONE));
    VEC_PUSH(run->arena, &names, (Column){0});
    for (size_t i = 0; i < table.columns.len; i++) {
        VEC_PUSH(run->arena, &node->columns, table.columns.items[i].value);
        VEC_PUSH(run->arena, &names, table.columns.items[i]);
    }
    *bound = bind_node(binder, node, names);
    Input *input = bound->stream.inputs.items[0];
    input->is_on_demand = true;
    node->starts = input->parameters = node_new(run, NODE_GIVEN, (Stream){0});
    VEC_PUSH(run->arena, &input->parameters->columns, start);
    VEC_PUSH(run->arena, &bound->stream.conditions,
             expr_compare(run, IF_EQUAL, bound->columns.items[WALK_START_COLUMN].value, start));
    bound->columns = (ColumnList){bound->columns.items + 1, table.columns.len, table.columns.len};
    for (size_t i = 0; i < table.columns.len; i++)
        bound->columns.items[i].is_hidden = table.columns.items[i].is_hidden;
    return true;
}

static Input *join_item(Query *query, const FromItem *item)
{
    Binder *binder = query->binder;
    Run *run = binder->run;
    Bound *from = &query->from;
    Bound table;
    if (!bind_walk(query, item, &table))
        table = bind_table(binder, query->with, item);
    if (binder->declined)
        return NULL;
    /* In a join, or under another ORDER BY, SQLite drops a subquery's, unless that aggregates or
     * this query may depend on the order of rows. */
    from->keeps_order = table.keeps_order || query->core->adds_in_order || query->core->has_window;
    from->has_bare_limit = table.has_bare_limit && query->core->from.len == 1;
    if (query->core->from.len == 1)
        from->stream.order = table.stream.order;
    else if (from->keeps_order && table.stream.order.len > 0)
        table = bind_project(binder, table, 0, SIZE_MAX);
    else
        table.stream.order = (Order){0};
    if (item->is_left_joined)
        make_left_joined(binder, &table);

    assert(table.stream.inputs.items);
    Input *first = table.stream.inputs.items[0];
    const char *name = item->alias ? item->alias : item->name;
    first->name = first->name ? first->name : name;
    for (size_t i = 0; i < table.stream.inputs.len; i++)
        VEC_PUSH(run->arena, &from->stream.inputs, table.stream.inputs.items[i]);
    for (size_t i = 0; i < table.stream.conditions.len; i++)
        VEC_PUSH(run->arena, &from->stream.conditions, table.stream.conditions.items[i]);
    for (size_t i = 0; i < item->using.len; i++) {
        const Column *left = find_column(from->columns, item->using.items[i]);
        Column *right = find_column(table.columns, item->using.items[i]);
        if (!left || !right) {
            binder_decline(binder, "a column that the planner cannot name");
            return NULL;
        }
        right->is_shadowed = true;
        VEC_PUSH(run->arena, item->is_left_joined ? &first->on : &from->stream.conditions,
                 expr_compare(run, IF_EQUAL, left->value, right->value));
    }
    for (size_t i = 0; i < table.columns.len; i++) {
        table.columns.items[i].table = name;
        VEC_PUSH(run->arena, &from->columns, table.columns.items[i]);
    }
    return first;
}

Input **bind_from(Query *query)
{
    Binder *binder = query->binder;
    const SelectCore *core = query->core;
    if (core->has_unknown_join)
        binder_decline(binder, "a RIGHT, FULL or NATURAL join");
    if (core->from.len == 0) {
        Node *one_row = node_new(binder->run, NODE_GIVEN, (Stream){0});
        one_row->row_count = 1;
        query->from = bind_node(binder, one_row, (ColumnList){0});
    }
    Input **firsts = ARENA_ARRAY(binder->run->arena, Input *, core->from.len);
    for (size_t i = 0; i < core->from.len; i++)
        firsts[i] = join_item(query, &core->from.items[i]);
    if (query->from.stream.inputs.len > STREAM_MAX_INPUTS)
        binder_decline(binder, "a join of very many tables");
    return firsts;
}
