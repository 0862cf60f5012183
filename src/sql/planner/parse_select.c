/* The clauses of a SELECT. */
#include "sql/planner/parser.h"

#define RESERVED_WORDS                                                                             \
    "FROM WHERE GROUP HAVING WINDOW ORDER LIMIT UNION INTERSECT EXCEPT SELECT VALUES WITH ON "     \
    "USING JOIN INNER CROSS LEFT RIGHT FULL OUTER NATURAL INDEXED NOT AS AND OR WHEN THEN ELSE"

bool parser_sees_name(const Parser *parser)
{
    const Token *token = parser_peek(parser, 0);
    return token_is_name(token) && !token_is_any(token, RESERVED_WORDS);
}

const char *parse_name(Parser *parser)
{
    if (parser_sees_name(parser) || parser_peek(parser, 0)->kind == TOKEN_STRING)
        return token_name(parser->arena, &parser->tokens.items[parser->at++]);
    parser->has_failed = true;
    return "";
}

static const char *parse_alias(Parser *parser)
{
    bool has_alias = parser_eat(parser, "AS") || parser_sees_name(parser) ||
                     parser_peek(parser, 0)->kind == TOKEN_STRING;
    return has_alias ? parse_name(parser) : NULL;
}

StringList parse_names(Parser *parser)
{
    StringList names = {0};
    parser_expect(parser, "(");
    do
        VEC_PUSH(parser->arena, &names, parse_name(parser));
    while (parser_eat(parser, ","));
    parser_expect(parser, ")");
    return names;
}

static AstResult parse_result(Parser *parser)
{
    AstResult result = {0};
    if (token_is(parser_peek(parser, 1), ".") && token_is(parser_peek(parser, 2), "*")) {
        result.alias = parse_name(parser);
        parser->at += 2;
    } else if (!parser_eat(parser, "*")) {
        result.value = parse_expression(parser);
        result.alias = parse_alias(parser);
    }
    return result;
}

static void parse_arguments(Parser *parser, FromItem *item)
{
    size_t end = tokens_closing(parser->tokens, parser->at);
    Parser inside = *parser;
    if (++inside.at < end)
        item->arguments = parse_expressions(&inside);
    item->has_unknown_arguments = inside.has_failed || inside.at != end;
    parser->at = end + 1;
}

static FromItem parse_from_item(Parser *parser)
{
    FromItem item = {0};
    size_t first = parser->at;
    if (parser_sees_subquery(parser)) {
        item.select = parse_subquery(parser);
    } else {
        /* A macro puts its table in brackets. */
        bool is_bracketed = parser_eat(parser, "(");
        item.name = parse_name(parser);
        item.is_call = token_is(parser_peek(parser, 0), "(");
        if (item.is_call)
            parse_arguments(parser, &item);
        if (is_bracketed)
            parser_expect(parser, ")");
    }
    item.tokens = tokens_slice(parser->tokens, first, parser->at);
    item.alias = parse_alias(parser);
    if (parser_eat(parser, "ON"))
        item.on = parse_expression(parser);
    else if (parser_eat(parser, "USING"))
        item.using = parse_names(parser);
    return item;
}

static void parse_from(Parser *parser, SelectCore *core)
{
    bool is_left = false;
    do {
        FromItem item = parse_from_item(parser);
        item.is_left_joined = is_left;
        VEC_PUSH(parser->arena, &core->from, item);
        is_left = false;
        for (const Token *word; token_is_any(word = parser_peek(parser, 0),
                                "INNER CROSS LEFT OUTER RIGHT FULL NATURAL");
             parser->at++) {
            is_left |= token_is(word, "LEFT");
            core->has_unknown_join |= token_is_any(word, "RIGHT FULL NATURAL");
        }
    } while (parser_eat(parser, ",") || parser_eat(parser, "JOIN"));
}

static void parse_named_windows(Parser *parser, SelectCore *core)
{
    do {
        const char *name = parse_name(parser);
        parser_expect(parser, "AS");
        AstWindow *window = parse_window(parser);
        window->name = name;
        VEC_PUSH(parser->arena, &core->windows, window);
    } while (parser_eat(parser, ","));
}

