/* Judges a series: where its figures changed, which changes stand, what explains them, and
 * whether the newest commit keeps its budgets. */
#pragma once

#include "trend/budget_results.h"
#include "trend/moves.h"

/* The figures that moved the same way at the same commit. */
typedef struct {
    Moves moves; /* The largest effect first. */
    Moves causes;
} Change;

typedef struct {
    const History *history;
    Curves curves;
    size_t judged;       /* The curves with enough points. */
    VEC(Change) changes; /* Newest first. */
    BudgetResults budgets;
} Check;

/* The first three fail a check. */
typedef enum {
    VERDICT_WORSE,
    VERDICT_INCOMPLETE, /* A figure that should be there is not. */
    VERDICT_CHANGED,
    VERDICT_UNCONFIRMED,
    VERDICT_TOO_LITTLE_DATA,
    VERDICT_BETTER,
    VERDICT_UNCHANGED,
} Verdict;

/* `rules` are the series' own. Fails, with ERROR_USAGE, if a budget has the wrong unit. */
bool check_series(Arena *arena, const History *history, const Rules *rules, double least_change,
                  Check *check, Error *err);

Verdict check_verdict(const Check *check);

static inline bool check_fails(const Check *check)
{
    return check_verdict(check) <= VERDICT_CHANGED;
}

void check_write(Arena *arena, const Check *check, JsonWriter *json);
