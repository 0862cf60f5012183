/* The clauses of a SELECT, and the nodes that they need. */
#include "sql/planner/binder.h"
#include "sql/planner/row_order.h"

const WithScope *bind_with(Binder *binder, const WithScope *outer, const Select *select)
{
    if (select->with.len == 0)
        return outer;
    WithScope *with = ARENA_NEW(binder->run->arena, WithScope);
    *with = (WithScope){outer, select, bind_common_table_states(binder, select->with.len)};
    return with;
}

Input *bind_input(Binder *binder, Node *node)
{
    Input *input = ARENA_NEW(binder->run->arena, Input);
    input->node = node;
    return input;
}

static Stream stream_of(Binder *binder, Input *input)
{
    Stream stream = {0};
    VEC_PUSH(binder->run->arena, &stream.inputs, input);
    return stream;
}

Bound bind_node(Binder *binder, Node *node, ColumnList like)
{
    Input *input = bind_input(binder, node);
    Bound bound = {.stream = stream_of(binder, input)};
    for (size_t i = 0; i < like.len; i++) {
        const Expr *held = node->columns.items[i];
        VEC_PUSH(binder->run->arena, &bound.columns,
                 (Column){.name = like.items[i].name,
                          .value = expr_column(binder->run, input, i, held->type, held->affinity)});
    }
    return bound;
}

Node *bind_node_of(Binder *binder, NodeKind kind, Bound bound)
{
    Node *node = node_new(binder->run, kind, bound.stream);
    for (size_t i = 0; i < bound.columns.len; i++)
        VEC_PUSH(binder->run->arena, &node->columns, bound.columns.items[i].value);
    return node;
}

Bound bind_project(Binder *binder, Bound bound, size_t offset, size_t limit)
{
    Node *node = bind_node_of(binder, NODE_PROJECT, bound);
    node->order = bound.stream.order;
    node->stream.order = (Order){0};
    node->offset = offset;
    node->limit = limit;
    return bind_node(binder, node, bound.columns);
}

static bool is_computed_by(const Node *node, const Expr *expr)
{
    for (size_t i = 0; i < node->key_count; i++)
        if (expr_equal(node->columns.items[i], expr))
            return true;
    for (size_t i = 0; i < node->stream.inputs.len; i++)
        if (node->stream.inputs.items[i] == expr->input)
            return true;
    return expr->op == EXPR_AGGREGATE || (expr->op == EXPR_WINDOW && expr->window == node->window);
}

Expr *bind_lift(Binder *binder, Input *above, Expr *expr)
{
    Run *run = binder->run;
    if (!(expr->holds & HOLDS_ROW) || binder->declined)
        return expr;
    if (!is_computed_by(above->node, expr)) {
        Expr **args = ARENA_ARRAY(run->arena, Expr *, expr->args.len);
        for (size_t i = 0; i < expr->args.len; i++)
            args[i] = bind_lift(binder, above, expr->args.items[i]);
        return expr_make(run, *expr, args, expr->args.len);
    }
    size_t number = expr_list_intern(run, &above->node->columns, expr);
    Expr *column = expr_column(run, above, number, expr->type, expr->affinity);
    /* A correlated subquery that finds no group has counted no rows. */
    if (above->join == JOIN_FIRST && expr->op == EXPR_AGGREGATE &&
        (expr->constant <= FUNCTION_COUNT_DISTINCT || expr->constant == FUNCTION_TOTAL))
        return expr_coalesce(run, column, expr_as(run, expr_int(run, 0), expr->type));
    return column;
}

static void lift_order(Binder *binder, Input *above, Order order)
{
    for (size_t i = 0; i < order.len; i++)
        order.items[i].value = bind_lift(binder, above, order.items[i].value);
}

static bool is_read_in_aggregate(const Expr *expr, const Input *input)
{
    for (size_t i = 0; i < expr->args.len; i++)
        if (is_read_in_aggregate(expr->args.items[i], input))
            return true;
    return expr->op == EXPR_AGGREGATE && expr_reads(expr, input);
}

static bool is_needed_by(const Query *query, const Node *node, const Input *input)
{
    const Stream *stream = &node->stream;
    bool is_needed = expr_list_reads(stream->conditions, input) ||
                     expr_list_reads(node->columns, input) || order_reads(stream->order, input) ||
                     order_reads(query->order, input) ||
                     (query->having && expr_reads(query->having, input));
    for (size_t i = 0; i < query->results.len; i++)
        is_needed |= is_read_in_aggregate(query->results.items[i].value, input);
    for (size_t i = 0; i < stream->inputs.len; i++)
        is_needed |=
            stream->inputs.items[i] != input && expr_list_reads(stream->inputs.items[i]->on, input);
    return is_needed;
}

