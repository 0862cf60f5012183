/* The running state of count, sum, total, avg, min and max, for groups and for windows alike.
 *
 * SQLite adds one row after another, which shows in a sum of reals, and in when a sum of integers
 * overflows. Integers are added in any order here, along with their magnitudes: while those have a
 * small enough sum, no order could have given another result. */
#pragma once

#include "sql/planner/expr.h"

typedef struct {
    int64_t count;
    union {
        struct {
            Cell value; /* The sum of integers, or the least or greatest so far. */
            uint64_t magnitude;
        };
        struct {
            double sum, error;
        };
    };
    bool has_real;
} Tally;

typedef struct {
    Run *run;
    Function function;
    CellType type; /* Of what is added. */
    bool as_reals; /* Then rows must be added in SQLite's order, and tallies cannot be merged. */
} TallyKind;

TallyKind tally_kind(Run *run, const Expr *function);

/* Adds values[i] to tallies[groups[i]], or without `groups` to the first. */
void tally_add(TallyKind kind, Tally *tallies, const uint32_t *groups, const Cell *values,
               size_t count);
/* For min and max: adds one value, and says whether SQLite would take bare columns from its row. */
bool tally_add_extreme(TallyKind kind, Tally *tally, Cell value);
/* Not for min or max. */
void tally_remove(TallyKind kind, Tally *tally, Cell value);
/* `later` is of the rows that follow. Not for min or max. */
void tally_merge(Tally *tally, const Tally *later);

/* False if the rows must be added again `as_reals`. */
bool tally_result(TallyKind kind, const Tally *tally, Cell *result);
