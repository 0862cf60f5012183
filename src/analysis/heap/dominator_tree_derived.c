/* The SQL module android.memory.heap_graph.dominator_tree. */
#include "analysis/heap/java_heap.h"
#include "analysis/heap/module_tables.h"

TABLE_DEFINE(heap_graph_dominator_tree, DOMINATOR_COLUMNS, "What each Java object retains")

static void add_dump(Arena *scratch, const Model *model, RowId dump, void *table)
{
    const JavaHeap *heap = java_heap_new(scratch, model, dump, HEAP_AS_PERFETTO);
    const HeapTree *tree = &heap->dominators;
    RowId first = heap->graph.first;
    uint32_t *depths = ARENA_ARRAY(scratch, uint32_t, heap->graph.count);
    for (uint32_t i = 0; i < tree->count; i++) {
        uint32_t parent = tree->parents[tree->order[i]];
        depths[tree->order[i]] = parent == HEAP_NO_PARENT ? 1 : depths[parent] + 1;
    }
    for (uint32_t object = 0; object < heap->graph.count; object++) {
        if (!java_heap_is_reachable(heap, object))
            continue;
        uint32_t parent = tree->parents[object];
        Retained retained = java_heap_retained(heap, object);
        heap_graph_dominator_tree_append(
            table, &(DominatorRow){
                       first + object, parent == HEAP_NO_PARENT ? NO_ROW : first + parent,
                       retained.objects, retained.bytes, retained.native_bytes, depths[object]});
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    java_heap_each_dump(build->scratch, build->model, add_dump, build->result.tables[0]);
    return true;
}

const Derivation dominator_tree_derived = {.build = derive,
                                           .specs = {&heap_graph_dominator_tree_spec},
                                           .module = "android.memory.heap_graph.dominator_tree"};
