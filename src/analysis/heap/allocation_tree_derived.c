/* The SQL module android.memory.heap_profile.summary_tree. */
#include "analysis/heap/module_tables.h"
#include "analysis/profile/frame_functions.h"
#include "analysis/profile/tree.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

TABLE_DEFINE(android_heap_profile_summary_tree, SUMMARY_TREE_COLUMNS,
             "Native allocations of all processes and dumps, as a tree of calls")

typedef struct {
    FrameNamer namer;
    Table *table;
    CallTree unreleased, allocated;
    RowId *innermost_rows; /* By callsite. */
} Builder;

static void sum_callsites(const Model *model, Builder *builder)
{
    for (RowId row = 0; row < heap_profile_allocation_row_count(model); row++) {
        RowId callsite = heap_profile_allocation_callsite_id(model, row);
        int64_t size = heap_profile_allocation_size(model, row);
        tree_add(&builder->unreleased, callsite, (Amount){.weight = size});
        tree_add(&builder->allocated, callsite, (Amount){.weight = MAX_OF(size, 0)});
    }
    tree_sum(&builder->unreleased);
    tree_sum(&builder->allocated);
}

/* A row for the frame's function and each that was inlined into it, outermost first. */
static void add_callsite(const Builder *builder, RowId id)
{
    const Model *model = builder->namer.model;
    const TreeNode *unreleased = &builder->unreleased.nodes[id];
    const TreeNode *allocated = &builder->allocated.nodes[id];
    RowId parent = stack_profile_callsite_parent_id(model, id);
    RowId frame = stack_profile_callsite_frame_id(model, id);
    SummaryTreeRow row = android_heap_profile_summary_tree_blank();
    row.parent_id = parent == NO_ROW ? NO_ROW : builder->innermost_rows[parent];
    row.cumulative_size = unreleased->total.weight;
    row.cumulative_alloc_size = allocated->total.weight;

    for (RowId i = frame_functions_count(model, frame); i-- > 0;) {
        FrameFunction function = frame_functions_describe(&builder->namer, frame, i);
        row.name = function.name;
        row.mapping_name = function.mapping_name;
        row.source_file = function.source_file;
        row.line_number = function.line_number;
        row.self_size = i == 0 ? unreleased->self.weight : 0;
        row.self_alloc_size = i == 0 ? allocated->self.weight : 0;
        row.parent_id = android_heap_profile_summary_tree_append(builder->table, &row);
    }
    builder->innermost_rows[id] = row.parent_id;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    RowId count = stack_profile_callsite_row_count(model);
    Builder builder = {.namer = {model, strpool_new(build->arena), demangler_new(build->scratch)},
                       .table = build->result.tables[0],
                       .unreleased = tree_of_callsites(build->scratch, model),
                       .allocated = tree_of_callsites(build->scratch, model),
                       .innermost_rows = ARENA_ARRAY(build->scratch, RowId, count)};
    build->result.strings = builder.namer.strings;
    sum_callsites(model, &builder);
    for (RowId id = 0; id < count; id++)
        if (builder.allocated.nodes[id].is_reached)
            add_callsite(&builder, id);
    return true;
}

const Derivation allocation_tree_derived = {.build = derive,
                                            .specs = {&android_heap_profile_summary_tree_spec},
                                            .module = "android.memory.heap_profile.summary_tree"};
