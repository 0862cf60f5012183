#include "analysis/heap/growth_fit.h"

#include <math.h>

#include "analysis/math/statistics.h"

#define NS_PER_MINUTE 60e9
/* A series that rises at least this share of all that it moves has a shape of its own. */
#define ONE_WAY_SHARE 0.5
#define STEP_SHARE 0.75    /* Of the rise, within a tenth of the measurements. */
#define PLATEAU_SHARE 0.08 /* Of the rise, in the last third of the time. */
#define STEADY_FIT 0.85    /* Of the variance, explained by a straight line. */
#define CHURN_FACTOR 10
#define MISS_CHANCE 0.05

const char *growth_kind_name(GrowthKind kind)
{
    static const char *const names[] = {"unknown", "flat",    "churn",  "shrinking", "grew",
                                        "step",    "plateau", "uneven", "steady"};
    return names[kind];
}

static double minutes(const int64_t *times, size_t index)
{
    return (double)wrapping_sub(times[index], times[0]) / NS_PER_MINUTE;
}

typedef struct {
    double mean, squares;
} Spread;

static Spread spread_of_times(const int64_t *times, size_t count)
{
    Spread spread = {0};
    for (size_t i = 0; i < count; i++)
        spread.mean += minutes(times, i) / (double)count;
    for (size_t i = 0; i < count; i++)
        spread.squares += pow(minutes(times, i) - spread.mean, 2);
    return spread;
}

void growth_rate_weights(const int64_t *times, size_t count, double *weights)
{
    Spread spread = spread_of_times(times, count);
    double later = 0;
    for (size_t i = count; i-- > 1;) {
        later += minutes(times, i) - spread.mean;
        weights[i] = spread.squares > 0 ? later / spread.squares : 0;
    }
    weights[0] = 0;
}

/* Returns the share of the variance that the line explains. */
static double fit_line(const GrowthSeries *series, GrowthFit *fit)
{
    Spread time = spread_of_times(series->times, series->count);
    double mean = 0, products = 0, squares = 0;
    for (size_t i = 0; i < series->count; i++)
        mean += (double)series->bytes[i] / (double)series->count;
    for (size_t i = 0; i < series->count; i++) {
        double distance = (double)series->bytes[i] - mean;
        products += (minutes(series->times, i) - time.mean) * distance;
        squares += distance * distance;
    }
    if (time.squares <= 0)
        return 0;
    fit->bytes_per_minute = products / time.squares;
    double unexplained = fmax(squares - products * fit->bytes_per_minute, 0);
    if (series->count > 2)
        fit->rate_margin = statistics_t_for_tail(MISS_CHANCE, (double)(series->count - 2)) *
                           sqrt(unexplained / (double)(series->count - 2) / time.squares);
    return squares > 0 ? 1 - unexplained / squares : 0;
}

static double rise(const GrowthSeries *series, size_t from, size_t to)
{
    return (double)series->bytes[to] - (double)series->bytes[from];
}

/* A long wait between two measurements is no step, however much it holds. */
static bool find_step(const GrowthSeries *series, GrowthFit *fit)
{
    size_t last = series->count - 1, width = MAX_OF(last / 10, 1U);
    for (size_t end = width; end <= last; end++) {
        double length = minutes(series->times, end) - minutes(series->times, end - width);
        if (rise(series, end - width, end) >= STEP_SHARE * rise(series, 0, last) &&
            length < STEP_SHARE * STEP_SHARE * minutes(series->times, last)) {
            fit->step_ts = series->times[end];
            return true;
        }
    }
    return false;
}

static bool has_levelled_off(const GrowthSeries *series)
{
    size_t last = series->count - 1, from = last;
    while (minutes(series->times, from) > minutes(series->times, last) * 2 / 3)
        from--;
    return rise(series, from, last) <= PLATEAU_SHARE * rise(series, 0, last);
}

static GrowthKind classify(const GrowthSeries *series, GrowthFit *fit, double explained)
{
    double change = rise(series, 0, series->count - 1), moved = 0;
    for (size_t i = 1; i < series->count; i++)
        moved += fabs(rise(series, i - 1, i));
    bool is_one_way = fabs(change) >= ONE_WAY_SHARE * moved;
    bool has_slope = fabs(fit->bytes_per_minute) > fit->rate_margin &&
                     (fit->bytes_per_minute > 0) == (change > 0);
    if (fabs(change) <= series->noise || !(is_one_way || has_slope)) {
        double needed = fmax(CHURN_FACTOR * series->noise, (double)fit->peak_bytes);
        return series->turnover > needed ? GROWTH_CHURN : GROWTH_FLAT;
    }
    if (change < 0)
        return GROWTH_SHRINKING;
    if (series->count == 2)
        return GROWTH_GREW;
    if (is_one_way && find_step(series, fit))
        return GROWTH_STEP;
    if (is_one_way && has_levelled_off(series))
        return GROWTH_PLATEAU;
    return explained >= STEADY_FIT ? GROWTH_STEADY : GROWTH_UNEVEN;
}

GrowthFit growth_fit(const GrowthSeries *series)
{
    size_t last = series->count - 1;
    GrowthFit fit = {GROWTH_UNKNOWN,      series->times[0], series->times[last], series->bytes[0],
                     series->bytes[last], series->bytes[0], .rate_margin = NAN};
    size_t rises = 0;
    for (size_t i = 1; i <= last; i++) {
        fit.peak_bytes = MAX_OF(fit.peak_bytes, series->bytes[i]);
        rises += series->bytes[i] > series->bytes[i - 1];
    }
    fit.mostly_rises = 4 * rises > 3 * last;
    if (minutes(series->times, last) > 0)
        fit.kind = classify(series, &fit, fit_line(series, &fit));
    return fit;
}
