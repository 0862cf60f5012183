/* An expression that SQLite evaluates for the planner, such as `substr(?1, ?2)`. It is asked once
 * for each distinct list of operands, by one thread at a time. A failure stops the run. */
#pragma once

#include "sql/planner/expr.h"

enum { CALL_MAX_OPERANDS = 16 };

typedef struct Call {
    const char *sql;
    sqlite3_stmt *statement; /* NULL until first needed. */
    KeyTable asked;
    VEC(Cell) answers;
} Call;

Call *call_new(Run *run, const char *sql, size_t operand_count);

/* Whether SQLite takes it for a function of one row, as opposed to an aggregate. */
bool call_is_scalar(Run *run, const char *sql);

/* Gives SQLite's code. Text is borrowed. */
int call_bind(sqlite3_stmt *statement, int number, Value value);

/* Gives null for the rows whose `wanted`, unless that is NULL, is zero. */
void call_evaluate(Run *run, const Expr *expr, Cell *const *operands, const Cell *wanted,
                   size_t count, Cell *results);
