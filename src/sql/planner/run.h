/* What all parts of the planner share while they work on one statement.
 *
 * Any thread may stop the run: because it met a value that only SQLite knows what to do with,
 * because memory ran out, or because the query was cancelled. Work then winds up with results that
 * nobody may use, and SQLite runs the statement from the start, which also gives the user SQLite's
 * own error where there is one. */
#pragma once

#include "base/lock.h"
#include "sql/connection.h"

/* A line of EXPLAIN QUERY PLAN. Its id is its position, counting from 1. */
typedef struct {
    size_t parent;
    const char *text;
} PlanLine;

typedef VEC(PlanLine) PlanLines;

typedef struct {
    SqlEngine *engine;
    Arena *arena;
    const Model *args; /* The engine's at the start. A function may replace those. */
    size_t width;      /* How many threads to use. */
    _Atomic(const char *) stopped_by;
    struct Texts *texts;
    Lock *engine_lock; /* Held by a worker that calls SQLite. */

    PlanLines lines;
    size_t open_line; /* The parent of the next. */
    /* SQLite's own plans for the statement, and the bodies of functions in it. See row_order.h. */
    StringList statements;
    size_t explained_count;
    PlanLines sqlite_lines;
} Run;

Run run_new(SqlEngine *engine, Arena *arena);

/* `reason` ends the sentence "Left to SQLite, because of". The first one stays. */
void run_stop(Run *run, const char *reason);
/* Also looks for a cancellation. */
bool run_is_stopped(Run *run);

/* Each of these stops the run if memory runs out. */
void run_in_parallel(Run *run, size_t count, void (*job)(void *context, size_t index),
                     void *context);
void run_locked(Run *run, Lock *lock, void (*job)(void *context), void *context);

/* Adds a line to the plan, and returns its id. For the calling thread only. */
PRINTF_LIKE(2) size_t run_note(Run *run, const char *format, ...);
