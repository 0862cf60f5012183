/* The rows of EXPLAIN QUERY PLAN. */
#pragma once

#include "sql/planner/run.h"

/* Appends SQLite's own plan for a statement. False on failure. */
bool explain_read(Run *run, const char *sql, PlanLines *lines);

/* Gives the run's lines and then, unless `rest` is NULL, SQLite's plan for that statement under the
 * `reason`, if any, why SQLite has it. Lasts as long as `arena`. NULL on failure. */
sqlite3_stmt *explain_plan(Run *run, Arena *arena, sqlite3_stmt *rest, const char *reason);
