/* Names, literals and operators. */
#include <inttypes.h>

#include "sql/planner/binder.h"

static Expr *find_column(ColumnList columns, const Ast *name)
{
    for (size_t i = 0; i < columns.len; i++) {
        const Column *column = &columns.items[i];
        if (names_match(column->name, name->text) &&
            (name->table ? names_match(column->table, name->table) : !column->is_shadowed))
            return column->value;
    }
    return NULL;
}

static bool has_nameless_column(const Query *query)
{
    for (size_t i = 0; i < query->from.columns.len; i++)
        if (!query->from.columns.items[i].name)
            return true;
    return false;
}

static bool calls_table_function(const Query *query)
{
    for (size_t i = 0; query->core && i < query->core->from.len; i++)
        if (query->core->from.items[i].is_call)
            return true;
    return false;
}

static bool is_truth_word(const Ast *ast)
{
    return ast->kind == AST_NAME && !ast->table && !ast->is_quoted &&
           (names_match(ast->text, "true") || names_match(ast->text, "false"));
}

static Expr *bind_name(Query *query, const Ast *name)
{
    Binder *binder = query->binder;
    Expr *value = find_column(query->from.columns, name);
    if (value) {
        query->has_bare_name |= query->aggregate_depth == 0;
        query->has_computed_bare |= query->aggregate_depth == 0 && !value->input;
        return value;
    }
    /* These mean a column of SQLite's, before they mean anything else. */
    if (names_match(name->text, "rowid") || names_match(name->text, "oid") ||
        names_match(name->text, "_rowid_"))
        return binder_decline(binder, "rowid");
    if (name->is_quoted && has_nameless_column(query))
        return binder_decline(binder, "a column that the planner cannot name");
    if (!name->table && (value = find_column(query->aliases, name)))
        return value;
    if (query->outer && (value = find_column(query->outer->from.columns, name))) {
        if (!name->table && calls_table_function(query))
            return binder_decline(binder, "a name that may be a table function's argument");
        query->reads_outer = true;
        return value;
    }
    if (is_truth_word(name))
        return expr_int(binder->run, names_match(name->text, "true"));
    if (name->may_be_string && binder->expression_depth == 0)
        return bind_expression(query, &(Ast){.kind = AST_STRING, .text = name->text});
    return binder_decline(binder, "a name from an enclosing query");
}

/* SQLite reads reals itself, since its last digit is not always the nearest. */
static Expr *bind_number(Binder *binder, const char *text)
{
    int64_t integer;
    if (bytes_to_int(bytes_of(text), &integer) && integer != CELL_NULL)
        return expr_int(binder->run, integer);
    return expr_call(binder->run, text, TYPE_ANY, NULL, 0);
}

static Expr *bind_unary(Run *run, const char *operator, Expr * operand)
{
    switch (operator[0]) {
    case '+':
        return expr_with_affinity(run, operand, AFFINITY_NONE);
    case '-':
        return expr_arithmetic(run, EXPR_SUBTRACT, expr_int(run, 0), operand);
    case '~':
        return expr_call(run, "~?1", TYPE_INT, &operand, 1);
    default:
        return expr_not(run, operand);
    }
}

/* SQLite converts what has no affinity to that of the other side, as in `pid = '711'`. */
static Expr *converted_for(Run *run, Expr *constant, const Expr *other)
{
    if (constant->op != EXPR_CONSTANT || constant->affinity != AFFINITY_NONE ||
        other->affinity != AFFINITY_OF_TYPE)
        return constant;
    if (constant->type == TYPE_INT && other->type == TYPE_TEXT)
        return expr_call(run, "CAST(?1 AS TEXT)", TYPE_TEXT, &constant, 1);
    if (constant->type != TYPE_TEXT || other->type != TYPE_INT)
        return constant;
    Bytes text = texts_get(run, constant->constant);
    int64_t integer;
    bool is_plain = bytes_to_int(text, &integer) && integer != CELL_NULL &&
                    bytes_is(text, arena_printf(run->arena, "%" PRId64, integer));
    return is_plain ? expr_int(run, integer) : constant;
}

