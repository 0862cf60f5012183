#include "sql/lang/select_parts.h"

#define JOIN_WORDS "JOIN LEFT INNER CROSS ON USING"

size_t select_parts_find(Tokens tokens, TokenRange range, const char *words)
{
    for (size_t at = range.first; at < range.end; at++) {
        if (token_is_any(&tokens.items[at], words))
            return at;
        if (token_is(&tokens.items[at], "("))
            at = tokens_closing(tokens, at);
    }
    return range.end;
}

static bool read_tables(Arena *arena, Tokens tokens, SelectParts *parts)
{
    TokenRange rest = parts->from;
    if (select_parts_find(tokens, rest, "NATURAL RIGHT FULL INDEXED") < rest.end)
        return false;
    for (; rest.first < rest.end; rest.first = select_parts_find(tokens, rest, "JOIN ,") + 1) {
        size_t at = rest.first;
        const Token *next = tokens_nth(tokens_slice(tokens, 0, rest.end), at + 1);
        if (token_is(&tokens.items[at], "(") && !token_is_any(next, "SELECT WITH VALUES"))
            return false;
        if (tokens.items[at].kind != TOKEN_WORD || token_is_any(next, "( ."))
            continue;
        FromTable table = {.name = at,
                           .alias = at,
                           .is_left_joined =
                               token_is(tokens_nth(tokens, at - 1), "JOIN") &&
                               token_is_any(tokens_nth(tokens, at - 2), "LEFT OUTER")};
        if (next->kind != TOKEN_END && next->kind != TOKEN_SYMBOL &&
            !token_is_any(next, JOIN_WORDS))
            table.alias = at + 1 + token_is(next, "AS");
        VEC_PUSH(arena, &parts->tables, table);
    }
    return true;
}

static void read_conditions(Arena *arena, Tokens tokens, SelectParts *parts)
{
    TokenRange rest = parts->where;
    if (select_parts_find(tokens, rest, "OR CASE") < rest.end) {
        VEC_PUSH(arena, &parts->conditions, rest);
        return;
    }
    size_t open_betweens = 0;
    for (size_t first = rest.first; rest.first < rest.end; rest.first++) {
        rest.first = select_parts_find(tokens, rest, "AND BETWEEN");
        if (rest.first < rest.end && token_is(&tokens.items[rest.first], "BETWEEN")) {
            open_betweens++;
        } else if (open_betweens > 0) {
            open_betweens--;
        } else {
            VEC_PUSH(arena, &parts->conditions, (TokenRange){first, rest.first});
            first = rest.first + 1;
        }
    }
}

bool select_parts_read(Arena *arena, Tokens tokens, SelectParts *parts)
{
    *parts = (SelectParts){0};
    TokenRange all = {0, tokens.len};
    if (!token_is_any(tokens.items, "SELECT WITH") ||
        select_parts_find(tokens, all, "UNION INTERSECT EXCEPT WINDOW INSERT UPDATE DELETE INTO") <
            all.end)
        return false;
    size_t select = select_parts_find(tokens, all, "SELECT");
    size_t from = select_parts_find(tokens, (TokenRange){select, all.end}, "FROM");
    if (from == all.end || token_is(&tokens.items[from - 1], "DISTINCT"))
        return false;
    size_t tail =
        select_parts_find(tokens, (TokenRange){from, all.end}, "GROUP HAVING ORDER LIMIT");
    size_t where = select_parts_find(tokens, (TokenRange){from, tail}, "WHERE");
    parts->results =
        (TokenRange){select + 1 + token_is_any(&tokens.items[select + 1], "DISTINCT ALL"), from};
    parts->from = (TokenRange){from + 1, where};
    parts->where = (TokenRange){MIN_OF(where + 1, tail), tail};
    parts->tail = (TokenRange){tail, all.end};
    parts->order = (TokenRange){select_parts_find(tokens, parts->tail, "ORDER"),
                                select_parts_find(tokens, parts->tail, "LIMIT")};
    parts->order.first = MIN_OF(parts->order.first + 2, parts->order.end);
    parts->has_group_by = token_is(tokens_nth(tokens, tail), "GROUP");
    read_conditions(arena, tokens, parts);
    return read_tables(arena, tokens, parts);
}

OrderHints select_parts_hints(Tokens tokens)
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
