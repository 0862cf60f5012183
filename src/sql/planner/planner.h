/* Runs a SELECT over blocks of columns, on every core, instead of row by row in SQLite.
 *
 * SQLite reads each statement first, so its errors and its names for columns stand. Then:
 *
 *     syntax.h     parses it again
 *     binder.h     resolves its names, expands its views, and makes a tree of nodes
 *     node.h       runs those: pipeline.h scans and joins, and group.h, window.h and row_set.h
 *                  group, number and sort what comes out
 *     lend.h       shows the result to SQLite as a table
 *
 * The answer must be SQLite's own. So SQLite is asked for whatever the planner does not know: a
 * function (call.h), a subquery (delegate.h), the query around one (lend.h), or everything (run.h).
 */
#pragma once

#include "sql/table/relation.h"

/* A larger result is left to SQLite, which need not hold it all. */
#define PLANNER_MOST_RESULT_CELLS ((size_t)1 << 24)

/* What may make SQL mean something other than it appears to. */
enum {
    HAZARD_COLLATION = 1 << 0,
    HAZARD_RANDOM = 1 << 1,
    HAZARD_OTHER_RULES = 1 << 2, /* Names or LIKE may have changed their meaning. */
    HAZARD_TEMPORARY = 1 << 3,   /* A temporary table or view may hide another. */
};

/* Shows it each statement and definition that SQLite has accepted. */
void planner_note(SqlEngine *engine, Tokens tokens, bool is_definition);

typedef struct {
    /* Has the same result as the statement. NULL if the planner has nothing to offer. */
    sqlite3_stmt *statement;
    Relation *rows; /* That result, if the planner has computed all of it. */
} Planned;

/* `described` is SQLite's reading of `tokens`. What it returns lasts as long as `arena`. Rows that
 * are `to_store` are all computed in any case. It never fails: it gives up. */
Planned planner_run(SqlEngine *engine, Arena *arena, Tokens tokens, sqlite3_stmt *described,
                    bool to_store);

typedef struct {
    size_t largest_table; /* In rows, of those that the planner could follow it to. */
    bool has_one_type;    /* Each column is known to hold values of one type. */
    size_t integer_count; /* If so, this many of the first hold integers. */
} SelectOutline;

/* Runs nothing but the loading of tables. The answer is the same with the planner on or off. */
SelectOutline planner_outline(SqlEngine *engine, Arena *arena, Tokens select);

/* Whether a table of so many rows is worth planning for. */
static inline bool planner_is_large(const SqlEngine *engine, size_t row_count)
{
    return row_count >= (engine->planner == PLANNER_ALWAYS ? 1 : 2 * BLOCK_ROWS);
}
