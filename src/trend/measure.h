/* Fills a run with figures: those of a recording, of the user's SQL, and typed ones. */
#pragma once

#include "analysis/reports/stated.h"
#include "sql/engine.h"
#include "trend/run.h"

typedef struct {
    const char *app;
    const BenchmarkRun *iteration; /* Measured in place of the whole recording, unless NULL. */
    const Model *profile;          /* Has the stacks, unless NULL. */
    FigureBasis basis;
    size_t keep;      /* How many of each kind of function, slice or class are kept. */
    StringList watch; /* Patterns of figures that are kept however small. */
    VEC(SqlScript) queries;
    bool without_stacks;
    bool allows_losses; /* A profile that lost many samples is otherwise refused. */
    Monitor *monitor;
} MeasureOptions;

/* The model may be freed afterwards. `identity` gets a hash of all that the recording holds,
 * whatever the options keep of it. With an `iteration`, the model may be NULL. */
bool measure_recording(Arena *arena, const Model *model, const MeasureOptions *options, Run *run,
                       uint64_t *identity, Error *err);

/* Adds NAME=NUMBER, where the number may have a unit of time or size. */
bool measure_add_value(Arena *arena, const char *assignment, Run *run, Error *err);

/* 412, 16.7ms or 64 MiB. A duration becomes nanoseconds, and a size bytes. */
bool measure_parse_quantity(Bytes text, double *value, Unit *unit, Error *err);

/* Whether there are many figures of this kind, each a part of a whole, as with functions. */
bool measure_is_detail(const char *kind);
