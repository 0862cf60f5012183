/* The distributions and corrections that comparisons and trends rest on. */
#pragma once

#include "base/arena.h"

double statistics_mean(const double *values, size_t count);
/* The sum of squared distances from the mean. */
double statistics_spread(const double *values, size_t count);

/* The chance of a Student's t at least this far from zero, on either side. `freedom` need not be
 * whole, and may be infinite. */
double statistics_t_tail(double t, double freedom);
/* The t that has this chance. */
double statistics_t_for_tail(double chance, double freedom);

/* Benjamini and Hochberg: replaces each p-value by the lowest false discovery rate at which it
 * would be reported. NaNs are not tests, and stay. */
void statistics_correct(Arena *arena, double *p_values, size_t count);

/* Variances that were each estimated from few runs, taken as draws from one distribution
 * (Smyth's empirical Bayes). It is worth `freedom` further degrees of freedom at `variance`:
 * many if the variances are as alike as chance allows, and none if they are too few to tell. */
typedef struct {
    double variance, freedom;
} VariancePrior;

VariancePrior statistics_fit_prior(const double *variances, size_t count, double freedom_of_each);
