/* A history's figures commit by commit, as a check looks at them. */
#pragma once

#include "analysis/math/quantile.h"
#include "base/intmap.h"
#include "trend/budgets.h"
#include "trend/early_steps.h"

/* A figure at each commit that has it. */
typedef struct {
    const Track *track;
    bool is_detail;
    Direction direction;
    uint32_t *points;
    Samples samples;
    double recent_level;
} Curve;

typedef struct {
    VEC(Curve) all; /* One for each track, also for those that are excluded. */
    IntMap largest; /* By sort of figure: the detail with the highest recent level. */
} Curves;

Curves curves_make(Arena *arena, const History *history, const Rules *rules);

/* `difference` as a share of the largest detail that can be compared with this curve. */
double curves_weigh(const Curves *curves, const Curve *curve, double difference);
/* The median of `count` levels. */
double curves_median(Arena *arena, const Curve *curve, size_t from, size_t count);
/* The position of the first level at that point or later. */
size_t curves_first_from(const Curve *curve, uint32_t point);

static inline uint32_t curves_last_point(const Curve *curve)
{
    return curve->points[curve->samples.count - 1];
}

static inline bool curves_is_headline(const Curve *curve)
{
    return !curve->is_detail || curve->track->figure.watched;
}

/* Whether a detail counts only what belongs to it alone, so that it can take the blame. */
bool curves_is_own_share(const Curve *curve);
