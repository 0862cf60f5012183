/* Expands a call of a function that SQL has defined, as a view is expanded. Where anything in the
 * body is declined, the binder is put back as it was, and SQLite makes the call. */
#include "sql/lang/routine.h"
#include "sql/planner/binder.h"

enum { MOST_NESTED_BODIES = 4, MOST_SCALAR_TOKENS = 100 };

bool bind_is_routine(const SqlEngine *engine, const char *name)
{
    for (size_t i = 0; i < engine->routines.len; i++)
        if (names_match(engine->routines.items[i]->name, name))
            return true;
    return false;
}

/* The newest, since a table function that is replaced stays in the list. */
static const Routine *find_routine(const Binder *binder, const char *name, bool is_table,
                                   size_t count)
{
    const SqlEngine *engine = binder->run->engine;
    for (size_t i = engine->routines.len; i-- > 0 && binder->routine_depth < MOST_NESTED_BODIES;) {
        const Routine *routine = engine->routines.items[i];
        bool fits = routine->parameters.len == count;
        if (routine->is_table == is_table && names_match(routine->name, name) && (fits || is_table))
            return fits && routine->sql && !routine->memo ? routine : NULL;
    }
    return NULL;
}

/* As routine.c binds it. NULL where that may be an error. */
static Expr *argument_for(Run *run, const RoutineSlot *parameter, Expr *value)
{
    bool fits =
        parameter->holds == HOLDS_TEXT ? value->type == TYPE_TEXT : type_is_number(value->type);
    if (!fits && value->type != TYPE_NULL && parameter->holds < HOLDS_BYTES)
        return NULL;
    return expr_with_affinity(
        run, parameter->holds == HOLDS_REAL ? expr_as(run, value, TYPE_REAL) : value,
        AFFINITY_NONE);
}

/* A binder for the body, which sees nothing of the caller's but the arguments. */
static Binder enter_body(const Binder *binder, const Routine *routine, ExprList args)
{
    Binder inside = *binder;
    inside.routine_depth++;
    inside.expression_depth = 0;
    inside.arguments = (ColumnList){0};
    for (size_t i = 0; i < args.len; i++) {
        const RoutineSlot *parameter = &routine->parameters.items[i];
        Expr *value = argument_for(binder->run, parameter, args.items[i]);
        /* The binder's names ignore case, and these do not. */
        for (size_t earlier = 0; earlier < i; earlier++)
            if (names_match(inside.arguments.items[earlier].name, parameter->name))
                value = NULL;
        VEC_PUSH(binder->run->arena, &inside.arguments,
                 (Column){.name = parameter->name,
                          .value = value ? value : binder_decline(&inside, "an argument")});
    }
    return inside;
}

static bool leave_body(Binder *binder, const Binder *inside)
{
    binder->steps = inside->steps;
    binder->has_put_off |= inside->has_put_off;
    if (inside->declined)
        return false;
    binder->has_subquery = inside->has_subquery;
    binder->most_rows = inside->most_rows;
    return true;
}

/* Short, and with no table, subquery or recursion. */
static bool is_formula(const Routine *routine, Tokens body)
{
    for (size_t i = 1; i < body.len; i++)
        if (token_is_any(&body.items[i], "SELECT FROM WHERE GROUP HAVING ORDER LIMIT") ||
            token_is(&body.items[i], routine->name))
            return false;
    return body.len <= MOST_SCALAR_TOKENS;
}

Expr *bind_scalar_routine(Binder *binder, const Ast *call, ExprList args)
{
    Run *run = binder->run;
    const Routine *routine = find_routine(binder, call->text, false, args.len);
    /* Strings repeat, so a call for each distinct one is quick enough. */
    bool reads_number = false;
    for (size_t i = 0; i < args.len; i++)
        reads_number |= args.items[i]->holds & HOLDS_ROW && type_is_number(args.items[i]->type);
    if (!routine || !reads_number || expr_list_holds(args, HOLDS_AGGREGATE | HOLDS_WINDOW))
        return NULL;
    Tokens body = tokens_of_statement(run->arena, routine->sql);
    const Select *select = is_formula(routine, body) ? syntax_parse(run->arena, body) : NULL;
    if (!select || select->is_unknown || select->cores.len != 1 ||
        !select->cores.items[0].results.items[0].value)
        return NULL;
    Binder inside = enter_body(binder, routine, args);
    Query query = {.binder = &inside, .core = select->cores.items};
    Expr *value = bind_expression(&query, query.core->results.items[0].value);
    if (query.has_aggregate || query.windows.len > 0 || !leave_body(binder, &inside))
        return NULL;
    return expr_with_affinity(run, value, AFFINITY_NONE);
}

/* False if an argument is not a constant. */
static bool bind_arguments(Binder *binder, const WithScope *with, const FromItem *item,
                           ExprList *args)
{
    Binder outside = *binder;
    outside.expression_depth++; /* A name may be a column of an earlier table. */
    for (size_t i = 0; i < item->arguments.len; i++) {
        Expr *value =
            bind_expression(&(Query){.binder = &outside, .with = with}, item->arguments.items[i]);
        VEC_PUSH(binder->run->arena, args,
                 value->op == EXPR_CONSTANT ? value : binder_decline(&outside, "an argument"));
    }
    return leave_body(binder, &outside);
}

bool bind_table_routine(Binder *binder, const WithScope *with, const FromItem *item, Bound *bound)
{
    static const CellType types[] = {[HOLDS_INTEGER] = TYPE_INT,
                                     [HOLDS_REAL] = TYPE_REAL,
                                     [HOLDS_TEXT] = TYPE_TEXT,
                                     [HOLDS_BYTES] = TYPE_NULL,
                                     [HOLDS_ANYTHING] = TYPE_NULL};
    Run *run = binder->run;
    const Routine *routine = find_routine(binder, item->name, true, item->arguments.len);
    ExprList args = {0};
    if (!routine || item->has_unknown_arguments || binder->hazards ||
        !bind_arguments(binder, with, item, &args))
        return false;
    Binder inside = enter_body(binder, routine, args);
    Bound body = bind_select(
        &inside, NULL, syntax_parse(run->arena, tokens_of_statement(run->arena, routine->sql)));
    if (body.columns.len != routine->columns.len)
        binder_decline(&inside, "a table that has changed since the function was defined");
    ColumnList columns = {0};
    for (size_t i = 0; i < routine->columns.len && !inside.declined; i++) {
        const RoutineSlot *slot = &routine->columns.items[i];
        Expr *value = body.columns.items[slot->position].value;
        /* A trial does not know the type of what it has put off. */
        if (value->type != types[slot->holds] && value->type != TYPE_NULL && !inside.has_put_off)
            binder_decline(&inside, "a column of another type");
        VEC_PUSH(run->arena, &columns,
                 (Column){.name = slot->name,
                          .value = expr_with_affinity(run, value, AFFINITY_OF_TYPE)});
    }
    if (!leave_body(binder, &inside))
        return false;
    VEC_PUSH(run->arena, &run->statements, routine->sql);
    /* SQLite runs the body apart, so its order stands whatever is around it. */
    *bound = bind_project(binder, (Bound){body.stream, columns}, 0, SIZE_MAX);
    return true;
}
