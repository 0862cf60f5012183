/* Counts of samples as a tree of calls, for stacks.cpu_profiling and linux.perf.samples. */
#include "analysis/derived.h"
#include "analysis/profile/frame_functions.h"
#include "analysis/profile/tree.h"
#include "model/schema_profile.h"

// clang-format off
#define NODE_COLUMNS(X, T) \
    X(T, parent_id,        Ref,  COL_NULLABLE | COL_INDEXED, "Its caller; null at a root") \
    X(T, name,             Text, COL_PLAIN,                  "Function, demangled") \
    X(T, mapping_name,     Text, COL_NULLABLE,               "Its library") \
    X(T, source_file,      Text, COL_NULLABLE,               "Its file") \
    X(T, line_number,      Int,  COL_NULLABLE,               "The line") \
    X(T, self_count,       Int,  COL_PLAIN,                  "Samples that end here") \
    X(T, cumulative_count, Int,  COL_PLAIN,                  "Samples that end here or in a callee")
// clang-format on

TABLE_DECLARE(cpu_profiling_summary_tree, NodeRow, NODE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(cpu_profiling_summary_tree, NODE_COLUMNS,
             "The samples of all processes as a tree of calls, without those of waiting")

static CallTree count_samples(Arena *arena, const Model *model)
{
    CallTree tree = tree_of_callsites(arena, model);
    for (RowId id = 0; id < perf_sample_row_count(model); id++) {
        RowId callsite = perf_sample_callsite_id(model, id);
        if (callsite != NO_ROW &&
            perf_event_kind(model, perf_sample_perf_session_id(model, id)) != EVENT_OFF_CPU)
            tree_add(&tree, callsite, (Amount){.samples = perf_sample_samples(model, id)});
    }
    tree_sum(&tree);
    return tree;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    FrameNamer namer = {model, strpool_new(build->arena), demangler_new(build->scratch)};
    build->result.strings = namer.strings;
    CallTree tree = count_samples(build->scratch, model);
    RowId *innermost_rows = ARENA_ARRAY(build->scratch, RowId, tree.count);
    for (RowId id = 0; id < tree.count; id++) {
        const TreeNode *node = &tree.nodes[id];
        RowId frame = stack_profile_callsite_frame_id(model, id);
        RowId row = node->parent == NO_ROW ? NO_ROW : innermost_rows[node->parent];
        for (RowId i = node->total.samples ? frame_functions_count(model, frame) : 0; i-- > 0;) {
            FrameFunction function = frame_functions_describe(&namer, frame, i);
            row = cpu_profiling_summary_tree_append(
                build->result.tables[0], &(NodeRow){.parent_id = row,
                                                    .name = function.name,
                                                    .mapping_name = function.mapping_name,
                                                    .source_file = function.source_file,
                                                    .line_number = function.line_number,
                                                    .self_count = i == 0 ? node->self.samples : 0,
                                                    .cumulative_count = node->total.samples});
        }
        innermost_rows[id] = row;
    }
    return true;
}

const Derivation sample_tree_derived = {
    .build = derive, .specs = {&cpu_profiling_summary_tree_spec}, .module = "stacks.cpu_profiling"};
