/* Groups a relation's rows and adds up their numbers, straight from the columns. This takes a few
 * nanoseconds a row, where handing each row to SQLite takes a hundred. */
#pragma once

#include "sql/table/plan.h"

enum { ROLLUP_MAX_FIELDS = 8 };

/* A result has the key fields, ROLLUP_ROWS, and four fields for each measure: one of these
 * prefixes followed by the measure's number. The count leaves out nulls. */
#define ROLLUP_ROWS "__rows"
#define ROLLUP_COUNT "__count"
#define ROLLUP_SUM "__sum"
#define ROLLUP_MIN "__min"
#define ROLLUP_MAX "__max"

typedef struct {
    size_t fields[ROLLUP_MAX_FIELDS];
    size_t count;
} FieldSet;

typedef struct {
    Relation *source;  /* Loaded. */
    FieldSet keys;     /* None is FIELD_ANY. */
    FieldSet measures; /* Integers or reals. */
    /* Only rows that pass these count. Each must be exact. */
    Term terms[PLAN_MAX_TERMS];
    sqlite3_value *values[PLAN_MAX_TERMS];
    size_t term_count;
} Rollup;

/* Fills a new relation, with groups in the order of their first rows. False if that is not worth
 * it, since few rows share their keys, if a sum overflows, or if the query is cancelled. */
bool rollup_run(const Rollup *rollup, Relation *result);
