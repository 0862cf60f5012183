/* CREATE PERFETTO FUNCTION: a SELECT with parameters, called as a scalar or used as a table. */
#pragma once

#include "sql/connection.h"
#include "sql/lang/statement.h"

#define ROUTINE_TABLE_MODULE "sonde_function"

typedef struct {
    const char *name, *type;
    TypeClass holds;
    int position; /* A parameter's variable, zero if unused; a column's place in the SELECT. */
} RoutineSlot;

typedef struct Memo Memo;

typedef struct Routine {
    SqlEngine *engine;
    const char *name;
    const char *sql; /* NULL until its definition has succeeded. */
    bool is_table;
    VEC(RoutineSlot) parameters, columns;
    /* A call that is under way holds a statement, so recursion needs several. */
    sqlite3_stmt *idle[SQL_MAX_CALL_DEPTH];
    size_t idle_count;
    Memo *memo; /* NULL unless it is memoized. */
} Routine;

bool routine_define(SqlEngine *engine, Arena *arena, const Statement *statement, Error *err);
/* Before the database closes. */
void routine_finalize_all(SqlEngine *engine);

/* These four are for callbacks, and allocate from no arena. */

/* A statement with the arguments bound. NULL on failure. */
sqlite3_stmt *routine_begin(Routine *routine, sqlite3_value **arguments, Error *err);
/* SQLITE_ROW, SQLITE_DONE, or anything else with `err` set. */
int routine_step(Routine *routine, sqlite3_stmt *statement, Error *err);
void routine_end(Routine *routine, sqlite3_stmt *statement);
/* Calls a scalar function. `result` is a copy to free; NULL if there was no row, or on failure. */
bool routine_evaluate(Routine *routine, sqlite3_value **arguments, sqlite3_value **result,
                      Error *err);

/* In routine_table.c. */
bool routine_register_tables(SqlEngine *engine, Error *err);
