/* The SQL module android.memory.heap_profile.summary_tree. */
#include "analysis/heap/module_tables.h"
#include "analysis/profile/frame_functions.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

TABLE_DEFINE(android_heap_profile_summary_tree, SUMMARY_TREE_COLUMNS,
             "Native allocations of all processes and dumps, as a tree of calls")

typedef struct {
    int64_t unreleased, allocated;
} Sizes;

typedef struct {
    Sizes own, total;
    bool is_used;
    RowId row; /* Of its innermost function. */
} Callsite;

typedef struct {
    FrameNamer namer;
    Table *table;
    Callsite *callsites;
} Builder;

static void add_sizes(Sizes *sum, Sizes part)
{
    sum->unreleased = wrapping_add(sum->unreleased, part.unreleased);
    sum->allocated = wrapping_add(sum->allocated, part.allocated);
}

static void sum_callsites(const Model *model, Callsite *callsites)
{
    for (RowId row = 0; row < heap_profile_allocation_row_count(model); row++) {
        Callsite *callsite = &callsites[heap_profile_allocation_callsite_id(model, row)];
        int64_t size = heap_profile_allocation_size(model, row);
        add_sizes(&callsite->own, (Sizes){size, MAX_OF(size, 0)});
        callsite->is_used = true;
    }
    for (RowId id = stack_profile_callsite_row_count(model); id-- > 0;) {
        RowId parent = stack_profile_callsite_parent_id(model, id);
        add_sizes(&callsites[id].total, callsites[id].own);
        if (parent == NO_ROW)
            continue;
        add_sizes(&callsites[parent].total, callsites[id].total);
        callsites[parent].is_used |= callsites[id].is_used;
    }
}

/* A row for the frame's function and each that was inlined into it, outermost first. */
static void add_callsite(const Builder *builder, RowId id)
{
    const Model *model = builder->namer.model;
    Callsite *callsite = &builder->callsites[id];
    RowId parent = stack_profile_callsite_parent_id(model, id);
    RowId frame = stack_profile_callsite_frame_id(model, id);
    SummaryTreeRow row = android_heap_profile_summary_tree_blank();
    row.parent_id = parent == NO_ROW ? NO_ROW : builder->callsites[parent].row;
    row.cumulative_size = callsite->total.unreleased;
    row.cumulative_alloc_size = callsite->total.allocated;

    for (RowId i = frame_functions_count(model, frame); i-- > 0;) {
        FrameFunction function = frame_functions_describe(&builder->namer, frame, i);
        row.name = function.name;
        row.mapping_name = function.mapping_name;
        row.source_file = function.source_file;
        row.line_number = function.line_number;
        row.self_size = i == 0 ? callsite->own.unreleased : 0;
        row.self_alloc_size = i == 0 ? callsite->own.allocated : 0;
        row.parent_id = android_heap_profile_summary_tree_append(builder->table, &row);
    }
    callsite->row = row.parent_id;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    RowId count = stack_profile_callsite_row_count(model);
    Builder builder = {{model, strpool_new(build->arena), demangler_new(build->scratch)},
                       build->result.tables[0],
                       ARENA_ARRAY(build->scratch, Callsite, count)};
    build->result.strings = builder.namer.strings;
    sum_callsites(model, builder.callsites);
    for (RowId id = 0; id < count; id++)
        if (builder.callsites[id].is_used)
            add_callsite(&builder, id);
    return true;
}

const Derivation allocation_tree_derived = {.build = derive,
                                            .specs = {&android_heap_profile_summary_tree_spec},
                                            .module = "android.memory.heap_profile.summary_tree"};
