#include "sql/lang/overlap.h"

#include "base/hash.h"
#include "sql/table/relation.h"

enum { MAX_REWRITES = 32, MAX_BRACKETS = 63 };

/* The only neighbours that cannot take a part of the sum for themselves. */
#define COMPARISONS "< <= > >= BETWEEN"
#define BEFORE_OPERAND "WHERE ON AND OR ("
#define AFTER_OPERAND "AND OR ) WHERE JOIN LEFT INNER CROSS GROUP ORDER LIMIT UNION"

/* Counts the uses of a word, other than before a dot, that are in scope at a position. */
static size_t count_visible(Tokens tokens, size_t position, const char *word)
{
    size_t count = 0;
    for (int step = -1; step <= 1; step += 2) {
        size_t depth = 0;
        for (size_t at = position + (size_t)step; at < tokens.len; at += (size_t)step) {
            const Token *token = &tokens.items[at];
            if (token_is(token, step > 0 ? "(" : ")"))
                depth++;
            else if (token_is(token, step > 0 ? ")" : "("))
                depth -= depth > 0;
            else if (depth == 0 && token_is(token, word))
                count += !token_is(tokens_nth(tokens, at + 1), ".");
        }
    }
    return count;
}

/* How many tokens the sum at `at` has, or zero. */
static size_t sum_length(Tokens tokens, size_t at)
{
    const Token *first = tokens_nth(tokens, at);
    size_t prefix = token_is(tokens_nth(tokens, at + 1), ".") ? 2 : 0;
    size_t plus = at + prefix + 1;
    if (first->kind != TOKEN_WORD || !token_is(tokens_nth(tokens, plus - 1), "ts") ||
        !token_is(tokens_nth(tokens, plus), "+") ||
        !token_is(tokens_nth(tokens, plus + prefix + 1), "dur"))
        return 0;
    if (prefix && (!bytes_equal(first->text, tokens_nth(tokens, plus + 1)->text) ||
                   !token_is(tokens_nth(tokens, plus + 2), ".")))
        return 0;

    size_t length = 2 * prefix + 3;
    const Token *before = tokens_nth(tokens, at - 1);
    const Token *after = tokens_nth(tokens, at + length);
    bool opens = token_is_any(before, BEFORE_OPERAND);
    bool closes = after->kind == TOKEN_END || token_is_any(after, AFTER_OPERAND);
    bool is_compared = token_is_any(after, COMPARISONS)
                           ? opens
                           : closes && (opens || token_is_any(before, COMPARISONS));
    return is_compared ? length : 0;
}

/* Leaves alone a sum that would likely borrow the column from an outer query, so that the others
 * can still be rewritten. */
static bool is_safe(Arena *arena, Tokens tokens, size_t at, size_t length, StringList refused)
{
    const char *alias = length > 3 ? token_name(arena, &tokens.items[at]) : "";
    return !names_hold(refused, alias) && count_visible(tokens, at, *alias ? alias : "SELECT") == 1;
}

Tokens overlap_rewrite(Arena *arena, Tokens tokens, StringList refused)
{
    TokenList result = {0};
    uint64_t in_condition = 0; /* A bit for each open bracket; the lowest is the innermost. */
    size_t depth = 0;
    size_t tries = 0;
    for (size_t at = 0; at < tokens.len; at++) {
        const Token *token = &tokens.items[at];
        if (token_is(token, "(")) {
            in_condition = in_condition << 1 | (in_condition & 1);
            if (++depth > MAX_BRACKETS)
                return tokens;
        } else if (token_is(token, ")") && depth > 0) {
            in_condition >>= 1;
            depth--;
        } else if (token_is_any(token, "WHERE ON")) {
            in_condition |= 1;
        } else if (token_is_any(token, "SELECT GROUP ORDER HAVING WINDOW LIMIT FILTER")) {
            in_condition &= ~UINT64_C(1);
        }

        size_t length = in_condition & 1 ? sum_length(tokens, at) : 0;
        if (length == 0 || tries++ >= MAX_REWRITES ||
            !is_safe(arena, tokens, at, length, refused)) {
            VEC_PUSH(arena, &result, *token);
            continue;
        }
        for (size_t kept = 0; kept < length / 2; kept++)
            VEC_PUSH(arena, &result, tokens.items[at + kept]);
        VEC_LAST(&result).text = BYTES(SPAN_END_FIELD);
        at += length - 1;
    }
    return (Tokens){result.items, result.len};
}

uint64_t overlap_weigh_read(const char *table, const char *column)
{
    Bytes name = bytes_of(column);
    bool is_sum = bytes_is(name, SPAN_END_FIELD);
    bool has_ts = is_sum || bytes_is_ignoring_case(name, "ts");
    bool has_dur = is_sum || bytes_is_ignoring_case(name, "dur");
    if (!has_ts && !has_dur)
        return 0;
    uint64_t hash = hash_bytes(bytes_of(table));
    return (has_ts ? hash : 0) + (has_dur ? hash_u64(hash) : 0);
}
