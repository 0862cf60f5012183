/* Answers SQLite's question of how a relation would serve some constraints and an order. */
#pragma once

#include "sql/table/ordering.h"
#include "sql/table/sort.h"

enum { PLAN_MAX_TERMS = 16, PLAN_MAX_ORDER = 8, PLAN_NONE = UINT8_MAX };

typedef struct {
    uint32_t field;
    uint8_t op;
    bool is_list; /* IN, with all its values at once. */
} Term;

/* Plans with the same bytes here are one plan. */
typedef struct {
    Term terms[PLAN_MAX_TERMS]; /* Their values arrive in this order. */
    SortKey order[PLAN_MAX_ORDER];
    /* The index that would serve it: fields that are compared for equality, then at most one
     * more that has a range or gives the order. */
    OrderingKey key;
    /* A cheaper index to try first: the same without the fields that meet only constants. */
    OrderingKey short_key;
    uint8_t term_count, order_count, equal_count;
    uint8_t row_id_term;   /* One that names a single row, or PLAN_NONE. */
    uint8_t argument_term; /* A table function's argument, or PLAN_NONE. */
    uint8_t end_term;      /* A lower bound on ts + dur, or PLAN_NONE. */
    bool wants_all_rows;   /* The order is for grouping, so no LIMIT will cut it short. */
} PlanShape;

typedef struct Plan {
    PlanShape shape;
    /* An index is built once scanning without one has cost about as much as building it. */
    Ordering *ordering;
    uint64_t rows_scanned;
    uint64_t load_count;      /* The relation's, when those two were valid. */
    uint64_t statement_count; /* The engine's, at its last scan. */
} Plan;

/* Fills in `info`, whose idxNum is then a position in the relation's plans. False if SQLite has
 * to ask again with other constraints. Unless the relation `is_loaded` for good, the plan promises
 * nothing and SQLite checks every row. */
bool plan_choose(Relation *relation, bool is_loaded, sqlite3_index_info *info);
