#include "sql/planner/kernels.h"

#include <math.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A negative distance shifts to the right. */
static inline Cell shift_left(Cell value, Cell distance)
{
    enum { BITS = 64 };
    if (distance < 0)
        return value >> MIN_OF(-distance, BITS - 1);
    return distance < BITS ? (Cell)((uint64_t)value << distance) : 0;
}

/* SQLite rounds by printing, which is slow, and its last bit may differ from this one's. So it is
 * still asked, but about far fewer distinct values. Near a tie, or a negative zero, it decides. */
static inline double nearly_round(double real, double scale)
{
    double scaled = real * scale;
    double whole = floor(scaled + 0.5);
    bool is_certain =
        fabs(scaled) < 1e12 && fabs(scaled - whole) < 0.49 && (whole != 0 || real > 0);
    return is_certain ? whole / scale : real;
}

/* SQLite would go over to reals where this sets `*is_odd`. */
ALWAYS_INLINE Cell compute_int(ExprOp op, Cell a, Cell b, bool *is_odd)
{
    Cell result;
    switch (op) {
    case EXPR_ADD:
        *is_odd |= __builtin_add_overflow(a, b, &result);
        break;
    case EXPR_SUBTRACT:
        *is_odd |= __builtin_sub_overflow(a, b, &result);
        break;
    case EXPR_MULTIPLY:
        *is_odd |= __builtin_mul_overflow(a, b, &result);
        break;
    case EXPR_DIVIDE:
        return b ? a / b : CELL_NULL;
    case EXPR_REMAINDER:
        return b ? a % b : CELL_NULL;
    case EXPR_BIT_AND:
        result = a & b;
        break;
    case EXPR_BIT_OR:
        return a | b;
    case EXPR_SHIFT_LEFT:
    case EXPR_SHIFT_RIGHT:
        result = shift_left(a, op == EXPR_SHIFT_LEFT ? b : -b);
        break;
    case EXPR_LEAST:
        return MIN_OF(a, b);
    default:
        return MAX_OF(a, b);
    }
    *is_odd |= result == CELL_NULL;
    return result;
}

ALWAYS_INLINE Cell compute_real(ExprOp op, double a, double b)
{
    switch (op) {
    case EXPR_ADD:
        return cell_of_real(a + b);
    case EXPR_SUBTRACT:
        return cell_of_real(a - b);
    case EXPR_MULTIPLY:
        return cell_of_real(a * b);
    case EXPR_DIVIDE:
        return b != 0 ? cell_of_real(a / b) : CELL_NULL;
    case EXPR_POWER:
        return cell_of_real(pow(a, b));
    case EXPR_NEARLY_ROUND:
        return cell_of_real(nearly_round(a, b));
    case EXPR_LEAST:
        return cell_of_real(MIN_OF(a, b));
    default:
        return cell_of_real(MAX_OF(b, a));
    }
}

static double as_real(Typed number)
{
    return number.type == TYPE_REAL ? real_of(number.cell) : (double)number.cell;
}

static Cell compute_any(Run *run, ExprOp op, Cell left, Cell right, bool *is_odd)
{
    Typed a = cell_unbox(run, left);
    Typed b = cell_unbox(run, right);
    if (a.type == TYPE_TEXT || b.type == TYPE_TEXT)
        run_stop(run, "arithmetic on text");
    if (a.type == TYPE_INT && b.type == TYPE_INT)
        return cell_box(run, (Typed){TYPE_INT, compute_int(op, a.cell, b.cell, is_odd)});
    return compute_real(op, as_real(a), as_real(b));
}

typedef struct {
    Cell *cells;
    const Cell *right;
    size_t step, count;
} Operands;

