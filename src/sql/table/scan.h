/* Finds the rows of one plan, a batch at a time, so that a LIMIT stops the work early. */
#pragma once

#include "sql/table/condition.h"
#include "sql/table/plan.h"

typedef struct Scan {
    sqlite3_vtab_cursor base;
    /* The current row is at `at`. The batch is used up when that reaches `end`. */
    const RowId *at, *end;
    bool has_more; /* scan_refill may find another batch. */
    Relation *relation;
    Cell argument;

    Arena *arena;
    struct Scan *next_idle;
    bool is_running;
    Plan *plan;
    uint64_t load_count;
    Condition conditions[PLAN_MAX_TERMS];
    Condition *unmet[PLAN_MAX_TERMS]; /* Those that the candidates may still fail. */
    size_t unmet_count;

    /* The candidates are positions in `listed`, else in `ordering`, else in the table. */
    const RowList *listed;
    const Ordering *ordering;
    Positions candidates;
    bool backwards;
    /* To descend by the ordering's field at this level while ties keep their order, the candidates
     * are one value's rows at a time. These are the positions of the lower values. */
    Positions lower;
    size_t descending_level;
    Cell earliest_end; /* CELL_NULL, or what to skip to with the ordering's ends. */
    size_t batch_size;

    RowList picked, sorted;
    size_t sorted_count; /* How much of `sorted` is in order; the rest is sorted when reached. */
    RowId batch[BLOCK_ROWS];
} Scan;

/* Scans are recycled, since a correlated subquery opens one for every outer row. */
Scan *scan_open(Relation *relation);
void scan_close(Scan *scan);

/* Looks up one id, if the plan is no more than that. Needs no guard. */
bool scan_try_lookup(Scan *scan, const Plan *plan, sqlite3_value **values);
/* `values` are those of the plan's terms. */
bool scan_start(Scan *scan, Plan *plan, sqlite3_value *const *values, Error *err);
void scan_refill(Scan *scan);
