/* Judges a series: where its figures changed, which changes stand, what explains them, and
 * whether the newest commit keeps its budgets. */
#pragma once

#include "trend/budgets.h"
#include "trend/steps.h"

typedef enum {
    CHANGE_REGRESSION, /* It stands. */
    CHANGE_ACCEPTED,
    CHANGE_RECOVERED,
    CHANGE_IMPROVEMENT,
} ChangeStatus;

/* A figure at each commit that has it: the median of that commit's runs. */
typedef struct {
    const Track *track;
    bool is_detail;
    uint32_t *points;
    double *values;
    size_t count;
} Curve;

/* How one figure moved. */
typedef struct {
    const Curve *curve;
    Step step;                /* `before` is NaN for a cause that is new, and `after` if gone. */
    uint32_t last_old, point; /* The last point at the old level, and the first at the new. */
    uint32_t from, to;        /* The points that those two levels span. */
    double weight;            /* Its size, as a share of the largest figure of its sort. */
    ChangeStatus status;
    const char *note; /* Of its acceptance, or NULL. */
} Move;

typedef VEC(Move) Moves;

/* The figures that moved the same way at the same commit. */
typedef struct {
    Moves moves; /* The first leads: a headline figure if there is one. */
    Moves causes;
} Change;

typedef struct {
    const Rule *rule;
    const Curve *curve; /* NULL if the newest commit has no such figure. */
    bool is_broken;
} BudgetResult;

typedef struct {
    const History *history;
    VEC(Curve) curves;
    size_t judged;       /* The curves with enough points. */
    VEC(Change) changes; /* Newest first. */
    VEC(BudgetResult) budgets;
} Check;

/* `rules` are the series' own. Fails, with ERROR_USAGE, if a budget has the wrong unit. */
bool check_series(Arena *arena, const History *history, const Rules *rules, double least_change,
                  Check *check, Error *err);

/* Whether a regression stands or a budget is broken. */
bool check_is_worse(const Check *check);

void check_write(Arena *arena, const Check *check, JsonWriter *json);
