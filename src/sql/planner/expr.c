#include "sql/planner/expr.h"

#include <math.h>

#include "sql/planner/call.h"
#include "sql/planner/evaluate.h"

static unsigned holds_itself(const Expr *expr)
{
    switch (expr->op) {
    case EXPR_COLUMN:
    case EXPR_ROW_ID:
        return HOLDS_ROW;
    case EXPR_UNREADABLE:
        return HOLDS_ROW | HOLDS_UNREADABLE;
    case EXPR_AGGREGATE:
        return HOLDS_ROW | HOLDS_AGGREGATE;
    case EXPR_WINDOW:
        return HOLDS_ROW | HOLDS_WINDOW;
    case EXPR_COMPARE:
        return expr->args.items[0]->type == TYPE_TEXT &&
                       !(expr->constant & IF_LESS) != !(expr->constant & IF_GREATER)
                   ? HOLDS_COSTLY
                   : 0;
    default:
        return expr->op >= EXPR_LIKE ? HOLDS_COSTLY : 0;
    }
}

static Expr *find_sole_text(Expr *expr)
{
    if (expr->op == EXPR_COLUMN)
        return expr->type == TYPE_TEXT ? expr : NULL;
    Expr *sole = NULL;
    for (size_t i = 0; i < expr->args.len; i++) {
        Expr *arg = expr->args.items[i];
        if (!(arg->holds & HOLDS_ROW))
            continue;
        if (!arg->sole_text || (sole && !expr_equal(sole, arg->sole_text)))
            return NULL;
        sole = arg->sole_text;
    }
    return expr->holds & (HOLDS_AGGREGATE | HOLDS_WINDOW) ? NULL : sole;
}

Expr *expr_make(Run *run, Expr draft, Expr *const *args, size_t count)
{
    Expr *expr = ARENA_NEW(run->arena, Expr);
    *expr = draft;
    expr->args = (ExprList){ARENA_ARRAY(run->arena, Expr *, count), count, count};
    expr->per_string = NULL;
    expr->depth = expr->size = 1;
    expr->holds = 0;
    for (size_t i = 0; i < count; i++) {
        expr->args.items[i] = args[i];
        expr->holds |= args[i]->holds;
        expr->depth = MAX_OF(expr->depth, args[i]->depth + 1);
        expr->size += args[i]->size;
    }
    if (expr->depth > EXPR_MAX_DEPTH || expr->size > EXPR_MAX_SIZE) {
        run_stop(run, "a very large expression");
        return expr_null(run);
    }
    expr->holds |= holds_itself(expr);
    expr->sole_text = find_sole_text(expr);
    if (expr->op == EXPR_CONSTANT || expr->holds & HOLDS_ROW)
        return expr;
    Expr *folded = expr_constant(run, evaluate_constant(run, expr));
    folded->affinity = expr->affinity;
    return folded;
}

Expr *expr_constant(Run *run, Typed value)
{
    return expr_make(run, (Expr){.op = EXPR_CONSTANT, .type = value.type, .constant = value.cell},
                     NULL, 0);
}

Expr *expr_int(Run *run, int64_t value)
{
    return expr_constant(run, cell_typed(run, TYPE_INT, value));
}

Expr *expr_null(Run *run)
{
    return expr_int(run, CELL_NULL);
}

Expr *expr_column(Run *run, Input *input, size_t column, CellType type, Affinity affinity)
{
    Expr draft = {.op = EXPR_COLUMN,
                  .type = type,
                  .affinity = affinity,
                  .constant = (Cell)column,
                  .input = input};
    return expr_make(run, draft, NULL, 0);
}

Expr *expr_row_id(Run *run, Input *input)
{
    Expr draft = {
        .op = EXPR_ROW_ID, .type = TYPE_INT, .affinity = AFFINITY_OF_TYPE, .input = input};
    return expr_make(run, draft, NULL, 0);
}

Expr *expr_with_affinity(Run *run, Expr *expr, Affinity affinity)
{
    Expr draft = *expr;
    draft.affinity = affinity;
    return expr->affinity == affinity ? expr
                                      : expr_make(run, draft, expr->args.items, expr->args.len);
}

static Expr *make_binary(Run *run, ExprOp op, CellType type, Expr *left, Expr *right)
{
    return expr_make(run, (Expr){.op = op, .type = type}, (Expr *[]){left, right}, 2);
}

Expr *expr_call(Run *run, const char *sql, CellType type, Expr *const *args, size_t count)
{
    Expr draft = {.op = EXPR_CALL, .type = type, .call = call_new(run, sql, count)};
    return expr_make(run, draft, args, count);
}

CellType type_of_either(CellType a, CellType b)
{
    if (a == TYPE_NULL || b == TYPE_NULL)
        return MAX_OF(a, b);
    return a == b ? a : TYPE_ANY;
}

