#include "analysis/compare/effects.h"

#include <math.h>

#include "analysis/math/statistics.h"
#include "base/intmap.h"

#define MISS_CHANCE 0.05
#define LEAST_VARIANCE 1e-6 /* Runs that agree exactly are still taken to differ by 0.1%. */
#define OFFSET_SHARE 0.01

typedef struct {
    Effect *effect;
    double freedom;
    double variance; /* Of the logarithms, between runs. */
    double sampling; /* The part of that which sampling alone would cause. */
} Trial;

typedef VEC(Trial) Trials;

/* Returns the mean of the logarithms, and adds their spread. */
static double take_logarithms(Numbers *values, double offset, double *spread)
{
    for (size_t i = 0; i < values->len; i++)
        values->items[i] = log(values->items[i] + offset);
    *spread += statistics_spread(values->items, values->len);
    return statistics_mean(values->items, values->len);
}

static Trial prepare(Effect *effect)
{
    double before = statistics_mean(effect->before.items, effect->before.len);
    double after = statistics_mean(effect->after.items, effect->after.len);
    double weight = effect->sample_weight;
    effect->offset = fmax(weight > 0 ? weight / 2 : fmax(before, after) * OFFSET_SHARE, 1e-9);

    double spread = 0;
    effect->log_ratio = take_logarithms(&effect->after, effect->offset, &spread);
    effect->log_ratio -= take_logarithms(&effect->before, effect->offset, &spread);
    double freedom = (double)(effect->before.len + effect->after.len - 2);
    /* A count of n samples has a relative variance of 1/n. */
    double sampling = weight > 0 ? (weight / (before + weight) + weight / (after + weight)) / 2 : 0;
    return (Trial){effect, freedom, freedom > 0 ? spread / freedom : 0, sampling};
}

typedef struct {
    double freedom, t;
} Critical;

static void conclude(const Trial *trial, double variance, double freedom, Critical *critical)
{
    Effect *effect = trial->effect;
    if (critical->freedom != freedom)
        *critical = (Critical){freedom, statistics_t_for_tail(MISS_CHANCE, freedom)};
    double runs = 1 / (double)effect->before.len + 1 / (double)effect->after.len;
    double error = sqrt(fmax(variance, LEAST_VARIANCE) * runs);
    effect->p_value = statistics_t_tail(effect->log_ratio / error, freedom);
    effect->margin = critical->t * error;
    effect->measured_margin =
        trial->freedom > 0 ? effect->margin : critical->t * sqrt(trial->sampling * runs);
}

/* The trials all have the same degrees of freedom. Each one's variance is expected to be its
 * sampling noise plus the group's usual noise, and the prior is fitted to how far they stray. */
static void estimate_group(Arena *arena, Trials trials)
{
    double freedom = trials.items[0].freedom;
    Numbers excesses = {0}, ratios = {0};
    for (size_t i = 0; i < trials.len; i++)
        VEC_PUSH(arena, &excesses, trials.items[i].variance - trials.items[i].sampling);
    double usual = fmax(quantile_median(&excesses), LEAST_VARIANCE);
    for (size_t i = 0; i < trials.len; i++)
        VEC_PUSH(arena, &ratios, trials.items[i].variance / (usual + trials.items[i].sampling));
    VariancePrior prior = statistics_fit_prior(ratios.items, ratios.len, freedom);

    Critical critical = {0};
    for (size_t i = 0; i < trials.len; i++) {
        const Trial *trial = &trials.items[i];
        double expected = prior.variance * (usual + trial->sampling);
        double variance =
            (prior.freedom * expected + freedom * trial->variance) / (prior.freedom + freedom);
        conclude(trial, fmax(variance, prior.freedom > 0 ? 0 : trial->sampling),
                 prior.freedom + freedom, &critical);
    }
}

static void estimate_alone(const Trial *trial, Critical *critical)
{
    Effect *effect = trial->effect;
    conclude(trial, fmax(trial->variance, trial->sampling), trial->freedom, critical);
    double runs = 1 / (double)effect->before.len + 1 / (double)effect->after.len;
    effect->greatest_log_ratio =
        sqrt(trial->variance * trial->freedom * runs + effect->log_ratio * effect->log_ratio);
}

void effects_estimate(Arena *arena, Effect *effects, size_t count, double assumed_noise)
{
    VEC(Trials) groups = {0};
    IntMap positions = {0};
    Critical critical = {0};
    for (size_t i = 0; i < count; i++) {
        Trial trial = prepare(&effects[i]);
        effects[i].greatest_log_ratio = INFINITY;
        /* With one degree of freedom and nothing to borrow, a doubling could pass for noise. */
        if (trial.freedom == 0 || (trial.freedom == 1 && effects[i].stands_alone)) {
            double assumed = assumed_noise * assumed_noise + trial.sampling +
                             effects[i].own_variance / (trial.freedom + 2);
            conclude(&trial, fmax(assumed, trial.variance), INFINITY, &critical);
            continue;
        }
        if (effects[i].stands_alone) {
            estimate_alone(&trial, &critical);
            continue;
        }
        uint64_t key = (uint64_t)trial.freedom;
        size_t at = intmap_get(&positions, key, groups.len);
        if (at >= groups.len) {
            intmap_put(arena, &positions, key, at);
            VEC_PUSH(arena, &groups, (Trials){0});
        }
        VEC_PUSH(arena, &groups.items[at], trial);
    }
    for (size_t i = 0; i < groups.len; i++)
        estimate_group(arena, groups.items[i]);
}
