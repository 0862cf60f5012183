/* For the SQL modules android.memory.heap_graph.class_tree and object_tree. */
#include "analysis/derived.h"
#include "analysis/heap/java_heap.h"

// clang-format off
#define PATH_OBJECT_COLUMNS(X, T) \
    X(T, id,                     Ref, COL_SORTED,                 "A reachable object") \
    X(T, parent_id,              Ref, COL_NULLABLE | COL_INDEXED, "The one before it; null for a root") \
    X(T, cumulative_size,        Int, COL_PLAIN,                  "Bytes of it and all after it") \
    X(T, cumulative_native_size, Int, COL_PLAIN,                  "Their native bytes") \
    X(T, cumulative_count,       Int, COL_PLAIN,                  "How many they are")
// clang-format on

TABLE_DECLARE(_heap_path_object, PathObjectRow, PATH_OBJECT_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_heap_path_object, PATH_OBJECT_COLUMNS,
             "Java objects on their shortest paths from a root")

static void add_dump(Arena *scratch, const Model *model, RowId dump, void *table)
{
    HeapGraph graph = heap_graph_read(scratch, model, dump, HEAP_AS_PERFETTO);
    HeapTree paths = java_heap_paths_as_perfetto(scratch, model, &graph);
    Retained *totals = ARENA_ARRAY(scratch, Retained, graph.count);
    for (uint32_t i = paths.count; i-- > 0;) {
        uint32_t object = paths.order[i];
        retained_add(
            &totals[object],
            (Retained){.bytes = heap_graph_object_self_size(model, graph.first + object),
                       .native_bytes = heap_graph_object_native_size(model, graph.first + object),
                       .objects = 1});
        if (paths.parents[object] != HEAP_NO_PARENT)
            retained_add(&totals[paths.parents[object]], totals[object]);
    }
    for (uint32_t object = 0; object < graph.count; object++) {
        uint32_t parent = paths.parents[object];
        if (parent != HEAP_UNREACHED)
            _heap_path_object_append(
                table, &(PathObjectRow){
                           .id = graph.first + object,
                           .parent_id = parent == HEAP_NO_PARENT ? NO_ROW : graph.first + parent,
                           .cumulative_size = totals[object].bytes,
                           .cumulative_native_size = totals[object].native_bytes,
                           .cumulative_count = totals[object].objects});
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    java_heap_each_dump(build->scratch, build->model, add_dump, build->result.tables[0]);
    return true;
}

const Derivation path_objects_derived = {.build = derive, .specs = {&_heap_path_object_spec}};
