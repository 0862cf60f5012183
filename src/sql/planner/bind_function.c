/* Calls: aggregates, window functions, the scalar functions that the planner has an operation for,
 * and those that it asks SQLite about. */
#include <math.h>

#include "sql/planner/binder.h"
#include "sql/planner/call.h"
#include "sql/planner/planner.h"

static bool is_any(const Ast *call, const char *names)
{
    return token_is_any(&(Token){.kind = TOKEN_WORD, .text = bytes_of(call->text)}, names);
}

/* Those whose result is not a matter of their operands' values alone. */
static bool is_impure(const Ast *call)
{
    bool is_json = sqlite3_strlike("json%", call->text, 0) == 0 &&
                   !is_any(call, "json_extract json_array_length json_type json_valid");
    return is_json || call->text[0] == '_' ||
           is_any(
               call,
               "random randomblob changes total_changes last_insert_rowid likely unlikely "
               "likelihood load_extension sqlite_offset sqlite_log subtype experimental_memoize");
}

/* Only a guess to be quick by: a result of another type stops the run. */
static CellType usual_type(const Ast *call)
{
    if (is_any(call,
               "lower upper substr substring trim ltrim rtrim replace printf format hex quote "
               "typeof reverse str_split regexp_extract demangle concat"))
        return TYPE_TEXT;
    if (is_any(call, "length instr like glob regexp unicode"))
        return TYPE_INT;
    return is_any(call, "round log log2 log10 pow power") ? TYPE_REAL : TYPE_ANY;
}

static Expr *ask_sqlite(Binder *binder, const Ast *call, ExprList args, bool is_own)
{
    Run *run = binder->run;
    Out *sql = out_to_memory(run->arena);
    out_printf(sql, "\"%s\"(", call->text);
    for (size_t i = 0; i < args.len; i++)
        out_printf(sql, "%s?%zu", i ? ", " : "", i + 1);
    out_byte(sql, ')');
    if (args.len > CALL_MAX_OPERANDS ||
        (is_own ? binder->hazards & HAZARD_RANDOM : is_impure(call)) ||
        !call_is_scalar(run, out_cstring(sql)))
        return binder_decline(binder, arena_printf(run->arena, "%s()", call->text));
    bool reads_row = false;
    for (size_t i = 0; i < args.len; i++)
        reads_row |= args.items[i]->holds & HOLDS_ROW;
    /* It may run a long query, and SQLite would run that again. */
    if (is_own && !reads_row && binder->is_trial) {
        binder->has_put_off = true;
        return expr_null(run);
    }
    return expr_call(run, out_cstring(sql), is_own ? TYPE_ANY : usual_type(call), args.items,
                     args.len);
}

static double round_to_whole(double real)
{
    return fabs(real) > 0x1p52 ? real : (double)(int64_t)(real + (real < 0 ? -0.5 : 0.5));
}

static double logarithm(double real)
{
    return real > 0 ? log(real) : NAN;
}

/* NULL if it is none of these. */
static Expr *bind_math(Run *run, const Ast *call, Expr *value)
{
    static const struct {
        const char *names;
        double (*math)(double);
    } functions[] = {{"floor", floor}, {"ceil ceiling", ceil}, {"round", round_to_whole},
                     {"abs", fabs},    {"sqrt", sqrt},         {"ln", logarithm}};
    if (value->type == TYPE_INT && is_any(call, "floor ceil ceiling"))
        return expr_with_affinity(run, value, AFFINITY_NONE);
    if (value->type == TYPE_INT && is_any(call, "abs")) {
        Expr *both[] = {value, expr_arithmetic(run, EXPR_SUBTRACT, expr_int(run, 0), value)};
        return expr_make(run, (Expr){.op = EXPR_GREATEST, .type = TYPE_INT}, both, 2);
    }
    for (size_t i = 0; i < COUNT_OF(functions) && type_is_number(value->type); i++) {
        if (!is_any(call, functions[i].names))
            continue;
        value = expr_as(run, value, TYPE_REAL);
        return expr_make(run, (Expr){.op = EXPR_MATH, .type = TYPE_REAL, .math = functions[i].math},
                         &value, 1);
    }
    return NULL;
}

static bool is_count(const Expr *expr, Cell least)
{
    return expr->op == EXPR_CONSTANT && expr->type == TYPE_INT && expr->constant >= least &&
           expr->constant <= INT32_MAX;
}

static Expr *of_reals(Run *run, ExprOp op, Expr *left, Expr *right)
{
    Expr *both[] = {expr_as(run, left, TYPE_REAL), expr_as(run, right, TYPE_REAL)};
    return expr_make(run, (Expr){.op = op, .type = TYPE_REAL}, both, 2);
}

