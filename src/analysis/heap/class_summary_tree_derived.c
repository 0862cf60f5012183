/* The SQL module android.memory.heap_graph.class_summary_tree. */
#include "analysis/heap/class_tree.h"
#include "analysis/heap/module_tables.h"
#include "analysis/profile/tree.h"

TABLE_DEFINE(android_heap_graph_class_summary_tree, CLASS_SUMMARY_COLUMNS,
             "Java objects by the classes on their shortest path from a root")

typedef struct {
    const Model *model;
    StrPool *strings;
    Table *table;
} Builder;

static ClassSummaryRow native_row(Arena *scratch, const Builder *builder, ClassSummaryRow row,
                                  const ClassNode *node)
{
    row.parent_id = row.id;
    const char *name =
        arena_printf(scratch, HEAP_NATIVE_PREFIX "%s", model_cstring(builder->model, node->name));
    row.name = strpool_intern(builder->strings, bytes_of(name));
    row.self_count = node->native_objects;
    row.self_size = node->own.native_bytes;
    return row;
}

static void add_dump(Arena *scratch, const Model *model, RowId dump, void *context)
{
    const Builder *builder = context;
    HeapGraph graph = heap_graph_read(scratch, model, dump, HEAP_AS_PERFETTO);
    HeapTree paths = java_heap_shortest_paths(scratch, model, &graph);
    ClassTree tree = class_tree_fold(scratch, model, &graph, &paths, FOLD_BY_NAME);

    RowId first = builder->table->row_count;
    VEC(ClassSummaryRow) rows = {0};
    for (uint32_t i = 0; i < tree.nodes.len; i++) {
        const ClassNode *node = &tree.nodes.items[i];
        VEC_PUSH(scratch, &rows,
                 (ClassSummaryRow){heap_dump_ts(model, dump), heap_dump_upid(model, dump),
                                   first + i,
                                   node->parent == HEAP_NO_PARENT ? NO_ROW : first + node->parent,
                                   module_text(builder->strings, model, node->name),
                                   module_text(builder->strings, model, node->root_type),
                                   node->own.objects, node->own.bytes});
    }
    for (uint32_t i = 0; i < tree.nodes.len; i++) {
        if (tree.nodes.items[i].native_objects == 0)
            continue;
        ClassSummaryRow row = native_row(scratch, builder, rows.items[i], &tree.nodes.items[i]);
        row.id = first + (RowId)rows.len;
        VEC_PUSH(scratch, &rows, row);
    }
    CallTree totals = tree_new(scratch, rows.len);
    for (size_t i = 0; i < rows.len; i++) {
        const ClassSummaryRow *row = &rows.items[i];
        uint32_t parent = row->parent_id == NO_ROW ? PROFILE_ROOT : row->parent_id - first;
        tree_add(&totals, tree_append(&totals, parent),
                 (Amount){.samples = row->self_count, .weight = row->self_size});
    }
    tree_sum(&totals);
    for (size_t i = 0; i < rows.len; i++) {
        rows.items[i].cumulative_count = totals.nodes[i].total.samples;
        rows.items[i].cumulative_size = totals.nodes[i].total.weight;
        android_heap_graph_class_summary_tree_append(builder->table, &rows.items[i]);
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    Builder builder = {build->model, strpool_new(build->arena), build->result.tables[0]};
    build->result.strings = builder.strings;
    java_heap_each_dump(build->scratch, build->model, add_dump, &builder);
    return true;
}

const Derivation class_summary_tree_derived = {
    .build = derive,
    .specs = {&android_heap_graph_class_summary_tree_spec},
    .module = "android.memory.heap_graph.class_summary_tree"};
