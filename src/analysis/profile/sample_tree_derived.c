/* Every callsite's functions as one tree with counts of samples, for the SQL modules
 * callstacks.stack_profile, stacks.cpu_profiling and linux.perf.samples. */
#include "analysis/derived.h"
#include "analysis/profile/frame_functions.h"
#include "analysis/profile/tree.h"
#include "model/sampled_event.h"

// clang-format off
#define NODE_COLUMNS(X, T) \
    X(T, parent_id,      Ref,  COL_NULLABLE | COL_INDEXED, "Its caller; null at a root") \
    X(T, callsite_id,    Ref,  COL_SORTED,                 "Its callsite") \
    X(T, name,           Text, COL_PLAIN,                  "Function, demangled") \
    X(T, mapping_name,   Text, COL_NULLABLE,               "Its library") \
    X(T, source_file,    Text, COL_NULLABLE,               "Its file") \
    X(T, line_number,    Int,  COL_NULLABLE,               "The line") \
    X(T, inlined,        Int,  COL_NULLABLE,               "1 if it was inlined into its caller") \
    X(T, is_innermost,   Int,  COL_PLAIN,                  "1 for the last function of its callsite") \
    X(T, cpu_self,       Int,  COL_PLAIN,                  "Samples of time on a CPU that end here") \
    X(T, cpu_cumulative, Int,  COL_PLAIN,                  "The same with its callees") \
    X(T, any_self,       Int,  COL_PLAIN,                  "Samples of anything but waiting that end here") \
    X(T, any_cumulative, Int,  COL_PLAIN,                  "The same with its callees")
// clang-format on

TABLE_DECLARE(_call_node, NodeRow, NODE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_call_node, NODE_COLUMNS, "The functions of every callsite")

typedef bool EventTest(const Model *model, RowId event);

static bool is_not_waiting(const Model *model, RowId event)
{
    return perf_event_kind(model, event) != EVENT_OFF_CPU;
}

static CallTree count_samples(Arena *arena, const Model *model, EventTest *test)
{
    bool *is_counted = ARENA_ARRAY(arena, bool, perf_event_row_count(model));
    for (RowId event = 0; event < perf_event_row_count(model); event++)
        is_counted[event] = test(model, event);
    CallTree tree = tree_of_callsites(arena, model);
    for (RowId id = 0; id < perf_sample_row_count(model); id++) {
        RowId callsite = perf_sample_callsite_id(model, id);
        if (callsite != NO_ROW && is_counted[perf_sample_perf_session_id(model, id)])
            tree_add(&tree, callsite, (Amount){.samples = perf_sample_samples(model, id)});
    }
    tree_sum(&tree);
    return tree;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    FrameNamer namer = {model, derived_own_strings(build), demangler_new(build->scratch)};
    CallTree cpu = count_samples(build->scratch, model, sampled_event_profiles_cpu);
    CallTree any = count_samples(build->scratch, model, is_not_waiting);
    RowId *innermost_rows = ARENA_ARRAY(build->scratch, RowId, cpu.count);
    for (RowId id = 0; id < cpu.count; id++) {
        RowId frame = stack_profile_callsite_frame_id(model, id), parent = cpu.nodes[id].parent;
        RowId row = parent == NO_ROW ? NO_ROW : innermost_rows[parent];
        bool has_symbols = stack_profile_frame_symbol_set_id(model, frame) != NO_ROW;
        for (RowId count = frame_functions_count(model, frame), i = count; i-- > 0;) {
            FrameFunction function = frame_functions_describe(&namer, frame, i);
            row = _call_node_append(build->result.tables[0],
                                    &(NodeRow){.parent_id = row,
                                               .callsite_id = id,
                                               .name = function.name,
                                               .mapping_name = function.mapping_name,
                                               .source_file = function.source_file,
                                               .line_number = function.line_number,
                                               .inlined = has_symbols ? i + 1 < count : CELL_NULL,
                                               .is_innermost = i == 0,
                                               .cpu_self = i == 0 ? cpu.nodes[id].self.samples : 0,
                                               .cpu_cumulative = cpu.nodes[id].total.samples,
                                               .any_self = i == 0 ? any.nodes[id].self.samples : 0,
                                               .any_cumulative = any.nodes[id].total.samples});
        }
        innermost_rows[id] = row;
    }
    return true;
}

const Derivation sample_tree_derived = {.build = derive, .specs = {&_call_node_spec}};