static Expr *bind_binary(Query *query, const Ast *ast)
{
    static const struct {
        const char *text;
        ExprOp op;
        unsigned outcomes;
    } operators[] = {
        {"+", EXPR_ADD},
        {"-", EXPR_SUBTRACT},
        {"*", EXPR_MULTIPLY},
        {"/", EXPR_DIVIDE},
        {"%", EXPR_REMAINDER},
        {"&", EXPR_BIT_AND},
        {"|", EXPR_BIT_OR},
        {"<<", EXPR_SHIFT_LEFT},
        {">>", EXPR_SHIFT_RIGHT},
        {"AND", EXPR_AND},
        {"OR", EXPR_OR},
        {"IS", EXPR_IS},
        {"=", EXPR_COMPARE, IF_EQUAL},
        {"==", EXPR_COMPARE, IF_EQUAL},
        {"!=", EXPR_COMPARE, IF_LESS | IF_GREATER},
        {"<>", EXPR_COMPARE, IF_LESS | IF_GREATER},
        {"<", EXPR_COMPARE, IF_LESS},
        {"<=", EXPR_COMPARE, IF_LESS | IF_EQUAL},
        {">", EXPR_COMPARE, IF_GREATER},
        {">=", EXPR_COMPARE, IF_GREATER | IF_EQUAL},
    };
    Run *run = query->binder->run;
    size_t at = 0;
    while (at < COUNT_OF(operators) && strcmp(operators[at].text, ast->text) != 0)
        at++;
    bool compares = at < COUNT_OF(operators) && operators[at].op == EXPR_COMPARE;
    Expr *left = bind_expression(query, ast->args.items[0]);
    Expr *right = bind_expression(query, ast->args.items[1]);
    if (compares)
        return expr_compare(run, operators[at].outcomes, converted_for(run, left, right),
                            converted_for(run, right, left));
    if (at == COUNT_OF(operators))
        return expr_call(run, arena_printf(run->arena, "?1 %s ?2", ast->text),
                         ast->text[0] == '|' ? TYPE_TEXT : TYPE_INT, (Expr *[]){left, right}, 2);
    ExprOp op = operators[at].op;
    if (op == EXPR_IS && is_truth_word(ast->args.items[1])) {
        if (right->op != EXPR_CONSTANT)
            return binder_decline(query->binder, "a column called true or false");
        return expr_is(run, expr_not(run, left), expr_not(run, right));
    }
    /* SQLite's parser may drop the other side, and with it what makes this query an aggregate. */
    if (op == EXPR_AND && (left->holds | right->holds) & (HOLDS_AGGREGATE | HOLDS_WINDOW) &&
        (ast->args.items[0]->kind == AST_NUMBER || ast->args.items[1]->kind == AST_NUMBER))
        return binder_decline(query->binder, "AND between an aggregate and a number");
    if (op == EXPR_IS)
        return expr_is(run, left, right);
    return op == EXPR_AND || op == EXPR_OR ? expr_logic(run, op, left, right)
                                           : expr_arithmetic(run, op, left, right);
}

static Expr *bind_cast(Run *run, const char *type_name, Expr *value)
{
    CellType type = type_of_declaration(type_name);
    if (type == TYPE_ANY && value->type == TYPE_INT && sqlite3_strlike("%BLOB%", type_name, 0) != 0)
        type = TYPE_INT;
    if (type_is_number(type) && type_is_number(value->type))
        value = expr_as(run, value, type);
    else if (type != TYPE_TEXT || value->type != TYPE_TEXT)
        value =
            expr_call(run, arena_printf(run->arena, "CAST(?1 AS %s)", type_name), type, &value, 1);
    return expr_with_affinity(run, value,
                              type_of_declaration(type_name) == TYPE_ANY ? AFFINITY_UNKNOWN
                                                                         : AFFINITY_OF_TYPE);
}

static Expr *equals_any(Run *run, Expr *value, Expr *const *choices, size_t count)
{
    if (count == 1)
        return expr_compare(run, IF_EQUAL, value, choices[0]);
    Expr *first = equals_any(run, value, choices, count / 2);
    return expr_logic(run, EXPR_OR, first,
                      equals_any(run, value, choices + count / 2, count - count / 2));
}

