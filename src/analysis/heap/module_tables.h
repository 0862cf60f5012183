/* The tables of the SQL modules android.memory.*. A file NAME_derived.c fills each. */
#pragma once

#include "analysis/derived.h"

// clang-format off
#define SUMMARY_TREE_COLUMNS(X, T) \
    X(T, parent_id,             Ref,  COL_NULLABLE | COL_INDEXED, "Its caller") \
    X(T, name,                  Text, COL_PLAIN,                  "Function, which may have been inlined") \
    X(T, mapping_name,          Text, COL_NULLABLE,               "Its library") \
    X(T, source_file,           Text, COL_NULLABLE,               "Its file") \
    X(T, line_number,           Int,  COL_NULLABLE,               "Its line") \
    X(T, self_size,             Int,  COL_PLAIN,                  "Bytes that it allocated and that were not freed") \
    X(T, cumulative_size,       Int,  COL_PLAIN,                  "The same, with its callees") \
    X(T, self_alloc_size,       Int,  COL_PLAIN,                  "Bytes that it allocated, freed or not") \
    X(T, cumulative_alloc_size, Int,  COL_PLAIN,                  "The same, with its callees")

#define DOMINATOR_COLUMNS(X, T) \
    X(T, id,                          Ref, COL_SORTED,                 "A reachable object of heap_graph_object") \
    X(T, idom_id,                     Ref, COL_NULLABLE | COL_INDEXED, "Its dominator; null for a root, or if separate roots hold it") \
    X(T, dominated_obj_count,         Int, COL_PLAIN,                  "Objects that only it keeps alive, itself included") \
    X(T, dominated_size_bytes,        Int, COL_PLAIN,                  "Their self_size") \
    X(T, dominated_native_size_bytes, Int, COL_PLAIN,                  "Their native_size") \
    X(T, depth,                       Int, COL_PLAIN,                  "1 at the top of the tree")
// clang-format on

TABLE_DECLARE(android_heap_profile_summary_tree, SummaryTreeRow, SUMMARY_TREE_COLUMNS, Table,
              TABLE_ITSELF)
TABLE_DECLARE(heap_graph_dominator_tree, DominatorRow, DOMINATOR_COLUMNS, Table, TABLE_ITSELF)

/* A model's text, for a table that has strings of its own. */
static inline StrId module_text(StrPool *strings, const Model *model, StrId text)
{
    return text.index ? strpool_intern(strings, model_text(model, text)) : NO_STR;
}