/* NULL if it is none of these. */
static Expr *bind_math_of_two(Run *run, const Ast *call, Expr *value, Expr *second)
{
    enum { MOST_DIGITS = 9 };
    if (!type_is_number(value->type) || !type_is_number(second->type))
        return NULL;
    if (is_any(call, "pow power"))
        return of_reals(run, EXPR_POWER, value, second);
    if (!is_any(call, "round") || !is_count(second, 0) || second->constant > MOST_DIGITS)
        return NULL;
    if (second->constant == 0)
        return bind_math(run, call, value);
    int64_t scale = 1;
    for (Cell digit = 0; digit < second->constant; digit++)
        scale *= 10;
    Expr *near = of_reals(run, EXPR_NEARLY_ROUND, value, expr_int(run, scale));
    return expr_call(run, "round(?1, ?2)", TYPE_REAL, (Expr *[]){near, second}, 2);
}

/* Of two that are equal, as 1 and 1.0 are, min gives the second and max the first. */
static Expr *extreme_of(Run *run, bool is_min, Expr *a, Expr *b)
{
    if (a->type == b->type && type_is_number(a->type))
        return expr_make(run, (Expr){.op = is_min ? EXPR_LEAST : EXPR_GREATEST, .type = a->type},
                         (Expr *[]){a, b}, 2);
    Expr *is_less = expr_compare(run, IF_LESS, a, b);
    Expr *otherwise = expr_if(run, expr_not(run, is_less), is_min ? b : a, expr_null(run));
    return expr_if(run, is_less, is_min ? a : b, otherwise);
}

static bool is_text_constant(const Expr *expr)
{
    return expr->op == EXPR_CONSTANT && expr->type == TYPE_TEXT;
}

static Expr *bind_extract_arg(Run *run, Expr *set, const Expr *key)
{
    const StrPool *strings = run->args->store.strings;
    Expr draft = {.op = EXPR_EXTRACT_ARG,
                  .type = TYPE_ANY,
                  .constant = cell_from_text(strpool_find(strings, texts_get(run, key->constant))),
                  .import = texts_import_from(run, strings)};
    return expr_make(run, draft, &set, 1);
}

/* NULL if the planner has no operation for it. */
static Expr *bind_scalar(Run *run, const Ast *call, ExprList list)
{
    Expr **args = list.items;
    if (list.len >= 2 && is_any(call, "coalesce ifnull min max")) {
        Expr *result = args[0];
        for (size_t i = 1; i < list.len; i++)
            result = is_any(call, "min max") ? extreme_of(run, is_any(call, "min"), result, args[i])
                                             : expr_coalesce(run, result, args[i]);
        return result;
    }
    if ((list.len == 2 || list.len == 3) && is_any(call, "iif if"))
        return expr_if(run, args[0], args[1], list.len == 3 ? args[2] : expr_null(run));
    if (list.len != 2)
        return list.len == 1 ? bind_math(run, call, args[0]) : NULL;
    if (is_any(call, "pow power round"))
        return bind_math_of_two(run, call, args[0], args[1]);
    if (is_any(call, "nullif"))
        return expr_if(run, expr_compare(run, IF_EQUAL, args[0], args[1]), expr_null(run), args[0]);
    if (is_any(call, "extract_arg") && args[0]->type == TYPE_INT && is_text_constant(args[1]))
        return bind_extract_arg(run, args[0], args[1]);
    if (!is_any(call, "like glob") || !is_text_constant(args[0]) || args[1]->type != TYPE_TEXT ||
        texts_get(run, args[0]->constant).len >
            (size_t)sqlite3_limit(run->engine->db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, -1))
        return NULL;
    Expr draft = {.op = is_any(call, "like") ? EXPR_LIKE : EXPR_GLOB, .type = TYPE_INT};
    return expr_make(run, draft, args, 2);
}

/* An aggregate or window function in the form that its node takes. */
typedef struct {
    bool is_known;
    Function function;
    CellType type;
    Expr *args[3];
    size_t count;
} Folding;

