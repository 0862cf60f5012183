/* What a table cannot learn from SQLite, about all of a statement's ORDER BY and GROUP BY. */
#pragma once

#include "sql/lang/tokens.h"

typedef struct {
    bool is_limited;         /* Each ORDER BY has a LIMIT. */
    const Token *limited_by; /* The leading column of the first that has one, or NULL. */
    bool is_uncorrelated;    /* None is in a subquery that may run once for each row. */
} OrderHints;

OrderHints order_hints_of(Tokens tokens);