ALWAYS_INLINE void compute(Run *run, ExprOp op, CellType type, Operands all)
{
    bool is_odd = false;
    for (size_t i = 0; i < all.count; i++) {
        Cell a = all.cells[i];
        Cell b = all.right[i * all.step];
        if (a == CELL_NULL || b == CELL_NULL)
            all.cells[i] = CELL_NULL;
        else if (type == TYPE_INT)
            all.cells[i] = compute_int(op, a, b, &is_odd);
        else if (type == TYPE_REAL)
            all.cells[i] = compute_real(op, real_of(a), real_of(b));
        else
            all.cells[i] = compute_any(run, op, a, b, &is_odd);
    }
    if (is_odd)
        run_stop(run, STOP_FOR_OVERFLOW);
}

/* The common operations each get a loop of their own. */
ALWAYS_INLINE void compute_typed(Run *run, ExprOp op, CellType type, Operands all)
{
    if (op == EXPR_ADD)
        compute(run, EXPR_ADD, type, all);
    else if (op == EXPR_SUBTRACT)
        compute(run, EXPR_SUBTRACT, type, all);
    else if (op == EXPR_MULTIPLY)
        compute(run, EXPR_MULTIPLY, type, all);
    else if (op == EXPR_DIVIDE)
        compute(run, EXPR_DIVIDE, type, all);
    else
        compute(run, op, type, all);
}

static inline Cell holds_for(Cell outcomes, int order)
{
    return outcomes >> (order + 1) & 1;
}

static void compare_mixed(Run *run, const Expr *expr, Operands all)
{
    const Expr *left = expr->args.items[0];
    const Expr *right = expr->args.items[1];
    bool would_convert = left->affinity != AFFINITY_NONE || right->affinity != AFFINITY_NONE;
    bool needs_order = !(expr->constant & IF_LESS) != !(expr->constant & IF_GREATER);
    for (size_t i = 0; i < all.count; i++) {
        Typed a = cell_typed(run, left->type, all.cells[i]);
        Typed b = cell_typed(run, right->type, all.right[i * all.step]);
        if (a.type == TYPE_NULL || b.type == TYPE_NULL) {
            all.cells[i] = expr->op == EXPR_IS ? a.type == b.type : CELL_NULL;
            continue;
        }
        if (would_convert && (a.type == TYPE_TEXT) != (b.type == TYPE_TEXT))
            run_stop(run, "a comparison of text with a number");
        int order = a.type == TYPE_TEXT && b.type == TYPE_TEXT && !needs_order
                        ? a.cell != b.cell
                        : cell_compare(run, a, b);
        all.cells[i] = holds_for(expr->constant, COMPARE(order, 0));
    }
}

ALWAYS_INLINE void compare_keys(CellType type, Cell outcomes, Operands all)
{
    for (size_t i = 0; i < all.count; i++) {
        Cell a = cell_key(type, all.cells[i]);
        Cell b = cell_key(type, all.right[i * all.step]);
        Cell holds = holds_for(outcomes, COMPARE(a, b));
        all.cells[i] = a == CELL_NULL || b == CELL_NULL ? CELL_NULL : holds;
    }
}

static void compare(Run *run, const Expr *expr, Operands all)
{
    CellType left = expr->args.items[0]->type;
    CellType right = expr->args.items[1]->type;
    bool needs_order = !(expr->constant & IF_LESS) != !(expr->constant & IF_GREATER);
    bool cells_tell = right == TYPE_NULL ||
                      (left == right && left != TYPE_ANY && (left != TYPE_TEXT || !needs_order));
    if (!cells_tell) {
        compare_mixed(run, expr, all);
    } else if (expr->op == EXPR_IS) {
        for (size_t i = 0; i < all.count; i++)
            all.cells[i] = cell_unsigned_zero(left, all.cells[i]) ==
                           cell_unsigned_zero(left, all.right[i * all.step]);
    } else if (left == TYPE_REAL) {
        compare_keys(TYPE_REAL, expr->constant, all);
    } else if (expr->constant == IF_EQUAL && all.step == 0 && *all.right != CELL_NULL) {
        Cell wanted = *all.right;
        for (size_t i = 0; i < all.count; i++)
            all.cells[i] = (all.cells[i] == CELL_NULL ? CELL_NULL : 0) | (all.cells[i] == wanted);
    } else {
        compare_keys(TYPE_INT, expr->constant, all);
    }
}

