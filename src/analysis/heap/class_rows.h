/* A Java dump's tree of objects, folded by class, as rows for the SQL modules. Each class's native
 * memory is a node below it. */
#pragma once

#include "model/derived.h"
#include "model/heap_graph.h"

// clang-format off
#define CLASS_ROW_COLUMNS(X, T) \
    X(T, graph_sample_ts,  Int,  COL_PLAIN,                  "Time of its dump") \
    X(T, upid,             Ref,  COL_PLAIN,                  "Process") \
    X(T, id,               Ref,  COL_SORTED,                 "The node") \
    X(T, parent_id,        Ref,  COL_NULLABLE | COL_INDEXED, "The node that holds it; null for roots") \
    X(T, name,             Text, COL_NULLABLE,               "Class, or [native] and the class") \
    X(T, root_type,        Text, COL_NULLABLE,               "Why its objects are roots") \
    X(T, heap_type,        Text, COL_NULLABLE,               "App, zygote, boot image or native") \
    X(T, self_count,       Int,  COL_PLAIN,                  "Objects of this class that are held this way") \
    X(T, self_size,        Int,  COL_PLAIN,                  "Their bytes") \
    X(T, path_hash_stable, Int,  COL_PLAIN,                  "A hash of the dump and the path") \
    X(T, cumulative_count, Int,  COL_PLAIN,                  "With all nodes below") \
    X(T, cumulative_size,  Int,  COL_PLAIN,                  "With all nodes below")
// clang-format on

typedef HeapTree ObjectTree(Arena *arena, const Model *model, const HeapGraph *graph);

/* Fills the build's first table, which has those columns, from every dump. */
void class_rows_build(DerivedBuild *build, ObjectTree *tree_of);
