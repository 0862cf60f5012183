/* Tables that C code computes from a model when SQL first reads one of them. To add some, write
 * a file NAME_derived.c under src/analysis that defines `const DerivedTables NAME_derived`.
 *
 * SQL knows each table by its spec's name, and adds an `id` column of row numbers unless the spec
 * has one. A name that starts with "_" stays out of the reference: use that for a table that
 * only a module's views read. */
#pragma once

#include "model/model.h"

enum { DERIVED_MAX_TABLES = 8 };

typedef struct {
    /* In the order of `specs`. They start empty: append to them, or put others in their place. */
    Table *tables[DERIVED_MAX_TABLES];
    /* Where all their text is. The model's strings, unless replaced. */
    const StrPool *strings;
} DerivedResult;

typedef struct {
    const char *module; /* For INCLUDE PERFETTO MODULE, and the reference: "android.binder". */
    const TableSpec *specs[DERIVED_MAX_TABLES];
    /* Runs once for each SQL engine, perhaps on several threads at a time. `arena` is kept. */
    bool (*compute)(Arena *arena, const Model *model, DerivedResult *result, Error *err);
} DerivedTables;

extern const DerivedTables *const all_derived_tables[]; /* Ends with NULL. */
