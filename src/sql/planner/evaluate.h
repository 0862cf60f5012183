/* Evaluates expressions over a batch of rows, one operation at a time.
 *
 * A batch holds no values, only which row of each input takes part. A column is read when an
 * expression asks for it, and so only for the rows that have passed every filter before. */
#pragma once

#include "sql/planner/node.h"

enum { BATCH_ROWS = BLOCK_ROWS };

typedef struct {
    size_t count;
    /* By an input's slot, and NULL for one that is not joined yet. A left join leaves NO_ROW. */
    RowId *rows[STREAM_MAX_INPUTS];
    /* The input, if any, whose rows here ascend within one block, and whether they are a run. */
    const Input *scanned;
    bool is_run;
    const Cell *wanted; /* Unless NULL, zero for the rows whose result will be ignored. */
} Batch;

/* What one thread needs. */
typedef struct {
    Run *run;
    Arena *arena;
    VEC(Cell *) vectors, list;
    size_t vectors_used;
} Worker;

/* Room for a batch's cells. Put `vectors_used` back to let go of it. */
Cell *worker_vector(Worker *worker);

/* Call it before the threads start. A costly function of one column of text will then be evaluated
 * once for each distinct string. The inputs must be open. */
void evaluate_prepare(Run *run, Expr *expr);
void evaluate(Worker *worker, const Expr *expr, const Batch *batch, Cell *results);
/* In a vector of the worker's. */
Cell *evaluate_vector(Worker *worker, const Expr *expr, const Batch *batch);
/* The list of vectors lasts until the next call. */
Cell **evaluate_all(Worker *worker, ExprList exprs, const Batch *batch);
Typed evaluate_constant(Run *run, const Expr *expr);

/* Keeps the rows whose `truths` are true. */
void batch_keep(Batch *batch, const Cell *truths);
void batch_filter(Worker *worker, Batch *batch, ExprList conditions);
