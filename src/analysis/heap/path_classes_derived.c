/* For the SQL modules android.memory.heap_graph.class_tree and class_summary_tree. */
#include "analysis/derived.h"
#include "analysis/heap/class_rows.h"
#include "analysis/heap/java_heap.h"

TABLE_DEFINE(_heap_path_class, CLASS_ROW_COLUMNS,
             "Java objects by the classes on their shortest path from a root")

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    class_rows_build(build, java_heap_paths_as_perfetto);
    return true;
}

const Derivation path_classes_derived = {.build = derive, .specs = {&_heap_path_class_spec}};
