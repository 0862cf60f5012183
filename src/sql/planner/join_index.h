/* The rows of a joined input that pass its own filters, grouped by their keys. Within a group they
 * are in the order of the step's `sorted_by`, and then in their own or its reverse. */
#pragma once

#include "sql/planner/pipeline.h"

enum { JOIN_END_LEVELS = 8, JOIN_END_FANOUT_BITS = 4 };

typedef struct JoinIndex {
    KeyTable keys;
    size_t count;
    RowId *rows;
    RowId *starts; /* For each key and one more. NULL if each key has one row. */
    Cell *sorted;  /* Each row's `sorted_by`, as a key that compares as an integer. */
    /* Level n holds the latest `end` in each run of 16^n rows. */
    Cell *ends[JOIN_END_LEVELS];
} JoinIndex;

/* NULL if the run has stopped. */
JoinIndex *join_index_build(Run *run, Arena *arena, const JoinStep *step);

/* Where in the index one probing row's matches are. */
typedef struct {
    uint32_t first, end;
} Matches;

/* `least_ends` is filled only if the step has an `end`. */
void join_index_find(Worker *worker, const JoinStep *step, const Batch *batch, Matches *matches,
                     Cell *least_ends);
/* Moves `matches->first` to a row whose end is at least `least`, if there is one. */
void join_index_skip_ended(const JoinIndex *index, Matches *matches, Cell least);
