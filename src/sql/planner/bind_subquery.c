/* Subqueries in expressions. One that stands alone is run at once, and becomes a constant or a set.
 * One that names the enclosing query's columns becomes a join of that query. */
#include "sql/planner/binder.h"
#include "sql/planner/delegate.h"
#include "sql/planner/walk.h"

enum { READS_INNER = 1, READS_OUTER = 2 };

static unsigned sides_read(const Stream *inner, const Expr *expr)
{
    unsigned sides = expr->input ? READS_OUTER : 0;
    for (size_t i = 0; i < inner->inputs.len; i++)
        sides = inner->inputs.items[i] == expr->input ? READS_INNER : sides;
    for (size_t i = 0; i < expr->args.len; i++)
        sides |= sides_read(inner, expr->args.items[i]);
    return sides;
}

static bool any_reads_outer(const Stream *inner, ExprList exprs)
{
    for (size_t i = 0; i < exprs.len; i++)
        if (sides_read(inner, exprs.items[i]) & READS_OUTER)
            return true;
    return false;
}

/* Of a comparison between the two queries, the inner side. NULL for any other condition. */
static Expr *inner_side(const Stream *inner, const Expr *condition)
{
    for (size_t side = 0; side < 2 && condition->op == EXPR_COMPARE; side++)
        if (sides_read(inner, condition->args.items[side]) == READS_INNER &&
            sides_read(inner, condition->args.items[1 - side]) == READS_OUTER)
            return condition->args.items[side];
    return NULL;
}

static Expr *inner_key(const Stream *inner, const Expr *condition)
{
    return condition->constant == IF_EQUAL ? inner_side(inner, condition) : NULL;
}

/* How the subquery's conditions name the outer query, besides by equalities. */
typedef struct {
    size_t all, bounds, bounds_on_key;
} Links;

static Links count_links(const Stream *inner, const Expr *key)
{
    Links links = {0};
    for (size_t i = 0; i < inner->conditions.len; i++) {
        const Expr *condition = inner->conditions.items[i];
        if (sides_read(inner, condition) != (READS_INNER | READS_OUTER) ||
            inner_key(inner, condition))
            continue;
        const Expr *bounded =
            condition->constant == (IF_LESS | IF_GREATER) ? NULL : inner_side(inner, condition);
        links.all++;
        links.bounds += bounded != NULL;
        links.bounds_on_key += bounded && key && expr_equal(bounded, key);
    }
    return links;
}

static Input *on_demand(Binder *binder, Node *node)
{
    Input *input = bind_input(binder, node);
    input->join = JOIN_FIRST;
    input->is_on_demand = true;
    return input;
}

/* A node over the subquery's stream, with the conditions that name the outer query left out. */
static Input *compute_apart(Query *inner, NodeKind kind)
{
    Binder *binder = inner->binder;
    Run *run = binder->run;
    const Stream *stream = &inner->from.stream;
    Node *node = node_new(run, kind, (Stream){.inputs = stream->inputs, .order = stream->order});
    Input *input = on_demand(binder, node);
    for (size_t i = 0; i < stream->inputs.len; i++)
        if (any_reads_outer(stream, stream->inputs.items[i]->on))
            binder_decline(binder, "a correlated subquery with a left join");
    for (size_t i = 0; i < stream->conditions.len; i++) {
        Expr *condition = stream->conditions.items[i];
        Expr *key = kind == NODE_GROUP ? inner_key(stream, condition) : NULL;
        unsigned sides = sides_read(stream, condition);
        VEC_PUSH(run->arena, sides & READS_OUTER ? &input->on : &node->stream.conditions,
                 condition);
        if (key)
            VEC_PUSH(run->arena, &node->columns, key);
    }
    node->key_count = node->columns.len;
    for (size_t i = 0; i < input->on.len; i++)
        input->on.items[i] = bind_lift(binder, input, input->on.items[i]);
    return input;
}

/* Replaces the outer query's columns by those of `parameters`, which gains them. */
static Expr *with_parameters(Run *run, const Stream *inner, Input *parameters, Expr *expr)
{
    if (!(sides_read(inner, expr) & READS_OUTER))
        return expr;
    if (expr->input)
        return expr_column(run, parameters, expr_list_intern(run, &parameters->node->columns, expr),
                           expr->type, expr->affinity);
    Expr **args = ARENA_ARRAY(run->arena, Expr *, expr->args.len);
    for (size_t i = 0; i < expr->args.len; i++)
        args[i] = with_parameters(run, inner, parameters, expr->args.items[i]);
    return expr_make(run, *expr, args, expr->args.len);
}

/* Joins the subquery to the distinct values that the outer query has for it, and groups by those.
 */
