/* The rate and the shape of one series of sizes. */
#pragma once

#include "base/bytes.h"

typedef enum {
    GROWTH_UNKNOWN, /* One measurement. */
    GROWTH_FLAT,
    GROWTH_CHURN, /* Flat, while much is allocated and freed. */
    GROWTH_SHRINKING,
    /* These grow. */
    GROWTH_GREW,    /* Two measurements, which show no shape. */
    GROWTH_STEP,    /* Most of the rise came at once. */
    GROWTH_PLATEAU, /* It rose, and has stopped. */
    GROWTH_UNEVEN,
    GROWTH_STEADY, /* As a leak does. */
} GrowthKind;

/* The spelling in tables and JSON: "steady", "step" and so on. */
const char *growth_kind_name(GrowthKind kind);

static inline bool growth_kind_grows(GrowthKind kind)
{
    return kind >= GROWTH_GREW;
}

typedef struct {
    const int64_t *times; /* Ascending. */
    const int64_t *bytes;
    size_t count;    /* At least one. */
    double noise;    /* A smaller change than this means nothing. */
    double turnover; /* Bytes allocated from the first time to the last, if known. */
} GrowthSeries;

typedef struct {
    GrowthKind kind;
    int64_t start_ts, end_ts;
    int64_t first_bytes, last_bytes, peak_bytes;
    double bytes_per_minute; /* The slope of the least-squares line. */
    double rate_margin;      /* Half its 95% interval; NAN with under three measurements. */
    int64_t step_ts;         /* Of a step: the first measurement after it. */
    bool mostly_rises;       /* From one measurement to the next, whatever a few falls undo. */
} GrowthFit;

GrowthFit growth_fit(const GrowthSeries *series);

/* Fills a weight for each time, such that the rate of any series over these times is the sum of
 * its changes, each multiplied by the weight of the time at which it showed. That ranks any number
 * of series without building them. */
void growth_rate_weights(const int64_t *times, size_t count, double *weights);
