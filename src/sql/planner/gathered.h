/* The aggregates that must keep their values: those with DISTINCT, percentiles and group_concat. */
#pragma once

#include "sql/planner/expr.h"

typedef struct {
    uint32_t *groups;
    Cell *values;
    size_t count;
} GatheredRun;

typedef struct {
    Arena *arena;
    const Expr *function;
    KeyTable distinct;     /* Pairs of a group and a value. */
    VEC(GatheredRun) runs; /* The same, where duplicates count. */
} Gathered;

bool gathered_is_needed(const Expr *function);
Gathered gathered_new(Arena *arena, const Expr *function);

void gathered_add(Gathered *gathered, const uint32_t *groups, const Cell *values, size_t count);
/* `groups` gives the number here of each group of `later`, whose memory is borrowed. */
void gathered_merge(Gathered *gathered, const Gathered *later, const uint32_t *groups);
void gathered_results(Run *run, Gathered *gathered, size_t group_count, Cell *results);

/* Stops the run if these distinct cells of TYPE_ANY may hold one number twice, as 1 and 1.0. */
void gathered_check_distinct(Run *run, const KeyTable *table, size_t column);