static SelectCore parse_core(Parser *parser, CompoundKind joined_by)
{
    SelectCore core = {.joined_by = joined_by};
    parser->adds_in_order = parser->has_window = false;
    parser_expect(parser, "SELECT");
    core.is_distinct = !parser_eat(parser, "ALL") && parser_eat(parser, "DISTINCT");
    do
        VEC_PUSH(parser->arena, &core.results, parse_result(parser));
    while (parser_eat(parser, ","));
    if (parser_eat(parser, "FROM"))
        parse_from(parser, &core);
    if (parser_eat(parser, "WHERE"))
        core.where = parse_expression(parser);
    if (parser_eat(parser, "GROUP") && parser_eat(parser, "BY"))
        core.group_by = parse_expressions(parser);
    if (parser_eat(parser, "HAVING"))
        core.having = parse_expression(parser);
    if (parser_eat(parser, "WINDOW"))
        parse_named_windows(parser, &core);
    core.adds_in_order = parser->adds_in_order;
    core.has_window = parser->has_window;
    return core;
}

static void parse_with(Parser *parser, Select *select)
{
    parser_eat(parser, "RECURSIVE");
    do {
        CommonTable table = {.name = parse_name(parser)};
        if (token_is(parser_peek(parser, 0), "("))
            table.columns = parse_names(parser);
        parser_expect(parser, "AS");
        parser_eat(parser, "NOT");
        parser_eat(parser, "MATERIALIZED");
        table.select = parse_subquery(parser);
        for (size_t at = parser->at; at < parser->tokens.len; at++)
            table.mentions += token_is(&parser->tokens.items[at], table.name) &&
                              !token_is(tokens_nth(parser->tokens, at + 1), ".");
        VEC_PUSH(parser->arena, &select->with, table);
    } while (parser_eat(parser, ","));
    select->with_tokens = tokens_slice(parser->tokens, 0, parser->at);
}

static Select *parse_select(Arena *arena, Tokens tokens, size_t depth)
{
    Parser *parser = &(Parser){
        .arena = arena, .tokens = tokens, .depth = depth, .has_failed = depth > SYNTAX_MAX_DEPTH};
    Select *select = ARENA_NEW(arena, Select);
    select->tokens = tokens;
    if (parser_eat(parser, "WITH"))
        parse_with(parser, select);
    for (CompoundKind kind = COMPOUND_UNION_ALL;;) {
        VEC_PUSH(arena, &select->cores, parse_core(parser, kind));
        if (parser_eat(parser, "UNION"))
            kind = parser_eat(parser, "ALL") ? COMPOUND_UNION_ALL : COMPOUND_UNION;
        else if (parser_eat(parser, "INTERSECT"))
            kind = COMPOUND_INTERSECT;
        else if (parser_eat(parser, "EXCEPT"))
            kind = COMPOUND_EXCEPT;
        else
            break;
    }
    if (parser_eat(parser, "ORDER") && parser_eat(parser, "BY"))
        select->order = parse_order(parser);
    if (parser_eat(parser, "LIMIT")) {
        select->limit = parse_expression(parser);
        if (parser_eat(parser, "OFFSET")) {
            select->offset = parse_expression(parser);
        } else if (parser_eat(parser, ",")) {
            select->offset = select->limit;
            select->limit = parse_expression(parser);
        }
    }
    if (parser->has_failed || parser->at != tokens.len)
        *select = (Select){.tokens = tokens, .is_unknown = true};
    return select;
}

bool parser_sees_subquery(const Parser *parser)
{
    size_t brackets = 0;
    while (token_is(parser_peek(parser, brackets), "("))
        brackets++;
    if (brackets == 0 || !token_is_any(parser_peek(parser, brackets), "SELECT WITH VALUES"))
        return false;
    /* Macros double the brackets. */
    return brackets == 1 ||
           tokens_closing(parser->tokens, parser->at) ==
               tokens_closing(parser->tokens, parser->at + brackets - 1) + brackets - 1;
}

Select *parse_subquery(Parser *parser)
{
    parser->has_failed |= !parser_sees_subquery(parser);
    if (parser->has_failed)
        return parse_select(parser->arena, (Tokens){0}, parser->depth);
    size_t brackets = 0;
    while (token_is(parser_peek(parser, brackets), "("))
        brackets++;
    size_t first = parser->at + brackets;
    parser->at = tokens_closing(parser->tokens, parser->at) + 1;
    return parse_select(parser->arena, tokens_slice(parser->tokens, first, parser->at - brackets),
                        parser->depth + brackets);
}

Select *syntax_parse(Arena *arena, Tokens tokens)
{
    return parse_select(arena, tokens, 0);
}