static Input *group_by_parameters(Query *inner)
{
    Binder *binder = inner->binder;
    Run *run = binder->run;
    const Stream *stream = &inner->from.stream;
    Input *parameters = bind_input(binder, node_new(run, NODE_GIVEN, (Stream){0}));
    parameters->name = "the outer query's values";
    Node *node = node_new(run, NODE_GROUP, (Stream){.order = stream->order});
    VEC_PUSH(run->arena, &node->stream.inputs, parameters);
    for (size_t i = 0; i < stream->inputs.len; i++) {
        VEC_PUSH(run->arena, &node->stream.inputs, stream->inputs.items[i]);
        if (any_reads_outer(stream, stream->inputs.items[i]->on))
            binder_decline(binder, "a correlated subquery with a left join");
    }
    for (size_t i = 0; i < stream->conditions.len; i++)
        VEC_PUSH(run->arena, &node->stream.conditions,
                 with_parameters(run, stream, parameters, stream->conditions.items[i]));
    Input *input = on_demand(binder, node);
    input->parameters = parameters->node;
    ExprList outer = parameters->node->columns;
    for (size_t i = 0; i < outer.len; i++) {
        CellType type = outer.items[i]->type;
        VEC_PUSH(run->arena, &node->columns, expr_column(run, parameters, i, type, AFFINITY_NONE));
        VEC_PUSH(run->arena, &input->on,
                 expr_is(run, expr_column(run, input, i, type, AFFINITY_NONE), outer.items[i]));
    }
    node->key_count = outer.len;
    return input;
}

/* Computes the aggregates for every key at once, and looks each row's up. */
static Expr *join_aggregate(Query *inner, Input **joined)
{
    Binder *binder = inner->binder;
    Links links = count_links(&inner->from.stream, NULL);
    /* An open range would pair nearly every row with every other. SQLite may have a better way. */
    if (links.all > 0 && links.bounds < 2)
        binder_decline(binder, "a correlated aggregate over an open range");
    bool needs_values = links.all > 0;
    for (size_t i = 0; i < inner->from.stream.inputs.len; i++)
        needs_values |= input_is_walk(inner->from.stream.inputs.items[i]);
    *joined = needs_values ? group_by_parameters(inner) : compute_apart(inner, NODE_GROUP);
    Expr *value = bind_lift(binder, *joined, inner->results.items[0].value);
    const Node *node = (*joined)->node;
    if (inner->has_bare_name || any_reads_outer(&node->stream, node->columns))
        binder_decline(binder, "a correlated aggregate of the outer query's columns");
    return value;
}

/* The min or max of what a range bounds is its first row in order, which an index has at hand. */
static void turn_extreme_into_order(Query *inner)
{
    Run *run = inner->binder->run;
    Stream *stream = &inner->from.stream;
    Expr **result = &inner->results.items[0].value;
    bool is_max = (*result)->constant == FUNCTION_MAX;
    if ((*result)->op != EXPR_AGGREGATE || !(is_max || (*result)->constant == FUNCTION_MIN) ||
        inner->order.len > 0 || count_links(stream, (*result)->args.items[0]).bounds_on_key == 0)
        return;
    Expr *key = (*result)->args.items[0];
    VEC_PUSH(run->arena, &inner->order, (OrderTerm){key, is_max, is_max});
    *result = expr_with_affinity(run, key, AFFINITY_NONE);
    inner->has_aggregate = false;
}

/* Takes the first row that matches, or with ORDER BY the least or the greatest. */
static Expr *join_first_row(Query *inner, bool is_exists, Input **joined)
{
    Binder *binder = inner->binder;
    const Stream *stream = &inner->from.stream;
    Order order = is_exists ? (Order){0} : inner->order;
    Expr *value = is_exists ? expr_int(binder->run, 1) : inner->results.items[0].value;
    bool is_known = order.len == 0 ||
                    (order.len == 1 && order.items[0].descending == order.items[0].nulls_last &&
                     sides_read(stream, order.items[0].value) == READS_INNER);
    Links links = count_links(stream, order.len ? order.items[0].value : NULL);
    /* Without an order, which row of a range is first would depend on SQLite's index. With the
     * order of something else, the range could not narrow the search. */
    if (!is_exists)
        is_known &= order.len ? links.bounds == 0 || links.bounds_on_key > 0 : links.all == 0;
    if (!is_known)
        binder_decline(binder, "a correlated subquery in an unusual order");

    Input *input = stream->inputs.items[0];
    if (stream->inputs.len == 1 && stream->order.len == 0 && input->order.len == 0) {
        input->join = JOIN_FIRST;
        input->on = stream->conditions;
    } else {
        input = compute_apart(inner, NODE_PROJECT);
        value = bind_lift(binder, input, value);
        if (order.len > 0)
            order.items[0].value = bind_lift(binder, input, order.items[0].value);
    }
    input->order = order;
    *joined = input;
    value = expr_if_matched(binder->run, input, value);
    return is_exists ? expr_coalesce(binder->run, value, expr_int(binder->run, 0)) : value;
}

