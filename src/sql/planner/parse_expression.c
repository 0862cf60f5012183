/* Expressions, by precedence climbing over SQLite's table of operators. */
#include "sql/planner/parser.h"

typedef enum {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_EQUALITY,
    LEVEL_ORDER,
    LEVEL_BITS,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_CONCATENATION,
    LEVEL_COLLATE,
    LEVEL_UNARY,
} Level;

static const struct {
    const char *text;
    Level level;
} operators[] = {
    {"OR", LEVEL_OR},           {"AND", LEVEL_AND},          {"=", LEVEL_EQUALITY},
    {"==", LEVEL_EQUALITY},     {"!=", LEVEL_EQUALITY},      {"<>", LEVEL_EQUALITY},
    {"IS", LEVEL_EQUALITY},     {"IN", LEVEL_EQUALITY},      {"BETWEEN", LEVEL_EQUALITY},
    {"LIKE", LEVEL_EQUALITY},   {"GLOB", LEVEL_EQUALITY},    {"REGEXP", LEVEL_EQUALITY},
    {"ISNULL", LEVEL_EQUALITY}, {"NOTNULL", LEVEL_EQUALITY}, {"NOT", LEVEL_EQUALITY},
    {"<", LEVEL_ORDER},         {"<=", LEVEL_ORDER},         {">", LEVEL_ORDER},
    {">=", LEVEL_ORDER},        {"&", LEVEL_BITS},           {"|", LEVEL_BITS},
    {"<<", LEVEL_BITS},         {">>", LEVEL_BITS},          {"+", LEVEL_SUM},
    {"-", LEVEL_SUM},           {"*", LEVEL_PRODUCT},        {"/", LEVEL_PRODUCT},
    {"%", LEVEL_PRODUCT},       {"||", LEVEL_CONCATENATION}, {"COLLATE", LEVEL_COLLATE},
};

static Ast *parse_above(Parser *parser, Level floor);

/* Either operand may be NULL. */
static Ast *make(Parser *parser, AstKind kind, const char *text, Ast *first, Ast *second)
{
    Ast *ast = ARENA_NEW(parser->arena, Ast);
    *ast = (Ast){.kind = kind, .text = text};
    if (first)
        VEC_PUSH(parser->arena, &ast->args, first);
    if (second)
        VEC_PUSH(parser->arena, &ast->args, second);
    return ast;
}

static Ast *leaf(Parser *parser, AstKind kind, const char *text)
{
    return make(parser, kind, text, NULL, NULL);
}

static Ast *negated_if(Parser *parser, bool is_negated, Ast *ast)
{
    return is_negated ? make(parser, AST_UNARY, "NOT", ast, NULL) : ast;
}

static bool starts_with_digit(const Token *token)
{
    return token->kind == TOKEN_WORD && token->text.ptr[0] >= '0' && token->text.ptr[0] <= '9';
}

static bool sees_number(const Parser *parser)
{
    const Token *token = parser_peek(parser, 0);
    return starts_with_digit(token) ||
           (token_is(token, ".") && starts_with_digit(parser_peek(parser, 1)));
}

/* The tokenizer splits 1.5e-3 at its point and its sign. */
static Ast *parse_number(Parser *parser, const char *sign)
{
    Out *text = out_to_memory(parser->arena);
    out_text(text, sign);
    bool is_hex = (bytes_skip(parser_peek(parser, 0)->text, 1).len > 0) &&
                  (parser_peek(parser, 0)->text.ptr[1] | ' ') == 'x';
    for (bool goes_on = true; goes_on;) {
        Bytes part = parser->tokens.items[parser->at++].text;
        out_bytes(text, part);
        const Token *next = parser_peek(parser, 0);
        bool is_exponent = (part.ptr[part.len - 1] | ' ') == 'e' && token_is_any(next, "+ -");
        goes_on = !is_hex && next->before.len == 0 &&
                  (next->kind == TOKEN_WORD || token_is(next, ".") || is_exponent);
    }
    return leaf(parser, AST_NUMBER, out_cstring(text));
}

