#define _REENTRANT /* macOS declares lgamma_r only with this. */
#include "analysis/math/statistics.h"

#include <math.h>

#include "base/vec.h"

#define NORMAL_FROM 1e5 /* Degrees of freedom. */

enum { MOST_TERMS = 300, MOST_STEPS = 100, FEWEST_VARIANCES = 5, ASYMPTOTIC_FROM = 10 };

double statistics_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

double statistics_spread(const double *values, size_t count)
{
    double mean = statistics_mean(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}

/* Not lgamma, which writes the global signgam and so is no use to several threads. */
static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double x, double a, double b)
{
    if (x <= 0 || x >= 1)
        return x >= 1;
    if (x > (a + 1) / (a + b + 2))
        return 1 - incomplete_beta(1 - x, b, a);

    /* Lentz's method, which keeps the ratios of successive numerators and denominators. */
    double fraction = 1, numerator_ratio = 1, denominator_ratio = 0;
    for (int i = 1; i <= MOST_TERMS; i++) {
        double m = floor(i / 2.0);
        double term = i % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                            : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        denominator_ratio = 1 / (1 + term * denominator_ratio);
        numerator_ratio = 1 + term / numerator_ratio;
        fraction *= numerator_ratio * denominator_ratio;
        if (fabs(numerator_ratio * denominator_ratio - 1) < 1e-12)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)) /
           (a * fraction);
}

double statistics_t_tail(double t, double freedom)
{
    if (freedom >= NORMAL_FROM)
        return erfc(fabs(t) / M_SQRT2);
    return incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

/* Where a falling function takes a value, between 1e-6 and 1e6. Halving finds a stretch on which
 * it is nearly straight, and secants then need only a few more steps. */
static double solve(double (*falling)(double, double), double parameter, double wanted)
{
    double low = 1e-6, high = 1e6, above = NAN, below = NAN;
    for (int i = 0; i < MOST_STEPS && high - low > 1e-11 * high; i++) {
        double next = low + (high - low) * above / (above - below);
        if (high > 1.5 * low || !(next > low && next < high))
            next = sqrt(low * high);
        double excess = falling(next, parameter) - wanted;
        if (fabs(excess) < 1e-11 * fabs(wanted))
            return next;
        /* Anderson and Björck's scaling keeps one end from staying put. */
        double *moved = excess > 0 ? &above : &below, scale = 1 - excess / *moved;
        *(excess > 0 ? &below : &above) *= high > 1.5 * low || !(scale > 0) ? 1 : scale;
        *moved = excess;
        *(excess > 0 ? &low : &high) = next;
    }
    return high;
}

double statistics_t_for_tail(double chance, double freedom)
{
    return solve(statistics_t_tail, freedom, chance);
}

static int compare_pointed_to(const void *a, const void *b)
{
    return COMPARE(**(double *const *)a, **(double *const *)b);
}

void statistics_correct(Arena *arena, double *p_values, size_t count)
{
    VEC(double *) tests = {0};
    for (size_t i = 0; i < count; i++)
        if (!isnan(p_values[i]))
            VEC_PUSH(arena, &tests, &p_values[i]);
    VEC_SORT(&tests, compare_pointed_to);
    double lowest = 1;
    for (size_t rank = tests.len; rank > 0; rank--) {
        lowest = fmin(lowest, *tests.items[rank - 1] * (double)tests.len / (double)rank);
        *tests.items[rank - 1] = lowest;
    }
    VEC_RELEASE(arena, &tests);
}

/* The mean of log(s²/σ²) for a variance with 2x degrees of freedom: digamma(x) - log(x). */
static double log_bias(double x)
{
    double shifted = x, sum = 0;
    while (shifted < ASYMPTOTIC_FROM)
        sum -= 1 / shifted++;
    double r = 1 / (shifted * shifted);
    return sum + log(shifted / x) - 0.5 / shifted - r * (1.0 / 12 - r / 120);
}

/* Its variance: trigamma(x). */
static double log_variance(double x, double unused)
{
    (void)unused;
    double sum = 0;
    for (int shifts = 0; shifts < ASYMPTOTIC_FROM; shifts++) {
        sum += 1 / (x * x);
        x += 1;
    }
    double r = 1 / (x * x);
    return sum + 1 / x + r / 2 + r / x * (1.0 / 6 - r / 30);
}

VariancePrior statistics_fit_prior(const double *variances, size_t count, double freedom_of_each)
{
    double sum = 0, squares = 0, used = 0;
    for (size_t i = 0; i < count; i++) {
        double logarithm = variances[i] > 0 ? log(variances[i]) : 0;
        sum += logarithm;
        squares += logarithm * logarithm;
        used += variances[i] > 0;
    }
    if (used < FEWEST_VARIANCES)
        return (VariancePrior){0};

    double mean = sum / used;
    double beyond_chance =
        (squares - sum * mean) / (used - 1) - log_variance(freedom_of_each / 2, 0);
    /* A short list looks alike by luck too often to be trusted for more than its length. */
    double freedom = fmin(2 * solve(log_variance, 0, beyond_chance), used);
    return (VariancePrior){exp(mean - log_bias(freedom_of_each / 2) + log_bias(freedom / 2)),
                           freedom};
}