static Folding percentile_of(Run *run, const Ast *call, ExprList args)
{
    bool is_median = is_any(call, "median");
    if (args.len != (is_median ? 1 : 2) || args.items[0]->type == TYPE_TEXT ||
        (!is_median &&
         (args.items[1]->op != EXPR_CONSTANT || !type_is_number(args.items[1]->type))))
        return (Folding){0};
    double share = is_median ? 0.5 : real_of(expr_as(run, args.items[1], TYPE_REAL)->constant);
    share /= is_any(call, "percentile") ? 100 : 1;
    Expr *value = args.items[0];
    if (value->type == TYPE_ANY)
        value =
            expr_arithmetic(run, EXPR_MULTIPLY, value, expr_as(run, expr_int(run, 1), TYPE_REAL));
    return (Folding){share >= 0 && share <= 1,
                     is_any(call, "percentile_disc") ? FUNCTION_PERCENTILE_DISCRETE
                                                     : FUNCTION_PERCENTILE,
                     TYPE_REAL,
                     {expr_as(run, value, TYPE_REAL),
                      expr_constant(run, (Typed){TYPE_REAL, cell_from_real(share)})},
                     2};
}

static Folding concatenation_of(Run *run, const Ast *call, ExprList args)
{
    Expr *value = args.items[0];
    Expr *separator =
        args.len > 1 ? args.items[1] : expr_constant(run, cell_from_value(run, value_string(",")));
    bool is_known = is_text_constant(separator) && !(call->is_distinct && value->type == TYPE_ANY);
    if (value->type != TYPE_TEXT)
        value = expr_call(run, "CAST(?1 AS TEXT)", TYPE_TEXT, &value, 1);
    return (Folding){is_known && !(call->is_distinct && args.items[0]->type == TYPE_REAL),
                     call->is_distinct ? FUNCTION_GROUP_CONCAT_DISTINCT : FUNCTION_GROUP_CONCAT,
                     TYPE_TEXT,
                     {value, separator},
                     2};
}

static Folding aggregate_of(Run *run, const Ast *call, ExprList args)
{
    Expr *value = args.len ? args.items[0] : expr_int(run, 1);
    if (is_any(call, "count"))
        return (Folding){true,
                         call->is_distinct ? FUNCTION_COUNT_DISTINCT : FUNCTION_COUNT,
                         TYPE_INT,
                         {value},
                         1};
    if (is_any(call, "min max"))
        return (Folding){
            true, is_any(call, "min") ? FUNCTION_MIN : FUNCTION_MAX, value->type, {value}, 1};
    if (args.len > 0 && is_any(call, "group_concat string_agg"))
        return concatenation_of(run, call, args);
    if (call->is_distinct || value->type == TYPE_TEXT)
        return (Folding){0};
    if (is_any(call, "sum"))
        return (Folding){true, FUNCTION_SUM, value->type, {value}, 1};
    if (is_any(call, "total avg"))
        return (Folding){
            true, is_any(call, "avg") ? FUNCTION_AVG : FUNCTION_TOTAL, TYPE_REAL, {value}, 1};
    return percentile_of(run, call, args);
}

static Folding shift_of(Run *run, const Ast *call, ExprList args)
{
    Expr *distance = args.len > 1 ? args.items[1] : expr_int(run, 1);
    Expr *otherwise = args.len > 2 ? args.items[2] : expr_null(run);
    if (!is_count(distance, 0))
        return (Folding){0};
    CellType type = type_of_either(args.items[0]->type, otherwise->type);
    distance = expr_int(run, is_any(call, "lag") ? -distance->constant : distance->constant);
    return (Folding){true,
                     FUNCTION_LEAD,
                     type,
                     {expr_as(run, args.items[0], type), distance, expr_as(run, otherwise, type)},
                     3};
}

static Folding window_function_of(Run *run, const Ast *call, ExprList args, WindowFrame frame)
{
    static const struct {
        const char *name;
        Function function;
        CellType type; /* TYPE_ANY for that of its operand. */
    } functions[] = {{"row_number", FUNCTION_ROW_NUMBER, TYPE_INT},
                     {"rank", FUNCTION_RANK, TYPE_INT},
                     {"dense_rank", FUNCTION_DENSE_RANK, TYPE_INT},
                     {"percent_rank", FUNCTION_PERCENT_RANK, TYPE_REAL},
                     {"cume_dist", FUNCTION_CUME_DIST, TYPE_REAL},
                     {"ntile", FUNCTION_NTILE, TYPE_INT},
                     {"first_value", FUNCTION_FIRST_VALUE, TYPE_ANY},
                     {"last_value", FUNCTION_LAST_VALUE, TYPE_ANY}};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        Expr *value = args.len ? args.items[0] : expr_null(run);
        if (is_any(call, functions[i].name))
            return (Folding){functions[i].function != FUNCTION_NTILE || is_count(value, 1),
                             functions[i].function,
                             functions[i].type == TYPE_ANY ? value->type : functions[i].type,
                             {value},
                             args.len};
    }
    if (is_any(call, "lead lag"))
        return shift_of(run, call, args);
    Folding folding = aggregate_of(run, call, args);
    folding.is_known = folding.is_known && folding.function <= FUNCTION_MAX &&
                       (frame.preceding == FRAME_UNBOUNDED || folding.args[0]->type != TYPE_ANY);
    return folding;
}