static Ast *parse_case(Parser *parser)
{
    Ast *base = token_is(parser_peek(parser, 0), "WHEN") ? NULL : parse_expression(parser);
    AstList arms = {0};
    while (parser_eat(parser, "WHEN")) {
        Ast *condition = parse_expression(parser);
        if (base)
            condition = make(parser, AST_BINARY, "=", base, condition);
        parser_expect(parser, "THEN");
        Ast *value = parse_expression(parser);
        VEC_PUSH(parser->arena, &arms, make(parser, AST_IF, NULL, condition, value));
    }
    Ast *rest =
        parser_eat(parser, "ELSE") ? parse_expression(parser) : leaf(parser, AST_NULL, NULL);
    parser_expect(parser, "END");
    for (; arms.len > 0; rest = arms.items[--arms.len])
        VEC_PUSH(parser->arena, &VEC_LAST(&arms)->args, rest);
    return rest;
}

static Ast *parse_cast(Parser *parser)
{
    parser_expect(parser, "(");
    Ast *value = parse_expression(parser);
    parser_expect(parser, "AS");
    parser->has_failed |= parser_peek(parser, 0)->kind != TOKEN_WORD;
    Ast *cast = make(parser, AST_CAST, parse_name(parser), value, NULL);
    parser_expect(parser, ")");
    return cast;
}

/* How far in `direction`, which is PRECEDING or FOLLOWING. */
static int64_t parse_frame_bound(Parser *parser, const char *direction)
{
    int64_t distance = 0;
    if (parser_eat(parser, "CURRENT")) {
        parser_expect(parser, "ROW");
        return distance;
    }
    if (parser_eat(parser, "UNBOUNDED")) {
        parser_expect(parser, direction);
        return FRAME_UNBOUNDED;
    }
    const Token *number = parser_peek(parser, 0);
    const Token *word = parser_peek(parser, 1);
    if (!starts_with_digit(number) || !bytes_to_int(number->text, &distance) ||
        distance > FRAME_MOST_DISTANCE || !token_is_any(word, "PRECEDING FOLLOWING") ||
        (distance == 0 && !token_is(word, direction))) {
        parser->has_failed = true;
        return 0;
    }
    parser->at += 2;
    return token_is(word, direction) ? distance : -distance;
}

AstWindow *parse_window(Parser *parser)
{
    AstWindow *window = ARENA_NEW(parser->arena, AstWindow);
    WindowFrame *frame = &window->frame;
    *frame = (WindowFrame){.preceding = FRAME_UNBOUNDED, .takes_peers = true};
    parser_expect(parser, "(");
    if (parser_eat(parser, "PARTITION") && parser_eat(parser, "BY"))
        window->partition = parse_expressions(parser);
    if (parser_eat(parser, "ORDER") && parser_eat(parser, "BY"))
        window->order = parse_order(parser);
    frame->takes_peers = !parser_eat(parser, "ROWS");
    if (!frame->takes_peers || parser_eat(parser, "RANGE")) {
        bool has_end = parser_eat(parser, "BETWEEN");
        frame->preceding = parse_frame_bound(parser, "PRECEDING");
        if (has_end && parser_eat(parser, "AND"))
            frame->following = parse_frame_bound(parser, "FOLLOWING");
        parser->has_failed |= frame->preceding < -frame->following;
    }
    parser_expect(parser, ")");
    return window;
}

