#include "sql/planner/overlap_narrow.h"

#include "sql/planner/join_narrow.h"
#include "sql/planner/overlap.h"

/* Nodes may be shared, so only the nearest few are looked into. */
static size_t largest_table_of(const Node *node, size_t depth)
{
    size_t most = node->row_count;
    for (size_t i = 0; i < node->stream.inputs.len; i++) {
        const Input *input = node->stream.inputs.items[i];
        size_t rows = input->relation ? input->relation->table->row_count
                      : depth > 0     ? largest_table_of(input->node, depth - 1)
                                      : 0;
        most = MAX_OF(most, rows);
    }
    return most;
}

static Expr *meets_times_of(Run *run, const Node *guide, Expr *ts, Expr *dur)
{
    int64_t first = INT64_MAX, last = INT64_MIN + 1;
    for (size_t row = 0; row < guide->row_count; row++) {
        int64_t start = overlap_integer(guide->cells[SET_TS][row]);
        first = MIN_OF(first, start);
        last = MAX_OF(last, span_end_of(start, overlap_integer(guide->cells[SET_DUR][row])));
    }
    Expr *zero = expr_int(run, 0);
    ts = expr_coalesce(run, ts, zero);
    Expr *end = expr_arithmetic(run, EXPR_ADD, ts, expr_coalesce(run, dur, zero));
    return expr_logic(run, EXPR_AND, expr_compare(run, IF_LESS | IF_EQUAL, ts, expr_int(run, last)),
                      expr_compare(run, IF_GREATER | IF_EQUAL, end, expr_int(run, first)));
}

static bool leaves_out_unfinished(const Node *arm)
{
    for (size_t i = 0; i < arm->stream.conditions.len; i++) {
        const Expr *test = arm->stream.conditions.items[i];
        if (test->op != EXPR_COMPARE || test->constant & IF_LESS)
            continue;
        const Expr *least = test->args.items[1];
        if (expr_equal(test->args.items[0], arm->columns.items[SET_DUR]) &&
            least->op == EXPR_CONSTANT && least->type == TYPE_INT && least->constant >= 0)
            return true;
    }
    return false;
}

/* Spares the arm those rows that can meet none of the guide's. Whole partitions go, so the others
 * keep their order. Unfinished intervals stay, since they are an error. */
static void narrow_arm(Run *run, const Node *guide, Node *arm)
{
    Expr *const *columns = arm->columns.items;
    if (columns[SET_TS]->type != TYPE_INT || columns[SET_DUR]->type != TYPE_INT)
        return;
    Expr *may_meet = arm->columns.len == SET_FIRST_PARTITION
                         ? meets_times_of(run, guide, columns[SET_TS], columns[SET_DUR])
                         : NULL;
    for (size_t i = SET_FIRST_PARTITION; i < arm->columns.len; i++) {
        if (columns[i]->type != guide->columns.items[i]->type || columns[i]->type == TYPE_NULL)
            continue;
        Expr *is_known = join_is_among(run, columns[i], guide->cells[i], guide->row_count);
        may_meet = may_meet ? expr_logic(run, EXPR_AND, may_meet, is_known) : is_known;
    }
    if (!may_meet)
        return;
    if (!leaves_out_unfinished(arm))
        may_meet = expr_logic(run, EXPR_OR, may_meet,
                              expr_compare(run, IF_LESS, columns[SET_DUR], expr_int(run, 0)));
    ExprList conditions = {0};
    expr_list_add_conditions(run, &conditions, may_meet);
    for (size_t i = 0; i < arm->stream.conditions.len; i++)
        VEC_PUSH(run->arena, &conditions, arm->stream.conditions.items[i]);
    arm->stream.conditions = conditions;
}

void overlap_narrow(Run *run, const Node *node)
{
    enum { DEPTH = 3 };
    size_t sizes[INTERVALS_MAX_SETS], least = 0;
    for (size_t i = 0; i < node->arms.len; i++) {
        sizes[i] = largest_table_of(node->arms.items[i], DEPTH);
        least = sizes[i] < sizes[least] ? i : least;
    }
    Node *guide = node->arms.items[least];
    if (!node_run(run, guide, NULL))
        return;
    for (size_t i = 0; i < node->arms.len; i++)
        if (i != least && guide->row_count <= sizes[i] / JOIN_NARROWING_SHARE)
            narrow_arm(run, guide, node->arms.items[i]);
}
