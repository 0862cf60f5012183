/* The histogram of each Java heap dump, for android.memory.heap_graph.heap_graph_class_aggregation.
 */
#include "analysis/derived.h"
#include "analysis/heap/histogram.h"

// clang-format off
#define TOTALS_COLUMNS(X, T) \
    X(T, dump_id,          Ref,  COL_SORTED,   "The dump") \
    X(T, type_id,          Ref,  COL_PLAIN,    "The class") \
    X(T, name,             Text, COL_NULLABLE, "Its name") \
    X(T, live_objects,     Int,  COL_PLAIN,    "Its reachable objects") \
    X(T, live_bytes,       Int,  COL_PLAIN,    "Their size") \
    X(T, live_native,      Int,  COL_PLAIN,    "Their native size") \
    X(T, dead_objects,     Int,  COL_PLAIN,    "Its other objects") \
    X(T, dead_bytes,       Int,  COL_PLAIN,    "Their size") \
    X(T, dead_native,      Int,  COL_PLAIN,    "Their native size") \
    X(T, retained_objects, Int,  COL_PLAIN,    "The objects that it retains") \
    X(T, retained_bytes,   Int,  COL_PLAIN,    "Their size") \
    X(T, retained_native,  Int,  COL_PLAIN,    "Their native size")
// clang-format on

TABLE_DECLARE(_class_totals, TotalsRow, TOTALS_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_class_totals, TOTALS_COLUMNS, "Each class that has objects in a dump")

static void add_dump(Arena *scratch, const Model *model, RowId dump, void *table)
{
    Histogram histogram =
        histogram_by_type(scratch, java_heap_new(scratch, model, dump, HEAP_AS_PERFETTO));
    for (size_t i = 0; i < histogram.classes.len; i++) {
        const ClassTotals *totals = &histogram.classes.items[i];
        Retained live = totals->own, dead = totals->unreachable, retained = totals->retained;
        _class_totals_append(table, &(TotalsRow){dump, totals->type, totals->name, live.objects,
                                                 live.bytes, live.native_bytes, dead.objects,
                                                 dead.bytes, dead.native_bytes, retained.objects,
                                                 retained.bytes, retained.native_bytes});
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    java_heap_each_dump(build->scratch, build->model, add_dump, build->result.tables[0]);
    return true;
}

const Derivation class_totals_derived = {
    .build = derive,
    .specs = {&_class_totals_spec},
    .module = "android.memory.heap_graph.heap_graph_class_aggregation"};
