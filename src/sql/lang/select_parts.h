/* Takes apart a SELECT that SQLite has accepted, as far as is needed to speed it up. */
#pragma once

#include "sql/lang/tokens.h"

typedef struct {
    size_t first, end;
} TokenRange;

typedef struct {
    size_t name;  /* The position of a table's name. Subqueries and functions are not listed. */
    size_t alias; /* That of its alias, or of its name again. */
    bool is_left_joined;
} FromTable;

typedef struct {
    /* Each without its keywords, and empty if absent. `tail` is all that follows WHERE. */
    TokenRange results, from, where, tail, order;
    bool has_group_by;
    VEC(FromTable) tables;
    VEC(TokenRange) conditions; /* WHERE, split at each AND if it is no more than that. */
} SelectParts;

/* False for anything but one SELECT with a FROM, perhaps after WITH, and for one with windows,
 * bracketed joins, or NATURAL, RIGHT or FULL ones. */
bool select_parts_read(Arena *arena, Tokens tokens, SelectParts *parts);
/* The first of `words` in the range that is outside brackets, or the range's end. */
size_t select_parts_find(Tokens tokens, TokenRange range, const char *words);

/* What the planner cannot learn from SQLite, about all of a statement's ORDER BY and GROUP BY. */
typedef struct {
    bool is_limited;         /* Each ORDER BY has a LIMIT. */
    const Token *limited_by; /* The leading column of the first that has one, or NULL. */
    bool is_uncorrelated;    /* None is in a subquery that may run once for each row. */
} OrderHints;

OrderHints select_parts_hints(Tokens tokens);
