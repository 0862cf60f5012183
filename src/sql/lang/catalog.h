/* Everything that SQL may name without defining it: native tables, the prelude, Sonde's modules
 * and the user's. Nothing is set up until it is named.
 *
 * A built-in module is a file under src/sql/modules whose path is its name. Each of its
 * definitions is run alone, when first needed, so INCLUDE only checks the name. A user's module
 * may hold any statements, and runs whole. */
#pragma once

#include "sql/connection.h"
#include "sql/lang/statement.h"

typedef enum { MODULE_PRELUDE, MODULE_BUILT_IN, MODULE_USER } ModuleKind;

typedef struct {
    ModuleKind kind;
    const char *name;
    Source source;
    bool has_names, is_parsed, is_included;
    VEC(Bytes) names; /* Of a built-in one's definitions. */
    VEC(Statement) statements;
    size_t statements_run; /* A user's module that failed or was cancelled goes on from there. */
} Module;

typedef struct Catalog {
    VEC(Module *) modules;
    StringList included;   /* Modules of native tables. */
    StringList user_names; /* Built-in names that scripts have given to their own things. */
    StringList pending;    /* Definitions and modules that are being run. */
} Catalog;

/* Reads the packages in the engine's options. */
bool catalog_open(SqlEngine *engine, Error *err);
/* A user's module may be at fault; its statements then stop there. */
bool catalog_parse(SqlEngine *engine, Module *module, Error *err);

/* Sets up the thing with this name, if `*is_known`. */
bool catalog_provide(SqlEngine *engine, NameKind kind, const char *name, bool *is_known,
                     Error *err);
/* Sets up the tables that a statement would look at without failing when they are absent: all of
 * them for sqlite_master, and those that a pragma names. */
bool catalog_prepare_for(SqlEngine *engine, Arena *arena, Tokens tokens, Error *err);
bool catalog_include(SqlEngine *engine, const Statement *statement, Error *err);
/* Notes that a script is defining a name, so that built-in SQL will not take it for its own. */
void catalog_note_definition(SqlEngine *engine, const Statement *statement);

/* Public names of one kind, or with NAMES_NOTHING those of modules. */
StringList catalog_names(SqlEngine *engine, Arena *arena, NameKind kind);
