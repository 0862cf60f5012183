/* What the parts of trend/early_steps.h share. Each looks at the commits from `from` up to `to`,
 * and replaces `*step` only with a confirmed one. */
#pragma once

#include "analysis/math/quantile.h"
#include "trend/early_steps.h"

/* Fewer commits than this do not show how much commits differ. */
enum { LEAST_BASELINE = 3 };

/* Shares of the higher of the two levels: a quarter more, a half more, and twice as much. */
#define LARGE_STEP 0.2
#define LARGER_STEP (1.0 / 3)
#define HUGE_STEP 0.5
#define SIGNIFICANCE 4e-6
#define DRIFT_SIGNIFICANCE 1e-6
#define LARGE_STEP_SIGNIFICANCE 2e-3

typedef struct {
    Arena *arena;
    const Samples *samples;
    double least_change;
    bool logarithmic;
    bool recalls;   /* It also asks what earlier checks found. */
    double *levels; /* Scaled. */
    Numbers buffer;
} StepSearch;

double step_search_median(StepSearch *search, const double *values, size_t from, size_t to);
/* The difference, as a share of the higher. */
double step_search_share(double before, double after);
/* Where the means on the two sides are the most standard errors apart. */
size_t step_search_best_split(const StepSearch *search, size_t from, size_t to);

/* moving_steps.c: these two look up to the newest commit. */
void step_search_uneven(StepSearch *search, size_t from, Step *step);
void step_search_drift(StepSearch *search, size_t from, Step *step);
/* recalled_steps.c */
void step_search_earlier_checks(StepSearch *search, size_t from, size_t to, Step *step);
/* early_steps.c */
Steps step_search_all(Arena *arena, const Samples *samples, double least_change, bool recalls);