static bool windows_equal(const Window *a, const Window *b)
{
    bool is_equal = a->partition.len == b->partition.len && a->order.len == b->order.len;
    for (size_t i = 0; is_equal && i < a->partition.len; i++)
        is_equal = expr_equal(a->partition.items[i], b->partition.items[i]);
    for (size_t i = 0; is_equal && i < a->order.len; i++)
        is_equal = expr_equal(a->order.items[i].value, b->order.items[i].value) &&
                   a->order.items[i].descending == b->order.items[i].descending &&
                   a->order.items[i].nulls_last == b->order.items[i].nulls_last;
    return is_equal;
}

static const Window *bind_window(Query *query, const AstWindow *ast)
{
    Arena *arena = query->binder->run->arena;
    Window *window = ARENA_NEW(arena, Window);
    for (size_t i = 0; i < ast->partition.len; i++)
        VEC_PUSH(arena, &window->partition, bind_expression(query, ast->partition.items[i]));
    for (size_t i = 0; i < ast->order.len; i++) {
        AstOrderTerm term = ast->order.items[i];
        VEC_PUSH(arena, &window->order,
                 (OrderTerm){bind_expression(query, term.value), term.descending, term.nulls_last});
    }
    for (size_t i = 0; i < query->windows.len; i++)
        if (windows_equal(query->windows.items[i], window))
            return query->windows.items[i];
    VEC_PUSH(arena, &query->windows, window);
    return window;
}

static const AstWindow *window_of(const Query *query, const Ast *call)
{
    for (size_t i = query->core->windows.len; i-- > 0;)
        if (names_match(query->core->windows.items[i]->name, call->window->same_as))
            return query->core->windows.items[i];
    return call->window;
}

static Expr *bind_folding(Query *query, const Ast *call, ExprList args)
{
    Run *run = query->binder->run;
    const AstWindow *window = call->window ? window_of(query, call) : NULL;
    Folding folding =
        window ? window_function_of(run, call, args, window->frame) : aggregate_of(run, call, args);
    if (!folding.is_known)
        return binder_decline(query->binder,
                              arena_printf(run->arena, "this use of %s()", call->text));
    if (call->filter)
        folding.args[0] =
            expr_if(run, bind_expression(query, call->filter), folding.args[0], expr_null(run));
    Expr draft = {.op = window ? EXPR_WINDOW : EXPR_AGGREGATE,
                  .type = folding.type,
                  .constant = folding.function,
                  .skips_rows = is_any(call, "min max") && (call->filter || call->is_distinct)};
    query->has_aggregate |= !window;
    if (window) {
        draft.window = bind_window(query, window);
        draft.frame = window->frame;
        /* Ranks tell peers apart whatever the frame is, and the next few never do. */
        if (folding.function >= FUNCTION_ROW_NUMBER && folding.function <= FUNCTION_LEAD)
            draft.frame = (WindowFrame){.takes_peers = folding.function >= FUNCTION_RANK &&
                                                       folding.function <= FUNCTION_CUME_DIST};
        Order order = draft.window->order;
        if (frame_is_by_value(draft.frame) &&
            (order.len != 1 || order.items[0].value->type != TYPE_INT))
            return binder_decline(query->binder, "a RANGE of something other than integers");
    }
    return expr_make(run, draft, folding.args, folding.count);
}

Expr *bind_call(Query *query, const Ast *ast)
{
    Binder *binder = query->binder;
    bool is_own = bind_is_routine(binder->run->engine, ast->text);
    bool is_aggregate =
        !is_own && !ast->window &&
        (is_any(ast, "count sum total avg group_concat string_agg median percentile "
                     "percentile_cont percentile_disc") ||
         (is_any(ast, "min max") && ast->args.len == 1));
    ExprList args = {0};
    query->aggregate_depth += is_aggregate;
    for (size_t i = 0; i < ast->args.len; i++)
        VEC_PUSH(binder->run->arena, &args, bind_expression(query, ast->args.items[i]));
    Expr *result = NULL;
    if (binder->declined || (is_own && ast->window))
        result = binder_decline(binder, "a function that hides one of SQLite's");
    else if (is_aggregate || ast->window)
        result = bind_folding(query, ast, args);
    else
        result =
            is_own ? bind_scalar_routine(binder, ast, args) : bind_scalar(binder->run, ast, args);
    query->aggregate_depth -= is_aggregate;
    return result ? result : ask_sqlite(binder, ast, args, is_own);
}