static Ast *parse_call(Parser *parser)
{
    bool adds = token_is_any(
        parser_peek(parser, 0),
        "sum total avg group_concat string_agg median percentile percentile_cont percentile_disc");
    parser->has_failed |= parser_peek(parser, 0)->kind != TOKEN_WORD;
    Ast *call = leaf(parser, AST_CALL, parse_name(parser));
    parser_expect(parser, "(");
    call->is_distinct = parser_eat(parser, "DISTINCT");
    if (!parser_eat(parser, "*") && !token_is(parser_peek(parser, 0), ")"))
        call->args = parse_expressions(parser);
    parser_expect(parser, ")");
    if (token_is(parser_peek(parser, 1), "(") && parser_eat(parser, "FILTER")) {
        parser_expect(parser, "(");
        parser_expect(parser, "WHERE");
        call->filter = parse_expression(parser);
        parser_expect(parser, ")");
    }
    if (!parser_eat(parser, "OVER")) {
        parser->adds_in_order |= adds;
        return call;
    }
    parser->has_window = true;
    if (token_is(parser_peek(parser, 0), "(")) {
        call->window = parse_window(parser);
    } else {
        call->window = ARENA_NEW(parser->arena, AstWindow);
        call->window->same_as = parse_name(parser);
    }
    return call;
}

static Ast *parse_column(Parser *parser)
{
    const Token *first = parser_peek(parser, 0);
    Ast *column = leaf(parser, AST_NAME, parse_name(parser));
    column->is_quoted = first->kind == TOKEN_QUOTED;
    if (parser_eat(parser, ".")) {
        column->table = column->text;
        column->text = parse_name(parser);
    } else if (first->kind == TOKEN_QUOTED) {
        column->may_be_string = first->text.ptr[0] == '"';
    } else {
        /* Such as x'00', which is a blob. */
        const Token *next = parser_peek(parser, 0);
        parser->has_failed |= next->kind == TOKEN_STRING && next->before.len == 0;
    }
    return column;
}

static Ast *parse_bracketed(Parser *parser, AstKind if_subquery)
{
    if (parser_sees_subquery(parser)) {
        Ast *ast = leaf(parser, if_subquery, NULL);
        ast->select = parse_subquery(parser);
        return ast;
    }
    parser_expect(parser, "(");
    AstList items = parse_expressions(parser);
    parser_expect(parser, ")");
    if (items.len == 1)
        return items.items[0];
    Ast *row = leaf(parser, AST_ROW, NULL);
    row->args = items;
    return row;
}

static Ast *parse_operand(Parser *parser)
{
    const Token *token = parser_peek(parser, 0);
    if (sees_number(parser))
        return parse_number(parser, "");
    if (token_is(token, "("))
        return parse_bracketed(parser, AST_SUBQUERY);
    if (token->kind == TOKEN_STRING)
        return leaf(parser, AST_STRING, parse_name(parser));
    if (token->kind == TOKEN_VARIABLE) {
        parser->at++;
        return leaf(parser, AST_VARIABLE, arena_cstring(parser->arena, bytes_skip(token->text, 1)));
    }
    if (parser_eat(parser, "NOT"))
        return negated_if(parser, true, parse_above(parser, LEVEL_AND));
    if (token_is_any(token, "- + ~")) {
        parser->at++;
        if (token_is(token, "-") && sees_number(parser))
            return parse_number(parser, "-");
        return make(parser, AST_UNARY, token_name(parser->arena, token),
                    parse_above(parser, LEVEL_UNARY), NULL);
    }
    if (parser_eat(parser, "NULL"))
        return leaf(parser, AST_NULL, NULL);
    if (parser_eat(parser, "CASE"))
        return parse_case(parser);
    if (parser_eat(parser, "CAST"))
        return parse_cast(parser);
    if (parser_eat(parser, "EXISTS"))
        return parse_bracketed(parser, AST_EXISTS);
    if (token_is_any(token, "CURRENT_TIME CURRENT_DATE CURRENT_TIMESTAMP"))
        parser->has_failed = true;
    return token_is(parser_peek(parser, 1), "(") ? parse_call(parser) : parse_column(parser);
}

static Ast *parse_in(Parser *parser, Ast *left)
{
    Ast *in = make(parser, AST_IN_LIST, NULL, left, NULL);
    if (parser_sees_subquery(parser)) {
        /* With doubled brackets, versions of SQLite disagree on whether it is a list of one. */
        in->kind = token_is(parser_peek(parser, 1), "(") ? AST_UNKNOWN : AST_IN_SELECT;
        in->text = "IN with doubled brackets";
        in->select = parse_subquery(parser);
        return in;
    }
    parser_expect(parser, "(");
    do
        VEC_PUSH(parser->arena, &in->args, parse_expression(parser));
    while (parser_eat(parser, ","));
    parser_expect(parser, ")");
    return in;
}