/* A correlated subquery that only the results use waits for the few rows that a node leaves. */
static void put_off_lookups(Query *query, Input *above)
{
    Stream *below = &above->node->stream;
    Stream *stream = &query->from.stream;
    for (size_t i = below->inputs.len; i-- > 0;) {
        Input *input = below->inputs.items[i];
        if (input->join != JOIN_FIRST || is_needed_by(query, above->node, input))
            continue;
        memmove(below->inputs.items + i, below->inputs.items + i + 1,
                (--below->inputs.len - i) * sizeof input);
        VEC_PUSH(query->binder->run->arena, &stream->inputs, input);
    }
    for (size_t i = 1; i < stream->inputs.len; i++) {
        ExprList on = stream->inputs.items[i]->on;
        for (size_t at = 0; at < on.len; at++)
            on.items[at] = bind_lift(query->binder, above, on.items[at]);
    }
}

/* Puts `node` between the query's stream and what is left of the query. */
static Input *rise_above(Query *query, Node *node)
{
    Binder *binder = query->binder;
    Input *above = bind_input(binder, node);
    query->from.stream = stream_of(binder, above);
    if (query->windows.len == 0 && node->kind != NODE_WINDOW && !binder->declined)
        put_off_lookups(query, above);
    for (size_t i = 0; i < query->results.len; i++)
        query->results.items[i].value = bind_lift(binder, above, query->results.items[i].value);
    lift_order(binder, above, query->order);
    for (size_t i = 0; i < query->windows.len; i++) {
        ExprList partition = query->windows.items[i]->partition;
        for (size_t at = 0; at < partition.len; at++)
            partition.items[at] = bind_lift(binder, above, partition.items[at]);
        lift_order(binder, above, query->windows.items[i]->order);
    }
    return above;
}

/* SQLite gives groups in the order of their keys. It borrows the directions of an ORDER BY that
 * has as many terms, whatever those are. */
void bind_order_by_keys(Run *run, Input *groups, Order directions)
{
    const Node *node = groups->node;
    for (size_t i = 0; i < node->key_count; i++) {
        bool descending = directions.len == node->key_count && directions.items[i].descending;
        Expr *key = expr_column(run, groups, i, node->columns.items[i]->type, AFFINITY_NONE);
        VEC_PUSH(run->arena, &groups->order, (OrderTerm){key, descending, descending});
    }
}

/* For a lone max, SQLite asks the table for a descending order and takes the first row. */
static void order_for_lone_max(Run *run, Node *node)
{
    const Expr *aggregate = NULL;
    for (size_t i = 0; i < node->columns.len; i++) {
        if (node->columns.items[i]->op != EXPR_AGGREGATE)
            continue;
        if (aggregate)
            return;
        aggregate = node->columns.items[i];
    }
    if (aggregate && aggregate->constant == FUNCTION_MAX && node->columns.len > 1 &&
        node->stream.order.len == 0 && row_order_is_stored(aggregate->args.items[0]))
        VEC_PUSH(run->arena, &node->stream.order,
                 (OrderTerm){aggregate->args.items[0], .descending = true, .nulls_last = true});
}

static void add_grouping(Query *query)
{
    Binder *binder = query->binder;
    if (query->keys.len == 0 && query->has_computed_bare)
        binder_decline(binder, "a bare column that is computed");
    Node *node = node_new(binder->run, NODE_GROUP, query->from.stream);
    node->columns = query->keys;
    node->key_count = query->keys.len;
    node->feeds_window = query->windows.len > 0;
    Input *groups = rise_above(query, node);
    if (node->key_count == 0 && !query->having)
        order_for_lone_max(binder->run, node);
    bind_order_by_keys(binder->run, groups, node->feeds_window ? (Order){0} : query->order);
    if (query->having)
        expr_list_add_conditions(binder->run, &query->from.stream.conditions,
                                 bind_lift(binder, groups, query->having));
}

static bool is_ordered_by_all(const Query *query)
{
    for (size_t i = 0; i < query->results.len; i++) {
        size_t at = 0;
        while (at < query->order.len &&
               !expr_equal(query->order.items[at].value, query->results.items[i].value))
            at++;
        if (at == query->order.len)
            return false;
    }
    return true;
}

