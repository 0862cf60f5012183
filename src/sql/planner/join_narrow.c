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
        Expr *own = step->own_keys.items[i];
        Cell *keys = row_set_evaluate(run, before->arena, rows, step->probe_keys.items[i]);
        Expr *is_asked_for = expr_in(run, own, keys, rows->count);
        /* With IS, null matches null. */
        if (is_asked_for->op == EXPR_IN && is_asked_for->set->has_null)
            is_asked_for =
                expr_logic(run, EXPR_OR, is_asked_for, expr_is(run, own, expr_null(run)));
        VEC_PUSH(run->arena, &step->own_filters, is_asked_for);
    }
    add_bound(before, rows, step, step->high, IF_LESS);
    add_bound(before, rows, step, step->low, IF_GREATER);
    add_bound(before, rows, step, step->end, IF_GREATER);
    for (size_t i = 0; i < others.len; i++)
        VEC_PUSH(run->arena, &step->own_filters, others.items[i]);
}
