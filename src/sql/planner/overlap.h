/* The intersection of sets of intervals: see functions/intervals.h. */
#pragma once

#include "sql/functions/intervals.h"
#include "sql/planner/node.h"

/* The columns of each arm of a NODE_OVERLAP, and then of the node. Partitions end both. */
enum { SET_ID, SET_TS, SET_DUR, SET_FIRST_PARTITION };
enum {
    OVERLAP_TS,
    OVERLAP_DUR,
    OVERLAP_FIRST_ID,
    OVERLAP_FIRST_PARTITION = OVERLAP_FIRST_ID + INTERVALS_MAX_SETS,
    OVERLAP_COLUMN_COUNT = OVERLAP_FIRST_PARTITION + INTERVALS_MAX_PARTITIONS,
};

/* As SQLite reads an integer. */
static inline int64_t overlap_integer(Cell cell)
{
    return cell == CELL_NULL ? 0 : cell;
}

/* Computes the `missing` columns of a NODE_OVERLAP. */
void overlap_run(Run *run, Arena *scratch, Node *node, const bool *missing);
