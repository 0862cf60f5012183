/* Adds rows to stated_figure during an import, each distinct one once. */
#pragma once

#include "base/units.h"
#include "model/schema_report.h"

/* All zeros but for the first two is an empty one. */
typedef struct {
    Arena *arena;
    Model *model;
    IntMap rows;
} StatedFigures;

typedef struct {
    Topic topic;
    StrId benchmark;
    Upid upid;
    Bytes name;
    int64_t iteration;
    Unit unit;
} StatedKey;

/* Replaces an earlier value. */
void stated_figures_set(StatedFigures *figures, StatedKey key, double value);
/* Adds one mapping of smaps to its path, its kind of memory and the total. `measure` is "PSS" or
 * the like. */
void stated_figures_add_mapping(StatedFigures *figures, Upid upid, Bytes path, const char *measure,
                                double kib);