static Expr *bind_in_list(Query *query, const Ast *ast)
{
    Run *run = query->binder->run;
    Expr *value = bind_expression(query, ast->args.items[0]);
    size_t count = ast->args.len - 1;
    Expr **choices = ARENA_ARRAY(run->arena, Expr *, count);
    Cell *cells = ARENA_ARRAY(run->arena, Cell, count);
    bool is_set = count > 1 && value->type != TYPE_ANY;
    for (size_t i = 0; i < count; i++) {
        choices[i] = converted_for(run, bind_expression(query, ast->args.items[i + 1]), value);
        cells[i] = choices[i]->constant;
        is_set &= choices[i]->op == EXPR_CONSTANT &&
                  (choices[i]->type == value->type || choices[i]->type == TYPE_NULL);
    }
    return is_set ? expr_in(run, value, cells, count) : equals_any(run, value, choices, count);
}

static Expr *bind_by_kind(Query *query, const Ast *ast)
{
    Run *run = query->binder->run;
    Ast *const *args = ast->args.items;
    switch (ast->kind) {
    case AST_NULL:
        return expr_null(run);
    case AST_NUMBER:
        return bind_number(query->binder, ast->text);
    case AST_STRING:
        return expr_constant(run, cell_from_value(run, value_string(ast->text)));
    case AST_NAME:
        return bind_name(query, ast);
    case AST_UNARY:
        return bind_unary(run, ast->text, bind_expression(query, args[0]));
    case AST_BINARY:
        return bind_binary(query, ast);
    case AST_IF: {
        Expr *condition = bind_expression(query, args[0]);
        Expr *value = bind_expression(query, args[1]);
        return expr_if(run, condition, value, bind_expression(query, args[2]));
    }
    case AST_CAST:
        return bind_cast(run, ast->text, bind_expression(query, args[0]));
    case AST_CALL:
        return bind_call(query, ast);
    case AST_IN_LIST:
        return bind_in_list(query, ast);
    case AST_VARIABLE: {
        Expr *argument = find_column(query->binder->arguments, ast);
        return argument ? argument : binder_decline(query->binder, "a variable");
    }
    case AST_COLLATE:
        return binder_decline(query->binder, "COLLATE");
    case AST_ROW:
        return binder_decline(query->binder, "a row value");
    case AST_UNKNOWN:
        return binder_decline(query->binder, ast->text);
    default:
        return bind_subquery(query, ast);
    }
}

Expr *bind_expression(Query *query, const Ast *ast)
{
    Binder *binder = query->binder;
    Expr *expr = binder_enter(binder) ? bind_by_kind(query, ast) : expr_null(binder->run);
    binder->depth--;
    return expr;
}

static Expr *bind_collated(Query *query, const Ast *ast)
{
    Expr *sides[2];
    const char *collation = NULL;
    for (size_t i = 0; i < 2; i++) {
        const Ast *side = ast->args.items[i];
        bool has_collation = side->kind == AST_COLLATE;
        collation = has_collation && !collation ? side->text : collation;
        sides[i] = bind_expression(query, has_collation ? side->args.items[0] : side);
    }
    if (sides[0]->type != TYPE_TEXT || sides[1]->type != TYPE_TEXT ||
        !names_match(collation, "NOCASE"))
        return binder_decline(query->binder, "COLLATE");
    Run *run = query->binder->run;
    return expr_call(run, arena_printf(run->arena, "?1 %s ?2 COLLATE NOCASE", ast->text), TYPE_INT,
                     sides, 2);
}

/* A collation passes on to whatever uses the value, even through a comparison. So it is known only
 * here, where nothing does, and where null is as good as false. */
Expr *bind_condition(Query *query, const Ast *ast)
{
    if (ast->kind == AST_IN_SELECT && ast->args.items[0]->kind == AST_ROW)
        return bind_row_in_select(query, ast);
    if (ast->kind != AST_BINARY)
        return bind_expression(query, ast);
    const Ast *left = ast->args.items[0];
    const Ast *right = ast->args.items[1];
    const Token word = {.kind = TOKEN_WORD, .text = bytes_of(ast->text)};
    if (token_is_any(&word, "= == != <> < <= > >=") &&
        (left->kind == AST_COLLATE || right->kind == AST_COLLATE))
        return bind_collated(query, ast);
    if (!token_is_any(&word, "AND OR"))
        return bind_expression(query, ast);
    Run *run = query->binder->run;
    Expr *first = binder_enter(query->binder) ? bind_condition(query, left) : expr_null(run);
    Expr *second = bind_condition(query, right);
    query->binder->depth--;
    return expr_logic(run, token_is(&word, "AND") ? EXPR_AND : EXPR_OR, first, second);
}
