#include "sql/lang/left_join_trap.h"

#define AFTER_JOINED_TABLE "JOIN WHERE GROUP HAVING WINDOW ORDER LIMIT UNION EXCEPT INTERSECT , )"

/* Whether the operator at `at` follows `alias.column`. The test then needs that table's row. */
static bool tests_own_column(Tokens tokens, size_t at, const Token *alias)
{
    at -= token_is(&tokens.items[at], "NOT") && token_is(tokens_nth(tokens, at - 1), "IS");
    return token_is(tokens_nth(tokens, at - 2), ".") &&
           bytes_equal(tokens_nth(tokens, at - 3)->text, alias->text);
}

/* `on` is the position of that word. */
static bool is_in_condition(Tokens tokens, size_t on)
{
    for (size_t at = on, depth = 0; at < tokens.len; at++) {
        const Token *token = &tokens.items[at];
        if (depth == 0 && token_is_any(token, AFTER_JOINED_TABLE))
            break;
        depth += (size_t)token_is(token, "(") - (size_t)token_is(token, ")");
        if (token_is_any(token, "!= <> NOT NOTNULL LIKE GLOB") &&
            !tests_own_column(tokens, at, tokens_nth(tokens, on - 1)))
            return true;
    }
    return false;
}

bool left_join_trap_is_in(Tokens tokens)
{
    for (size_t join = 1; join < tokens.len; join++) {
        if (!token_is(&tokens.items[join], "JOIN") ||
            !token_is_any(&tokens.items[join - 1], "LEFT FULL OUTER"))
            continue;
        size_t at = join + 1;
        while (at < tokens.len && !token_is_any(&tokens.items[at], "ON " AFTER_JOINED_TABLE))
            at = (token_is(&tokens.items[at], "(") ? tokens_closing(tokens, at) : at) + 1;
        if (token_is(tokens_nth(tokens, at), "ON") && is_in_condition(tokens, at))
            return true;
    }
    return false;
}
