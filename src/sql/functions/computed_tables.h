/* Table functions whose rows C computes afresh for each call. They are private: a function in the
 * prelude gives each its public name, its columns' order and its text in the reference. */
#pragma once

#include "sql/connection.h"

typedef struct {
    const Model *model;
    Arena *arena; /* Lives until the rows have been read. */
    sqlite3_value **arguments;
    Table *table;           /* Starts empty. SQL sees its row numbers as `rowid`. */
    const StrPool *strings; /* Starts as the model's. */
} Computation;

typedef struct {
    const char *name;
    const TableSpec *spec;
    int argument_count;
    bool (*compute)(Computation *computation, Error *err);
} ComputedTable;

extern const ComputedTable computed_flamegraph, computed_annotated_callstack, computed_slice_layout,
    computed_flat_slices;

bool computed_tables_register(SqlEngine *engine, Error *err);

/* The ids in text such as "1,2,3", as a flag for each id below `limit`. NULL if it has other text.
 */
bool *computed_id_flags(Arena *arena, Bytes list, RowId limit);
