/* Holds the newest commit of a series to its budgets. */
#pragma once

#include "trend/curves.h"

typedef enum {
    BUDGET_KEPT,
    BUDGET_BROKEN,
    BUDGET_MISSING,      /* It checks nothing, which fails. */
    BUDGET_NOT_MEASURED, /* It is for many series, and this one lacks the figure or is retired. */
} BudgetStatus;

typedef struct {
    const Rule *rule;
    BudgetStatus status;
    const Curve *curve; /* NULL if the newest commit has no such figure. */
    const char *near;   /* For a rule that matches nothing: the likeliest name, or NULL. */
} BudgetResult;

typedef VEC(BudgetResult) BudgetResults;

/* A threshold has a result only if it is stricter than `least_change` and matches nothing.
 * Fails, with ERROR_USAGE, if a budget has the wrong unit. */
bool budget_results_find(Arena *arena, const History *history, const Curves *curves,
                         const Rules *rules, double least_change, BudgetResults *results,
                         Error *err);
