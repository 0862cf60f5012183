/* The inside of an engine, shared by the files of src/sql. */
#pragma once

#include <sqlite3.h>

#include "base/guard.h"
#include "base/intmap.h"
#include "sql/engine.h"
#include "sql/lang/order_hints.h"
#include "store/index.h"

struct SqlEngine {
    Arena *arena;
    const Model *model;
    /* Where args are read: the model, or its raw events once SQL has named ftrace_event. */
    const Model *args;
    SqlOptions options;
    sqlite3 *db;

    struct Catalog *catalog;
    VEC(struct Macro *) macros;
    VEC(struct Routine *) routines;
    VEC(struct Relation *) relations;
    /* What the CREATE VIRTUAL TABLE that is running is to show. SQL cannot make these itself. */
    const void *being_declared;

    uint64_t args_version;         /* Grows when `args` is replaced. */
    uint64_t change_count;         /* Grows when a statement may have changed what a view gives. */
    size_t call_depth;             /* Of functions and span joins, which run SQL from inside SQL. */
    struct SpanJoin *loading_join; /* The outermost span join that is loading, or NULL. */
    struct Demangler *demangler;
    bool is_describing;       /* See PREPARE_TO_DESCRIBE. */
    bool is_in_sandbox;       /* It was asked for, and the engine has finished starting. */
    bool must_finish;         /* See connection_exec. */
    OrderHints hints;         /* Of the statement that is being prepared. */
    uint64_t times_read;      /* The sum of overlap_weigh_read over all columns that were named. */
    uint64_t statement_count; /* Grows with each one that is prepared. */
    bool has_left_join_trap;  /* See lang/left_join_trap.h. */
    PlannerUse planner;
    unsigned hazards;  /* See planner/planner.h. */
    size_t lent_count; /* Numbers the planner's results. */
    Error callback_error;
};

enum { SQL_MAX_CALL_DEPTH = 200 };

/* Runs `function` under a guard, for a callback from SQLite. Returns SQLite's code. */
int connection_guard(SqlEngine *engine, sqlite3_vtab *vtab, GuardedFunction function,
                     void *context);
/* Passes a callback's failure to SQLite. Returns SQLite's code. */
int connection_report(sqlite3_vtab *vtab, const Error *err);
/* Sets `err` from SQLite's last error. Returns false. */
bool connection_fail(SqlEngine *engine, Error *err);
/* Between statements, however the last one ended, nothing is left half done. */
void connection_assert_idle(const SqlEngine *engine);
/* Makes SQLite look for a cancellation after every so many steps of a statement. */
void connection_watch_monitor(SqlEngine *engine, int steps);
/* Runs a short statement that Sonde wrote. It cannot be cancelled, since SQLite may report a
 * statement as interrupted that has in fact changed the schema. */
bool connection_exec(SqlEngine *engine, const char *sql, Error *err);
/* Finalizes `statement` when the arena is freed. */
void connection_finalize_with(Arena *arena, sqlite3_stmt *statement);

/* Shows `object` as a virtual table of `module`, whose one argument is `number`. */
bool connection_declare(SqlEngine *engine, const char *name, const char *module, size_t number,
                        const void *object, Error *err);
/* In that module's xCreate and xConnect: the number, or SIZE_MAX. */
size_t connection_declared_number(int argc, const char *const *argv);
/* Also there: declares `columns`, a CREATE TABLE that lacks its last bracket, frees it, and
 * allocates a zeroed table of `size` bytes. */
int connection_new_vtab(sqlite3 *db, sqlite3_str *columns, size_t size, sqlite3_vtab **vtab,
                        char **message);
/* Zeroed, for sqlite3_free. NULL on failure. */
void *connection_allocate(size_t size);
int connection_free_vtab(sqlite3_vtab *vtab);

/* Borrows its text. False if memory ran out. */
bool connection_value(sqlite3_value *cell, Value *value);
/* The first `count` values of the current row. */
bool connection_row(sqlite3_stmt *statement, Value *values, size_t count, Error *err);
/* Copies text. */
void connection_result(sqlite3_context *context, Value value);
