#include "sql/planner/join_narrow.h"

#include "sql/planner/row_set.h"

static void add_bound(const Pipeline *before, const RowSet *rows, JoinStep *step, JoinBound bound,
                      unsigned outcome)
{
    Run *run = before->run;
    if (!bound.own || bound.probe->type != TYPE_INT)
        return;
    const Cell *probes = row_set_evaluate(run, before->arena, rows, bound.probe);
    Cell loosest = CELL_NULL;
    for (size_t i = 0; i < rows->count; i++)
        if (probes[i] != CELL_NULL &&
            (loosest == CELL_NULL || (probes[i] > loosest) == (outcome == IF_LESS)))
            loosest = probes[i];
    VEC_PUSH(run->arena, &step->own_filters,
             expr_compare(run, outcome | IF_EQUAL, bound.own, expr_int(run, loosest)));
}

Expr *join_is_among(Run *run, Expr *key, Cell *cells, size_t count)
{
    Expr *is_in = expr_in(run, key, cells, count);
    return is_in->op == EXPR_IN && is_in->set->has_null
               ? expr_logic(run, EXPR_OR, is_in, expr_is(run, key, expr_null(run)))
               : is_in;
}

static Expr *is_asked_for(const Pipeline *before, const RowSet *rows, Expr *own, Expr *probe)
{
    Cell *asked = row_set_evaluate(before->run, before->arena, rows, probe);
    return join_is_among(before->run, own, asked, rows->count);
}

/* The parameters are the distinct keys. They are the node's first columns, in the same order. */
static void give_parameters(const Pipeline *before, const JoinStep *step, Node *parameters)
{
    Run *run = before->run;
    const RowSet *rows = row_set_collect(before, SIZE_MAX);
    size_t width = parameters->columns.len;
    Cell **keys = ARENA_ARRAY(before->arena, Cell *, width);
    for (size_t i = 0; i < step->own_keys.len && !run_is_stopped(run); i++) {
        const Expr *own = step->own_keys.items[i];
        if (own->op == EXPR_COLUMN && (size_t)own->constant < width)
            keys[own->constant] =
                row_set_evaluate(run, before->arena, rows, step->probe_keys.items[i]);
    }
    for (size_t i = 0; i < width; i++)
        if (!keys[i])
            run_stop(run, "a correlated subquery");
    if (run_is_stopped(run))
        return;
    KeyTable distinct = key_table_new(before->arena, width, rows->count);
    key_table_add_many(run, &distinct, keys, rows->count,
                       ARENA_ARRAY(before->arena, uint32_t, rows->count));
    parameters->row_count = distinct.count;
    parameters->cells = ARENA_ARRAY(run->arena, Cell *, width);
    for (size_t i = 0; i < width; i++) {
        parameters->cells[i] = ARENA_ARRAY(run->arena, Cell, distinct.count + 1);
        key_table_read(&distinct, i, 0, distinct.count, parameters->cells[i]);
    }
}

void join_narrow_node(const Pipeline *before, const JoinStep *step)
{
    Node *node = step->input->node;
    size_t most_rows = before->scanned->row_count / JOIN_NARROWING_SHARE + BATCH_ROWS;
    if (step->input->parameters)
        give_parameters(before, step, step->input->parameters);
    if (step->input->parameters || step->probing_rows > (double)most_rows)
        return;
    const RowSet *rows = row_set_collect(before, most_rows + 1);
    for (size_t i = 0; i < step->own_keys.len && rows->count <= most_rows; i++)
        if (step->own_keys.items[i]->op == EXPR_COLUMN)
            VEC_PUSH(before->run->arena, &node->stream.conditions,
                     is_asked_for(before, rows,
                                  node->columns.items[step->own_keys.items[i]->constant],
                                  step->probe_keys.items[i]));
}

void join_narrow(const Pipeline *before, JoinStep *step)
{
    Run *run = before->run;
    /* The estimate of how many they are may have been far too low. */
    RowSet *rows = row_set_collect(before, step->input->row_count / JOIN_NARROWING_SHARE + 1);
    if (rows->count > step->input->row_count / JOIN_NARROWING_SHARE)
        return;
    ExprList others = step->own_filters;
    step->own_filters = (ExprList){0};
    for (size_t i = 0; i < step->own_keys.len; i++) {
        VEC_PUSH(run->arena, &step->own_filters,
                 is_asked_for(before, rows, step->own_keys.items[i], step->probe_keys.items[i]));
    }
    add_bound(before, rows, step, step->high, IF_LESS);
    add_bound(before, rows, step, step->low, IF_GREATER);
    add_bound(before, rows, step, step->end, IF_GREATER);
    for (size_t i = 0; i < others.len; i++)
        VEC_PUSH(run->arena, &step->own_filters, others.items[i]);
}