Expr *expr_as(Run *run, Expr *expr, CellType type)
{
    if (expr->type == type || expr->type == TYPE_NULL)
        return expr;
    /* Folding would take a constant out of its box again. */
    if (expr->op == EXPR_CONSTANT && type == TYPE_ANY) {
        Cell boxed = cell_box(run, (Typed){expr->type, expr->constant});
        return expr_make(run, (Expr){.op = EXPR_CONSTANT, .type = type, .constant = boxed}, NULL,
                         0);
    }
    Expr draft = {.op = expr->type == TYPE_ANY ? EXPR_NARROW : EXPR_CONVERT, .type = type};
    return expr_make(run, draft, &expr, 1);
}

Expr *expr_arithmetic(Run *run, ExprOp op, Expr *left, Expr *right)
{
    static const char *const spellings[] = {
        [EXPR_ADD] = "?1 + ?2",    [EXPR_SUBTRACT] = "?1 - ?2",    [EXPR_MULTIPLY] = "?1 * ?2",
        [EXPR_DIVIDE] = "?1 / ?2", [EXPR_REMAINDER] = "?1 % ?2",   [EXPR_BIT_AND] = "?1 & ?2",
        [EXPR_BIT_OR] = "?1 | ?2", [EXPR_SHIFT_LEFT] = "?1 << ?2", [EXPR_SHIFT_RIGHT] = "?1 >> ?2"};
    if (left->type == TYPE_NULL || right->type == TYPE_NULL) {
        left = expr_as(run, left, TYPE_ANY);
        return make_binary(run, EXPR_ADD, TYPE_ANY, left, expr_as(run, right, TYPE_ANY));
    }
    CellType type = MAX_OF(left->type, right->type);
    if (left->type == TYPE_TEXT || right->type == TYPE_TEXT ||
        (op >= EXPR_REMAINDER && type != TYPE_INT))
        return expr_call(run, spellings[op], op > EXPR_REMAINDER ? TYPE_INT : TYPE_ANY,
                         (Expr *[]){left, right}, 2);
    left = expr_as(run, left, type);
    return make_binary(run, op, type, left, expr_as(run, right, type));
}

/* A constant number in the other's type, where that changes no comparison: `dur > 1e6`. */
static Expr *matched_to(Run *run, Expr *constant, const Expr *other)
{
    if (constant->op != EXPR_CONSTANT || !type_is_number(constant->type) ||
        !type_is_number(other->type))
        return constant;
    double real =
        constant->type == TYPE_REAL ? real_of(constant->constant) : (double)constant->constant;
    return real == floor(real) && fabs(real) < (double)CELL_EXACT_IN_REAL
               ? expr_as(run, constant, other->type)
               : constant;
}

static Expr *make_comparison(Run *run, ExprOp op, unsigned outcomes, Expr *left, Expr *right)
{
    left = matched_to(run, left, right);
    right = matched_to(run, right, left);
    if (left->op == EXPR_CONSTANT && right->op != EXPR_CONSTANT) {
        unsigned mirrored = (outcomes & IF_EQUAL) | (outcomes & IF_LESS ? IF_GREATER : 0) |
                            (outcomes & IF_GREATER ? IF_LESS : 0);
        return make_comparison(run, op, mirrored, right, left);
    }
    return expr_make(run, (Expr){.op = op, .type = TYPE_INT, .constant = outcomes},
                     (Expr *[]){left, right}, 2);
}

Expr *expr_compare(Run *run, unsigned outcomes, Expr *left, Expr *right)
{
    return make_comparison(run, EXPR_COMPARE, outcomes, left, right);
}

Expr *expr_is(Run *run, Expr *left, Expr *right)
{
    return make_comparison(run, EXPR_IS, IF_EQUAL, left, right);
}

Expr *expr_unsigned_zero(Run *run, Expr *expr)
{
    bool is_stored = expr->input && expr->input->relation;
    return expr->type == TYPE_REAL && !is_stored
               ? expr_arithmetic(run, EXPR_ADD, expr, expr_int(run, 0))
               : expr;
}

Expr *expr_in(Run *run, Expr *value, Cell *cells, size_t count)
{
    enum { SPARSEST_DIRECT = 16 };
    ValueSet *set = ARENA_NEW(run->arena, ValueSet);
    set->values = key_table_new(run->arena, 1, count * SPARSEST_DIRECT);
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_unsigned_zero(value->type, cells[i]);
    value = expr_unsigned_zero(run, value);
    uint32_t numbers[BLOCK_ROWS];
    for (size_t first = 0; first < count && !run_is_stopped(run); first += BLOCK_ROWS)
        key_table_add(&set->values, (Cell *[]){cells + first},
                      MIN_OF(count - first, (size_t)BLOCK_ROWS), numbers);
    key_table_find(&set->values, (Cell *[]){&(Cell){CELL_NULL}}, 1, numbers);
    set->has_null = numbers[0] != NO_KEY;
    return expr_make(run, (Expr){.op = EXPR_IN, .type = TYPE_INT, .set = set}, &value, 1);
}

Expr *expr_truth(Run *run, Expr *expr)
{
    if (expr->type == TYPE_REAL)
        return expr_compare(run, IF_LESS | IF_GREATER, expr, expr_int(run, 0));
    return expr->type <= TYPE_INT ? expr : expr_call(run, "NOT NOT ?1", TYPE_INT, &expr, 1);
}