static Expr *bind_correlated(Query *inner, const Ast *ast)
{
    Query *outer = inner->outer;
    bool is_exists = ast->kind == AST_EXISTS;
    if (ast->kind == AST_IN_SELECT || inner->keys.len > 0 || inner->having ||
        inner->windows.len > 0 || inner->offset > 0 || inner->limit == 0 ||
        (inner->has_aggregate && is_exists) || (inner->core->is_distinct && !is_exists))
        return binder_decline(inner->binder, "a correlated subquery");
    if (inner->has_aggregate)
        turn_extreme_into_order(inner);
    Input *joined;
    Expr *value = inner->has_aggregate ? join_aggregate(inner, &joined)
                                       : join_first_row(inner, is_exists, &joined);
    VEC_PUSH(inner->binder->run->arena, &outer->from.stream.inputs, joined);
    outer->has_computed_bare |= outer->aggregate_depth == 0;
    outer->has_bare_name |= outer->aggregate_depth == 0;
    return value;
}

static Expr *bind_in_rows(Query *query, const Ast *ast, const Node *rows)
{
    Binder *binder = query->binder;
    Expr *value = bind_expression(query, ast->args.items[0]);
    CellType type = rows->columns.items[0]->type;
    if (binder->is_trial)
        return expr_not(binder->run, value);
    /* Nothing is in an empty set, not even null. The operand stays, for any aggregate in it. */
    if (rows->row_count == 0)
        return expr_logic(binder->run, EXPR_AND, expr_int(binder->run, 0), value);
    /* One side's type is imposed on the other, and any value that does not have it declined. */
    CellType common = value->type == TYPE_NULL || value->type == TYPE_ANY ? type : value->type;
    if (common == TYPE_ANY)
        return binder_decline(binder, "values of mixed types");
    Cell *cells = ARENA_ARRAY(binder->run->arena, Cell, rows->row_count);
    for (size_t i = 0; i < rows->row_count; i++) {
        Typed member = cell_typed(binder->run, type, rows->cells[0][i]);
        if (member.type != common && member.type != TYPE_NULL)
            return binder_decline(binder, "values of mixed types");
        cells[i] = member.cell;
    }
    return expr_in(binder->run, expr_as(binder->run, value, common), cells, rows->row_count);
}

static Expr *run_now(Query *query, const Ast *ast, Bound bound)
{
    Binder *binder = query->binder;
    Run *run = binder->run;
    bool is_in = ast->kind == AST_IN_SELECT;
    Node *rows = bind_project(binder, bound, 0, is_in ? SIZE_MAX : 1).stream.inputs.items[0]->node;
    bool *needed = ARENA_ARRAY(run->arena, bool, rows->columns.len);
    needed[0] = ast->kind != AST_EXISTS;
    binder->has_put_off |= binder->is_trial;
    binder->has_subquery = true;
    if (!binder->is_trial && !node_run(run, rows, needed))
        return binder_decline(binder, run->stopped_by);
    if (is_in)
        return bind_in_rows(query, ast, rows);
    if (ast->kind == AST_EXISTS)
        return expr_int(run, rows->row_count > 0);
    const Expr *column = rows->columns.items[0];
    Typed value = cell_typed(run, column->type, rows->row_count ? rows->cells[0][0] : CELL_NULL);
    return expr_with_affinity(run, expr_constant(run, value), column->affinity);
}

Expr *bind_subquery(Query *query, const Ast *ast)
{
    Binder *binder = query->binder;
    const Select *select = ast->select;
    if (!select)
        return binder_decline(binder, "an unusual subquery");
    binder->expression_depth++;
    Query *inner = select->cores.len == 1 ? bind_query(binder, query->with, select, query) : NULL;
    bool is_correlated = inner && inner->reads_outer;
    Bound bound = {0};
    if (!is_correlated) {
        bound = inner ? bind_finish(inner) : bind_select(binder, query->with, select);
        Delegation wanted = ast->kind == AST_IN_SELECT ? DELEGATE_ALL_ROWS : DELEGATE_FIRST_ROW;
        if (binder->declined && delegate_select(binder, query->with, select, wanted, &bound))
            binder->declined = NULL;
    }
    binder->expression_depth--;
    size_t column_count = is_correlated ? inner->results.len : bound.columns.len;
    if (binder->declined || (column_count != 1 && ast->kind != AST_EXISTS))
        return binder_decline(binder, "a row value");
    return is_correlated ? bind_correlated(inner, ast) : run_now(query, ast, bound);
}

Expr *bind_row_in_select(Query *query, const Ast *ast)
{
    Binder *binder = query->binder;
    Run *run = binder->run;
    AstList values = ast->args.items[0]->args;
    binder->expression_depth++;
    Bound bound = bind_select(binder, query->with, ast->select);
    binder->expression_depth--;
    if (binder->declined || bound.columns.len != values.len)
        return binder_decline(binder, "a row value");
    bound = bind_project(binder, bound, 0, SIZE_MAX);
    Input *rows = bound.stream.inputs.items[0];
    rows->join = JOIN_FIRST;
    for (size_t i = 0; i < values.len; i++)
        VEC_PUSH(run->arena, &rows->on,
                 expr_compare(run, IF_EQUAL, bind_expression(query, values.items[i]),
                              bound.columns.items[i].value));
    VEC_PUSH(run->arena, &query->from.stream.inputs, rows);
    return expr_not(run, expr_is(run, expr_row_id(run, rows), expr_null(run)));
}
