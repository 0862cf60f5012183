/* What the two halves of the parser share. After a failure every token reads as the end, so each
 * rule winds up by itself. */
#pragma once

#include "sql/planner/syntax.h"

typedef struct {
    Arena *arena;
    Tokens tokens;
    size_t at, depth;
    bool has_failed;
    bool adds_in_order, has_window; /* For the current SelectCore. */
} Parser;

static inline const Token *parser_peek(const Parser *parser, size_t ahead)
{
    return tokens_nth(parser->tokens, parser->has_failed ? SIZE_MAX : parser->at + ahead);
}

static inline bool parser_eat(Parser *parser, const char *word)
{
    bool is_next = token_is(parser_peek(parser, 0), word);
    parser->at += is_next;
    return is_next;
}

static inline void parser_expect(Parser *parser, const char *word)
{
    if (!parser_eat(parser, word))
        parser->has_failed = true;
}

/* Whether the next token is a name, and not a word that goes on with the statement. */
bool parser_sees_name(const Parser *parser);
const char *parse_name(Parser *parser);
/* With their brackets. */
StringList parse_names(Parser *parser);
bool parser_sees_subquery(const Parser *parser);
/* With its brackets. */
Select *parse_subquery(Parser *parser);

Ast *parse_expression(Parser *parser);
AstList parse_expressions(Parser *parser);
/* What follows ORDER BY. */
AstOrder parse_order(Parser *parser);
/* With its brackets. */
AstWindow *parse_window(Parser *parser);
