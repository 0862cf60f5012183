/* Finds where each figure of a series moved, and says whether the move stands. */
#pragma once

#include "trend/curves.h"

/* A detail's change matters if it is this share of the largest figure of its sort. */
#define MOVES_LEAST_WEIGHT 0.01

/* The first three fail a check. */
typedef enum {
    CHANGE_REGRESSION,
    CHANGE_MISSING,    /* A figure that every commit had is no longer measured. */
    CHANGE_UNDIRECTED, /* Nothing says which way the figure is better. */
    CHANGE_UNCONFIRMED,
    CHANGE_ACCEPTED,
    CHANGE_RECOVERED,
    CHANGE_IMPROVEMENT,
} ChangeStatus;

static inline bool moves_status_fails(ChangeStatus status)
{
    return status <= CHANGE_UNDIRECTED;
}

typedef struct {
    const Curve *curve;
    Step step;                /* `before` is NaN for a figure that is new, and `after` if gone. */
    double bound;             /* The most that the side that is NaN can have been. */
    uint32_t last_old, point; /* The last point at the old level, and the first at the new. */
    uint32_t from, to;        /* The points that those two levels span. */
    double weight;            /* Its size, as a share of the largest figure of its sort. */
    double effect;      /* Its size, as a share of the highest level that moved in its unit. */
    bool is_repetition; /* It only adds up other figures that moved. */
    bool is_better;
    ChangeStatus status;
    const char *note; /* Of its acceptance, or NULL. */
} Move;

typedef VEC(Move) Moves;

/* `*judged` is how many figures have enough commits for a verdict. */
Moves moves_find(Arena *arena, const History *history, const Curves *curves, const Rules *rules,
                 double least_change, size_t *judged);

/* How far it rose at least, or if negative, fell. Zero if that is not known. */
double moves_rise(const Move *move);
/* Whether the figure's name may cover more after this point than before, so that the two sides
 * cannot be compared. */
bool moves_spans_renaming(const History *history, const Curve *curve, size_t from, size_t to);