static void combine_truths(ExprOp op, Operands all)
{
    for (size_t i = 0; i < all.count; i++) {
        Cell a = all.cells[i];
        Cell b = all.right[i * all.step];
        bool is_decided = op == EXPR_AND ? (a == 0) + (b == 0) : cell_is_true(a | b);
        Cell otherwise = MIN_OF(a, b) == CELL_NULL ? CELL_NULL : op == EXPR_AND;
        all.cells[i] = is_decided ? op == EXPR_OR : otherwise;
    }
}

void kernel_binary(Run *run, const Expr *expr, Cell *cells, const Cell *right, size_t step,
                   size_t count)
{
    Operands all = {cells, right, step, count};
    if (expr->op == EXPR_COMPARE || expr->op == EXPR_IS) {
        compare(run, expr, all);
    } else if (expr->op == EXPR_AND || expr->op == EXPR_OR) {
        combine_truths(expr->op, all);
    } else if (expr->op == EXPR_COALESCE) {
        for (size_t i = 0; i < count; i++) {
            Cell otherwise = right[i * step];
            cells[i] = cells[i] == CELL_NULL ? otherwise : cells[i];
        }
    } else if (expr->type == TYPE_INT) {
        compute_typed(run, expr->op, TYPE_INT, all);
    } else if (expr->type == TYPE_REAL) {
        compute_typed(run, expr->op, TYPE_REAL, all);
    } else {
        compute(run, expr->op, TYPE_ANY, all);
    }
}

static void convert(Run *run, CellType from, CellType to, Cell *cells, size_t count)
{
    bool is_odd = false;
    for (size_t i = 0; i < count; i++) {
        if (cells[i] == CELL_NULL)
            continue;
        if (to == TYPE_REAL) {
            double real = (double)cells[i];
            memcpy(&cells[i], &real, sizeof real);
        } else if (to == TYPE_ANY) {
            cells[i] = cell_box(run, (Typed){from, cells[i]});
        } else {
            double real = real_of(cells[i]);
            is_odd |= real <= -0x1p63;
            cells[i] = real > -0x1p63 && real < 0x1p63 ? (Cell)real : INT64_MAX;
        }
    }
    if (is_odd)
        run_stop(run, STOP_FOR_OVERFLOW);
}

static void narrow(Run *run, CellType type, Cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Typed value = cell_unbox(run, cells[i]);
        if (value.type != type && value.type != TYPE_NULL)
            run_stop(run, "values of mixed types");
        cells[i] = value.type == type ? value.cell : CELL_NULL;
    }
}

static void look_up(const ValueSet *set, Cell *cells, size_t count)
{
    uint32_t numbers[BLOCK_ROWS];
    key_table_find(&set->values, &cells, count, numbers);
    Cell if_absent = set->has_null ? CELL_NULL : 0;
    for (size_t i = 0; i < count; i++) {
        Cell found = numbers[i] == NO_KEY ? if_absent : 1;
        cells[i] = cells[i] == CELL_NULL ? CELL_NULL : found;
    }
}

void kernel_unary(Run *run, const Expr *expr, Cell *cells, size_t count)
{
    switch (expr->op) {
    case EXPR_NOT:
        for (size_t i = 0; i < count; i++)
            cells[i] = cells[i] == CELL_NULL ? CELL_NULL : cells[i] == 0;
        break;
    case EXPR_IN:
        look_up(expr->set, cells, count);
        break;
    case EXPR_CONVERT:
        convert(run, expr->args.items[0]->type, expr->type, cells, count);
        break;
    case EXPR_NARROW:
        narrow(run, expr->type, cells, count);
        break;
    default:
        for (size_t i = 0; i < count; i++)
            if (cells[i] != CELL_NULL)
                cells[i] = cell_of_real(expr->math(real_of(cells[i])));
    }
}
