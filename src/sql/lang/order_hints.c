#include "sql/lang/order_hints.h"

OrderHints order_hints_of(Tokens tokens)
{
    size_t orders = 0;
    size_t limited_orders = 0;
    const Token *open_order =
        NULL; /* The leading column of an ORDER BY that may yet get a LIMIT. */
    size_t depth = 0;
    size_t expression_depth = SIZE_MAX; /* Of the outermost open subquery in an expression. */
    OrderHints hints = {.is_uncorrelated = true};
    for (size_t at = 0; at < tokens.len; at++) {
        const Token *token = &tokens.items[at];
        if (token_is(token, "(")) {
            depth++;
            if (!token_is_any(tokens_nth(tokens, at - 1), "AS FROM JOIN MATERIALIZED"))
                expression_depth = MIN_OF(expression_depth, depth);
        } else if (token_is(token, ")")) {
            expression_depth = depth-- == expression_depth ? SIZE_MAX : expression_depth;
        } else if (token_is(token, "BY")) {
            hints.is_uncorrelated &= expression_depth == SIZE_MAX;
            size_t column = at + (token_is(tokens_nth(tokens, at + 2), ".") ? 3 : 1);
            open_order =
                token_is(tokens_nth(tokens, at - 1), "ORDER") ? tokens_nth(tokens, column) : NULL;
            orders += !token_is(tokens_nth(tokens, at - 1), "GROUP");
        } else if (token_is_any(token, "LIMIT SELECT")) {
            if (open_order && token_is(token, "LIMIT") && limited_orders++ == 0)
                hints.limited_by = open_order;
            open_order = NULL;
        }
        hints.is_uncorrelated &= token->kind != TOKEN_VARIABLE;
    }
    hints.is_limited = orders > 0 && orders == limited_orders;
    return hints;
}