Expr *expr_logic(Run *run, ExprOp op, Expr *left, Expr *right)
{
    left = expr_truth(run, left);
    return make_binary(run, op, TYPE_INT, left, expr_truth(run, right));
}

Expr *expr_not(Run *run, Expr *expr)
{
    expr = expr_truth(run, expr);
    return expr_make(run, (Expr){.op = EXPR_NOT, .type = TYPE_INT}, &expr, 1);
}

Expr *expr_if(Run *run, Expr *condition, Expr *value, Expr *otherwise)
{
    CellType type = type_of_either(value->type, otherwise->type);
    Expr *args[] = {expr_truth(run, condition), expr_as(run, value, type),
                    expr_as(run, otherwise, type)};
    return expr_make(run, (Expr){.op = EXPR_IF, .type = type}, args, COUNT_OF(args));
}

Expr *expr_coalesce(Run *run, Expr *value, Expr *otherwise)
{
    CellType type = type_of_either(value->type, otherwise->type);
    value = expr_as(run, value, type);
    return make_binary(run, EXPR_COALESCE, type, value, expr_as(run, otherwise, type));
}

Expr *expr_if_matched(Run *run, Input *input, Expr *value)
{
    if (value->input == input || value->type == TYPE_NULL)
        return value;
    Expr *is_missing = expr_is(run, expr_row_id(run, input), expr_null(run));
    return expr_with_affinity(run, expr_if(run, is_missing, expr_null(run), value),
                              value->affinity);
}

bool expr_is_table_column(const Expr *expr)
{
    return expr->input && expr->input->relation && expr->affinity != AFFINITY_NONE;
}

bool expr_equal(const Expr *a, const Expr *b)
{
    if (a == b)
        return true;
    bool is_call = a->op == EXPR_CALL && b->op == EXPR_CALL;
    if (a->op != b->op || a->type != b->type || a->constant != b->constant ||
        a->input != b->input || a->args.len != b->args.len || a->size != b->size ||
        (is_call ? strcmp(a->call->sql, b->call->sql) != 0 : a->detail != b->detail) ||
        a->frame.preceding != b->frame.preceding || a->frame.following != b->frame.following ||
        a->frame.takes_peers != b->frame.takes_peers || a->skips_rows != b->skips_rows)
        return false;
    bool compares = a->op == EXPR_COMPARE || a->op == EXPR_IS;
    for (size_t i = 0; i < a->args.len; i++)
        if (!expr_equal(a->args.items[i], b->args.items[i]) ||
            (compares && a->args.items[i]->affinity != b->args.items[i]->affinity))
            return false;
    return true;
}

size_t expr_list_intern(Run *run, ExprList *list, Expr *expr)
{
    for (size_t i = 0; i < list->len; i++)
        if (expr_equal(list->items[i], expr))
            return i;
    VEC_PUSH(run->arena, list, expr);
    return list->len - 1;
}

void expr_list_add_conditions(Run *run, ExprList *list, Expr *condition)
{
    if (condition->op != EXPR_AND) {
        VEC_PUSH(run->arena, list, expr_truth(run, condition));
        return;
    }
    expr_list_add_conditions(run, list, condition->args.items[0]);
    expr_list_add_conditions(run, list, condition->args.items[1]);
}

static bool is_null_without(const Expr *expr, const Input *input)
{
    size_t nulls = 0;
    for (size_t i = 0; i < expr->args.len; i++)
        nulls += is_null_without(expr->args.items[i], input);
    switch (expr->op) {
    case EXPR_COLUMN:
    case EXPR_ROW_ID:
        return expr->input == input;
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_COALESCE:
        return nulls == expr->args.len;
    case EXPR_NOT:
    case EXPR_IN:
    case EXPR_CONVERT:
    case EXPR_LIKE:
    case EXPR_GLOB:
        return nulls > 0;
    default:
        return nulls > 0 && expr->op >= EXPR_ADD && expr->op <= EXPR_COMPARE;
    }
}

bool expr_needs_row(const Expr *condition, const Input *input)
{
    const Expr *negated = condition->op == EXPR_NOT ? condition->args.items[0] : NULL;
    if (negated && negated->op == EXPR_IS && negated->args.items[1]->type == TYPE_NULL)
        return is_null_without(negated->args.items[0], input);
    return is_null_without(condition, input);
}

bool expr_reads(const Expr *expr, const Input *input)
{
    for (size_t i = 0; i < expr->args.len; i++)
        if (expr_reads(expr->args.items[i], input))
            return true;
    return expr->input == input;
}

bool expr_list_reads(ExprList list, const Input *input)
{
    for (size_t i = 0; i < list.len; i++)
        if (expr_reads(list.items[i], input))
            return true;
    return false;
}

bool expr_list_holds(ExprList list, unsigned what)
{
    for (size_t i = 0; i < list.len; i++)
        if (list.items[i]->holds & what)
            return true;
    return false;
}

bool order_reads(Order order, const Input *input)
{
    for (size_t i = 0; i < order.len; i++)
        if (expr_reads(order.items[i].value, input))
            return true;
    return false;
}
