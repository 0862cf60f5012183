#include "sql/planner/push_down.h"

/* Whether leaving out the rows with some value in this column changes none of the others. */
static bool may_filter_by(const Node *node, size_t column)
{
    const Expr *held = node->columns.items[column];
    if (node->kind == NODE_PROJECT)
        return node->limit == SIZE_MAX && node->offset == 0;
    /* Other keys can be equal and yet differ, as 1 and 1.0 do. */
    if (held->type != TYPE_INT && held->type != TYPE_TEXT)
        return false;
    for (size_t i = 0; node->kind == NODE_WINDOW && i < node->window->partition.len; i++)
        if (expr_equal(node->window->partition.items[i], held))
            return true;
    return column < node->key_count;
}

/* The same expression over the node's stream. NULL if it cannot be moved there. */
static Expr *moved_below(Run *run, const Input *input, const Node *node, Expr *expr)
{
    if (!(expr->holds & HOLDS_ROW))
        return expr;
    if (expr->input) {
        if (expr->input != input || expr->op != EXPR_COLUMN)
            return NULL;
        Expr *held = node->columns.items[expr->constant];
        /* A constant would be folded, perhaps into a type that the operation does not expect. */
        return held->holds & HOLDS_ROW && held->type == expr->type &&
                       may_filter_by(node, (size_t)expr->constant)
                   ? expr_with_affinity(run, held, expr->affinity)
                   : NULL;
    }
    Expr **args = ARENA_ARRAY(run->arena, Expr *, expr->args.len);
    for (size_t i = 0; i < expr->args.len; i++)
        if (!(args[i] = moved_below(run, input, node, expr->args.items[i])))
            return NULL;
    return expr_make(run, *expr, args, expr->args.len);
}

static void push_into(Run *run, const Input *input, Node *node, Expr *condition)
{
    for (size_t i = 0; i < node->arms.len; i++)
        push_into(run, input, node->arms.items[i], condition);
    Expr *moved = node->kind == NODE_UNION ? NULL : moved_below(run, input, node, condition);
    if (moved)
        VEC_PUSH(run->arena, &node->stream.conditions, moved);
}

void push_down_conditions(Run *run, const Stream *stream, const Input *input)
{
    Node *node = input->node;
    if (node->cells || node->is_shared || node->kind == NODE_GIVEN || node->kind == NODE_OVERLAP ||
        input->is_on_demand)
        return;
    ExprList conditions = input->join == JOIN_INNER ? stream->conditions : input->on;
    for (size_t i = 0; i < conditions.len; i++)
        if (conditions.items[i]->holds & HOLDS_ROW)
            push_into(run, input, node, conditions.items[i]);
}