static void add_distinct(Query *query)
{
    Binder *binder = query->binder;
    Stream stream = query->from.stream;
    Node *node = bind_node_of(binder, NODE_GROUP, (Bound){stream, query->results});
    node->key_count = node->columns.len;
    /* A table that is asked for its distinct columns sorts by them. */
    bool is_sorted = stream.inputs.len == 1 && query->order.len == 0 && stream.order.len == 0;
    for (size_t i = 0; i < node->key_count; i++) {
        const Expr *key = node->columns.items[i];
        is_sorted &= key->op == EXPR_CONSTANT || expr_is_table_column(key);
    }
    node->keeps_order = !is_sorted && !is_ordered_by_all(query);
    Input *groups = rise_above(query, node);
    if (node->columns.len > node->key_count)
        binder_decline(binder, "DISTINCT in the order of something else");
    if (is_sorted)
        bind_order_by_keys(binder->run, groups, (Order){0});
}

Bound bind_sort_and_limit(Query *query)
{
    Stream *stream = &query->from.stream;
    /* What order the rows have already breaks the ties. */
    for (size_t i = 0; i < stream->order.len; i++)
        VEC_PUSH(query->binder->run->arena, &query->order, stream->order.items[i]);
    stream->order = query->order;
    query->order = (Order){0};
    query->having = NULL;
    if (query->limit != SIZE_MAX || query->offset > 0) {
        Node *node = node_new(query->binder->run, NODE_PROJECT, *stream);
        node->offset = query->offset;
        node->limit = query->limit;
        rise_above(query, node);
        node->order = node->stream.order;
        node->stream.order = (Order){0};
    }
    return (Bound){*stream, query->results,
                   .keeps_order = query->has_aggregate || query->keys.len > 0,
                   .has_bare_limit =
                       query->from.has_bare_limit && !query->has_aggregate && query->keys.len == 0};
}

Bound bind_finish(Query *query)
{
    Binder *binder = query->binder;
    if (query->has_aggregate || query->keys.len > 0)
        add_grouping(query);
    /* SQLite computes the first window last, and so leaves the rows in its order. */
    while (query->windows.len > 0) {
        Node *node = node_new(binder->run, NODE_WINDOW, query->from.stream);
        node->window = query->windows.items[--query->windows.len];
        rise_above(query, node);
    }
    if (query->core->is_distinct)
        add_distinct(query);
    return bind_sort_and_limit(query);
}

static void add_star(Query *query, const char *table)
{
    ColumnList columns = query->from.columns;
    for (size_t i = 0; i < columns.len; i++) {
        Column column = columns.items[i];
        if (column.is_hidden || (table ? !names_match(table, column.table) : column.is_shadowed))
            continue;
        query->has_computed_bare |= !column.value->input;
        VEC_PUSH(query->binder->run->arena, &query->results,
                 (Column){.name = column.name, .value = column.value});
    }
}

static void add_results(Query *query)
{
    Arena *arena = query->binder->run->arena;
    ColumnList aliases = {0};
    for (size_t i = 0; i < query->core->results.len; i++) {
        AstResult result = query->core->results.items[i];
        size_t first = query->results.len;
        if (result.value) {
            const char *name = result.value->kind == AST_NAME ? result.value->text : NULL;
            VEC_PUSH(arena, &query->results,
                     (Column){.name = result.alias ? result.alias : name,
                              .value = bind_expression(query, result.value)});
        } else {
            add_star(query, result.alias);
        }
        /* A star gives each of its columns an alias. */
        for (size_t at = first; at < query->results.len && (result.alias || !result.value); at++)
            VEC_PUSH(arena, &aliases, query->results.items[at]);
    }
    query->aliases = aliases;
}

Expr *bind_numbered_result(Binder *binder, ColumnList results, const Ast *term)
{
    const Ast *inner = term;
    while (inner->kind == AST_UNARY)
        inner = inner->args.items[0];
    int64_t number;
    if (inner->kind != AST_NUMBER)
        return NULL;
    if (inner != term || !bytes_to_int(bytes_of(term->text), &number) || number < 1 ||
        (uint64_t)number > results.len)
        return binder_decline(binder, "an unusual number in ORDER BY or GROUP BY");
    return results.items[number - 1].value;
}

Expr *bind_named_result(ColumnList results, const Ast *term)
{
    for (size_t i = 0; i < results.len && term->kind == AST_NAME && !term->table; i++)
        if (names_match(results.items[i].name, term->text))
            return results.items[i].value;
    return NULL;
}

