/* For the SQL module android.memory.heap_graph.dominator_class_tree. */
#include "analysis/derived.h"
#include "analysis/heap/class_rows.h"
#include "analysis/heap/dominators.h"

TABLE_DEFINE(_heap_dominator_class, CLASS_ROW_COLUMNS,
             "Java objects by the classes of their dominators")

static HeapTree dominators_of(Arena *arena, const Model *model, const HeapGraph *graph)
{
    (void)model;
    return heap_dominators(arena, graph);
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    class_rows_build(build, dominators_of);
    return true;
}

const Derivation dominator_classes_derived = {.build = derive,
                                              .specs = {&_heap_dominator_class_spec}};
