/* Counts of samples as a tree of calls, for stacks.cpu_profiling and linux.perf.samples. */
#include "analysis/derived.h"
#include "analysis/profile/frame_functions.h"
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

typedef struct {
    int64_t own, total;
    RowId row; /* Of its innermost function. */
} Count;

static Count *count_samples(Arena *arena, const Model *model)
{
    Count *counts = ARENA_ARRAY(arena, Count, stack_profile_callsite_row_count(model));
    for (RowId id = 0; id < perf_sample_row_count(model); id++) {
        RowId callsite = perf_sample_callsite_id(model, id);
        if (callsite != NO_ROW &&
            perf_event_kind(model, perf_sample_perf_session_id(model, id)) != EVENT_OFF_CPU)
            counts[callsite].own =
                wrapping_add(counts[callsite].own, perf_sample_samples(model, id));
    }
    for (RowId id = stack_profile_callsite_row_count(model); id-- > 0;) {
        RowId caller = stack_profile_callsite_parent_id(model, id);
        counts[id].total = wrapping_add(counts[id].total, counts[id].own);
        if (caller != NO_ROW)
            counts[caller].total = wrapping_add(counts[caller].total, counts[id].total);
    }
    return counts;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    FrameNamer namer = {model, strpool_new(build->arena), demangler_new(build->scratch)};
    build->result.strings = namer.strings;
    Count *counts = count_samples(build->scratch, model);
    for (RowId id = 0; id < stack_profile_callsite_row_count(model); id++) {
        CallsiteRow callsite = stack_profile_callsite_row(model, id);
        Count *count = &counts[id];
        count->row = callsite.parent_id == NO_ROW ? NO_ROW : counts[callsite.parent_id].row;
        for (RowId i = count->total ? frame_functions_count(model, callsite.frame_id) : 0;
             i-- > 0;) {
            FrameFunction function = frame_functions_describe(&namer, callsite.frame_id, i);
            count->row = cpu_profiling_summary_tree_append(
                build->result.tables[0],
                &(NodeRow){count->row, function.name, function.mapping_name, function.source_file,
                           function.line_number, i == 0 ? count->own : 0, count->total});
        }
    }
    return true;
}

const Derivation sample_tree_derived = {
    .build = derive, .specs = {&cpu_profiling_summary_tree_spec}, .module = "stacks.cpu_profiling"};