/* SIZE_MAX if it is absent or negative. */
static size_t bind_count(Binder *binder, const WithScope *with, const Ast *ast)
{
    if (!ast)
        return SIZE_MAX;
    Expr *count = bind_expression(&(Query){.binder = binder, .with = with}, ast);
    if (binder->has_put_off && count->type == TYPE_NULL)
        return 1;
    if (count->op != EXPR_CONSTANT || count->type != TYPE_INT)
        binder_decline(binder, "a LIMIT that is no integer");
    return count->constant < 0 ? SIZE_MAX : (size_t)count->constant;
}

void bind_limit(Query *query, const WithScope *with, const Select *select)
{
    query->limit = bind_count(query->binder, with, select->limit);
    size_t offset = bind_count(query->binder, with, select->offset);
    query->offset = offset == SIZE_MAX ? 0 : offset;
}

/* A left join whose unmatched rows a condition would drop is an inner one, which can be reordered
 * and can pass its filters on. Its own conditions may then do the same for those before it. */
static void make_joins_inner(Run *run, Stream *stream)
{
    for (size_t i = stream->inputs.len; i-- > 0;) {
        Input *input = stream->inputs.items[i];
        for (size_t at = 0; at < stream->conditions.len && input->join == JOIN_LEFT; at++)
            if (expr_needs_row(stream->conditions.items[at], input))
                input->join = JOIN_INNER;
        for (size_t at = 0; at < input->on.len && input->join == JOIN_INNER; at++)
            VEC_PUSH(run->arena, &stream->conditions, input->on.items[at]);
        if (input->join == JOIN_INNER)
            input->on = (ExprList){0};
    }
}

Query *bind_core(Query draft, AstOrder order)
{
    Binder *binder = draft.binder;
    Run *run = binder->run;
    const SelectCore *core = draft.core;
    Query *query = ARENA_NEW(run->arena, Query);
    *query = draft;
    query->limit = SIZE_MAX;
    Input **joined = bind_from(query);
    if (query->from.has_bare_limit && core->group_by.len == 0 &&
        (order.len > 0 || core->has_window))
        binder_decline(binder, "a sort of rows that are limited in no order");
    if (binder->declined)
        return query;
    if (order.len > 0 && !query->from.keeps_order)
        query->from.stream.order = (Order){0};
    add_results(query);

    query->aggregate_depth++; /* No column of a condition is a bare one. */
    ExprList *where = &query->from.stream.conditions;
    for (size_t i = 0; i < core->from.len; i++)
        if (core->from.items[i].on)
            expr_list_add_conditions(run, joined[i]->join == JOIN_LEFT ? &joined[i]->on : where,
                                     bind_condition(query, core->from.items[i].on));
    if (core->where)
        expr_list_add_conditions(run, where, bind_condition(query, core->where));
    query->aggregate_depth--;
    make_joins_inner(run, &query->from.stream);

    for (size_t i = 0; i < core->group_by.len; i++) {
        Expr *key = bind_numbered_result(binder, query->results, core->group_by.items[i]);
        key = key ? key : bind_expression(query, core->group_by.items[i]);
        VEC_PUSH(run->arena, &query->keys, key);
    }
    query->having = core->having ? bind_expression(query, core->having) : NULL;
    for (size_t i = 0; i < order.len; i++) {
        AstOrderTerm term = order.items[i];
        Expr *value = bind_named_result(query->aliases, term.value);
        value = value ? value : bind_numbered_result(binder, query->results, term.value);
        value = value ? value : bind_expression(query, term.value);
        VEC_PUSH(run->arena, &query->order, (OrderTerm){value, term.descending, term.nulls_last});
    }
    return query;
}

Query *bind_query(Binder *binder, const WithScope *with, const Select *select, Query *outer)
{
    with = bind_with(binder, with, select);
    Query draft = {.binder = binder, .with = with, .core = select->cores.items, .outer = outer};
    Query *query = bind_core(draft, select->order);
    bind_limit(query, with, select);
    return query;
}

Bound bind_select(Binder *binder, const WithScope *with, const Select *select)
{
    Bound bound = {0};
    if (select->is_unknown)
        binder_decline(binder, "syntax that the planner does not know");
    if (binder_enter(binder))
        bound = select->cores.len > 1 ? bind_compound(binder, with, select)
                                      : bind_finish(bind_query(binder, with, select, NULL));
    binder->depth--;
    return bound;
}
