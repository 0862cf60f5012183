/* PerfettoSQL over a model:
 *
 *     SqlEngine *engine = sql_open(arena, model, &(SqlOptions){0}, err);
 *     SqlQuery *query = sql_start(arena, engine, (SqlScript){.text = text});
 *     while (sql_next_result(query, err))
 *         while (sql_next_row(query, err))
 *             use(query->row);
 *     return err->kind == ERROR_NONE;
 *
 * An engine belongs to one thread at a time, and any number of engines may read one model.
 * Opening one is cheap, since tables, views and functions are set up when SQL first names them.
 * What a script creates stays in its engine. */
#pragma once

#include "codec/rows.h"
#include "model/model.h"

/* When queries run over blocks of columns. The answers are the same. */
typedef enum {
    PLANNER_DEFAULT, /* As SONDE_PLANNER says: "off" or "always". Otherwise where that is quicker.
                      */
    PLANNER_OFF,
    PLANNER_ALWAYS, /* Also for small tables, to test it. */
} PlannerUse;

typedef struct {
    /* Setting its stop_requested, from any thread or a signal handler, cancels the running
     * query. Clear it before the next. May be NULL. */
    Monitor *monitor;
    /* For SQL from someone else: no ATTACH, no files, and only pragmas that describe tables. */
    bool sandboxed;
    /* Folders of the user's modules, each DIR or DIR@NAME. */
    StringList packages;
    PlannerUse planner;
} SqlOptions;

typedef struct SqlEngine SqlEngine;

/* Makes SQLite faster for the whole process. Call it before opening any other database. */
void sql_configure_sqlite(void);

/* Lives as long as `arena`. NULL on failure. */
SqlEngine *sql_open(Arena *arena, const Model *model, const SqlOptions *options, Error *err);

typedef struct {
    Bytes text;       /* Any number of statements. Borrowed while they run. */
    const char *name; /* Its file, for errors, or NULL. */
    /* Every statement runs, but only the last one that has a result gives it. */
    bool last_result_only;
} SqlScript;

typedef struct {
    /* Of the current result. A column that is known to hold durations has a unit. */
    const RowColumn *columns;
    const ValueType *types; /* As declared; VALUE_NULL for an expression. Rows may differ. */
    size_t column_count;
    const Value *row; /* Valid until the next call. */
} SqlQuery;

/* Runs nothing yet. Lives as long as `arena`, which must not outlast the engine. */
SqlQuery *sql_start(Arena *arena, SqlEngine *engine, SqlScript script);
/* Both are false at the end, where `err->kind` is ERROR_NONE, and on failure. A failure ends the
 * script, and later calls repeat it. */
bool sql_next_result(SqlQuery *query, Error *err);
bool sql_next_row(SqlQuery *query, Error *err);

/* Runs a script and writes its results: all of them, or as JSON the last. */
bool sql_write(Arena *arena, SqlEngine *engine, SqlScript script, Out *out, OutputStyle style,
               Error *err);

/* The columns to give rows_begin: a copy, with units only if `style` is a terminal's. */
RowColumn *sql_output_columns(Arena *arena, const RowColumn *columns, size_t count,
                              OutputStyle style);

/* Whether `text` ends with a whole statement and its semicolon, or holds none. */
bool sql_is_complete(Arena *arena, Bytes text);

typedef struct {
    const char *name;
    const char *view; /* For a view, its SELECT, which may use Sonde's own functions. */
} SqlCoreTable;

typedef VEC(SqlCoreTable) SqlCoreTables;

/* The tables and views that every recording has, in the order of their declarations. */
SqlCoreTables sql_core_tables(Arena *arena, SqlEngine *engine);