/* The operators that NOT may precede. */
static Ast *parse_test(Parser *parser, Ast *left)
{
    const Token *token = parser_peek(parser, 0);
    if (parser_eat(parser, "NULL") || parser_eat(parser, "ISNULL") || parser_eat(parser, "NOTNULL"))
        return negated_if(parser, token_is(token, "NOTNULL"),
                          make(parser, AST_BINARY, "IS", left, leaf(parser, AST_NULL, NULL)));
    if (parser_eat(parser, "IN"))
        return parse_in(parser, left);
    if (parser_eat(parser, "BETWEEN")) {
        Ast *low = make(parser, AST_BINARY, ">=", left, parse_above(parser, LEVEL_AND));
        parser_expect(parser, "AND");
        Ast *high = make(parser, AST_BINARY, "<=", left, parse_above(parser, LEVEL_EQUALITY));
        return make(parser, AST_BINARY, "AND", low, high);
    }
    parser->has_failed |= !token_is_any(token, "LIKE GLOB REGEXP");
    const char *name = parse_name(parser);
    Ast *call = make(parser, AST_CALL, name, parse_above(parser, LEVEL_EQUALITY), left);
    if (parser_eat(parser, "ESCAPE"))
        VEC_PUSH(parser->arena, &call->args, parse_above(parser, LEVEL_EQUALITY));
    return call;
}

static Ast *parse_operation(Parser *parser, Ast *left, const char *text, Level level)
{
    const Token *token = parser_peek(parser, 0);
    if (token_is_any(token, "NOT IN BETWEEN LIKE GLOB REGEXP ISNULL NOTNULL")) {
        bool is_negated = parser_eat(parser, "NOT");
        return negated_if(parser, is_negated, parse_test(parser, left));
    }
    parser->at++;
    if (level == LEVEL_COLLATE)
        return make(parser, AST_COLLATE, parse_name(parser), left, NULL);
    bool is_negated = token_is(token, "IS") && parser_eat(parser, "NOT");
    if (token_is(token, "IS") && parser_eat(parser, "DISTINCT") && parser_eat(parser, "FROM"))
        is_negated = !is_negated;
    return negated_if(parser, is_negated,
                      make(parser, AST_BINARY, text, left, parse_above(parser, level)));
}

/* Takes the operators that bind more tightly than `floor`. */
static Ast *parse_above(Parser *parser, Level floor)
{
    parser->has_failed |= ++parser->depth > SYNTAX_MAX_DEPTH;
    Ast *left = parse_operand(parser);
    for (;;) {
        size_t at = 0;
        while (at < COUNT_OF(operators) && !token_is(parser_peek(parser, 0), operators[at].text))
            at++;
        if (at == COUNT_OF(operators) || operators[at].level <= floor)
            break;
        left = parse_operation(parser, left, operators[at].text, operators[at].level);
    }
    parser->depth--;
    return left;
}

Ast *parse_expression(Parser *parser)
{
    return parse_above(parser, LEVEL_NONE);
}

AstList parse_expressions(Parser *parser)
{
    AstList list = {0};
    do
        VEC_PUSH(parser->arena, &list, parse_expression(parser));
    while (parser_eat(parser, ","));
    return list;
}

AstOrder parse_order(Parser *parser)
{
    AstOrder order = {0};
    do {
        AstOrderTerm term = {.value = parse_expression(parser)};
        term.descending = !parser_eat(parser, "ASC") && parser_eat(parser, "DESC");
        term.nulls_last = term.descending;
        if (parser_eat(parser, "NULLS"))
            term.nulls_last = !parser_eat(parser, "FIRST") && parser_eat(parser, "LAST");
        VEC_PUSH(parser->arena, &order, term);
    } while (parser_eat(parser, ","));
    return order;
}
