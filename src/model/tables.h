/* The tables of every model. A schema_*.h file declares each one's columns. */
#pragma once

// clang-format off
#define MODEL_TABLES(X) \
    /* schema_core.h */ \
    X(process) X(thread) X(metadata) X(stats) X(warning) \
    /* schema_trace.h */ \
    X(cpu) X(sched) X(thread_state) X(spurious_sched_wakeup) X(track) X(slice) X(counter) X(flow) \
    X(track_state) \
    X(frame_timeline) X(android_logs) X(package_list) X(clock_snapshot) X(ftrace_event) \
    X(data_loss) X(sched_wakeup) \
    /* listings.h */ \
    X(listing) \
    /* schema_profile.h */ \
    X(stack_profile_mapping) X(stack_profile_frame) X(stack_profile_callsite) \
    X(stack_profile_symbol) X(perf_event) X(perf_sample) X(sample_task) X(sample_counter) \
    X(stack_sample_async_context) \
    /* schema_report.h */ \
    X(stated_figure) X(dumped_thread) \
    /* schema_symbols.h */ \
    X(added_name) \
    /* schema_heap.h */ \
    X(heap_dump) X(heap_profile_allocation) X(heap_graph_class) X(heap_graph_object) \
    X(heap_graph_reference) X(heap_graph_field_value) X(out_of_memory) X(profiler_smaps)
// clang-format on

#define MODEL_TABLE_ID(name) TABLE_##name,
typedef enum { MODEL_TABLES(MODEL_TABLE_ID) TABLE_COUNT } TableId;
