/* Tables of a system trace. A `dur` of -1 means that the end was not recorded. */
#pragma once

#include "model/model.h"

// clang-format off
#define CPU_COLUMNS(X, T) \
    X(T, cpu,        Int,  COL_PLAIN,    "Its number, which is also its id") \
    X(T, cluster_id, Int,  COL_PLAIN,    "Cores of one kind share a cluster") \
    X(T, processor,  Text, COL_NULLABLE, "Model name") \
    X(T, capacity,   Int,  COL_NULLABLE, "Relative speed, up to 1024") \
    X(T, arg_set_id, Ref,  COL_NULLABLE, "Its make and features")

#define SCHED_COLUMNS(X, T) \
    X(T, ts,        Int,  COL_SORTED,   "Start") \
    X(T, dur,       Int,  COL_PLAIN,    "-1 if unfinished") \
    X(T, cpu,       Int,  COL_INDEXED,  "CPU it ran on") \
    X(T, utid,      Ref,  COL_INDEXED,  "Thread that ran") \
    X(T, end_state, Text, COL_NULLABLE, "Its state afterwards: R, R+, S, D and so on") \
    X(T, priority,  Int,  COL_PLAIN,    "Kernel priority; lower runs first")

#define THREAD_STATE_COLUMNS(X, T) \
    X(T, ts,               Int,  COL_SORTED,   "Start") \
    X(T, dur,              Int,  COL_PLAIN,    "-1 if unfinished") \
    X(T, cpu,              Int,  COL_NULLABLE, "CPU, while Running") \
    X(T, utid,             Ref,  COL_INDEXED,  "The thread") \
    X(T, state,            Text, COL_PLAIN,    "Running, R, R+, S, D and so on") \
    X(T, io_wait,          Int,  COL_NULLABLE, "1 if it was blocked on I/O") \
    X(T, blocked_function, Text, COL_NULLABLE, "Kernel function it was blocked in") \
    X(T, waker_utid,       Ref,  COL_NULLABLE, "Thread that made it runnable") \
    X(T, waker_id,         Ref,  COL_NULLABLE, "The waker's state at that moment") \
    X(T, irq_context,      Int,  COL_NULLABLE, "1 if an interrupt woke it")

#define SPURIOUS_SCHED_WAKEUP_COLUMNS(X, T) \
    X(T, ts,              Int, COL_SORTED,   "When") \
    X(T, thread_state_id, Ref, COL_NULLABLE, "The state it was already in") \
    X(T, irq_context,     Int, COL_NULLABLE, "1 if an interrupt woke it") \
    X(T, utid,            Ref, COL_INDEXED,  "Thread that was woken") \
    X(T, waker_utid,      Ref, COL_PLAIN,    "Thread that woke it")

#define SCHED_WAKEUP_COLUMNS(X, T) \
    X(T, ts,          Int, COL_SORTED,   "When") \
    X(T, utid,        Ref, COL_INDEXED,  "Thread that was woken") \
    X(T, waker_utid,  Ref, COL_PLAIN,    "Thread that was running where the event happened") \
    X(T, cpu,         Int, COL_PLAIN,    "CPU it happened on") \
    X(T, irq_context, Int, COL_NULLABLE, "1 if an interrupt woke it; null if the trace does not say")

#define TRACK_COLUMNS(X, T) \
    X(T, name,                 Text, COL_NULLABLE,               "Name") \
    X(T, type,                 Text, COL_PLAIN,                  "What it holds: thread_execution, cpu_frequency and so on") \
    X(T, is_counter,           Int,  COL_PLAIN,                  "1 for counters") \
    X(T, is_state,             Int,  COL_PLAIN,                  "1 for states") \
    X(T, unit,                 Text, COL_NULLABLE,               "A counter's unit") \
    X(T, utid,                 Ref,  COL_NULLABLE | COL_INDEXED, "Thread it belongs to") \
    X(T, upid,                 Ref,  COL_NULLABLE | COL_INDEXED, "Process it belongs to") \
    X(T, cpu,                  Int,  COL_NULLABLE,               "CPU it belongs to") \
    X(T, parent_id,            Ref,  COL_NULLABLE,               "Track it is shown under") \
    X(T, dimension_arg_set_id, Ref,  COL_NULLABLE,               "What tells it from others of its type") \
    X(T, source_arg_set_id,    Ref,  COL_NULLABLE,               "Further details") \
    X(T, track_group_id,       Ref,  COL_NULLABLE,               "Shared by the lanes of one logical track")

#define SLICE_COLUMNS(X, T) \
    X(T, ts,         Int,  COL_SORTED,                 "Start") \
    X(T, dur,        Int,  COL_PLAIN,                  "0 for an instant, -1 if unfinished") \
    X(T, track_id,   Ref,  COL_INDEXED,                "Its track") \
    X(T, category,   Text, COL_NULLABLE,               "Category") \
    X(T, name,       Text, COL_NULLABLE,               "Name") \
    X(T, depth,      Int,  COL_PLAIN,                  "How many slices enclose it") \
    X(T, parent_id,  Ref,  COL_NULLABLE | COL_INDEXED, "The slice that encloses it") \
    X(T, arg_set_id, Ref,  COL_NULLABLE,               "Its arguments") \
    X(T, thread_ts,  Int,  COL_NULLABLE,               "The thread's CPU time at the start") \
    X(T, thread_dur, Int,  COL_NULLABLE,               "CPU time that the thread spent in it")

#define COUNTER_COLUMNS(X, T) \
    X(T, ts,         Int,  COL_SORTED,   "When") \
    X(T, track_id,   Ref,  COL_INDEXED,  "Its track") \
    X(T, value,      Real, COL_PLAIN,    "The value from then on") \
    X(T, arg_set_id, Ref,  COL_NULLABLE, "Its arguments")

#define TRACK_STATE_COLUMNS(X, T) \
    X(T, ts,         Int,  COL_SORTED,   "Start") \
    X(T, dur,        Int,  COL_PLAIN,    "-1 if unfinished") \
    X(T, track_id,   Ref,  COL_INDEXED,  "Its track") \
    X(T, category,   Text, COL_NULLABLE, "Category") \
    X(T, value,      Text, COL_PLAIN,    "The state") \
    X(T, arg_set_id, Ref,  COL_NULLABLE, "Its arguments")

#define FLOW_COLUMNS(X, T) \
    X(T, slice_out,  Ref, COL_INDEXED,  "Slice it leaves") \
    X(T, slice_in,   Ref, COL_INDEXED,  "Slice it enters") \
    X(T, trace_id,   Int, COL_NULLABLE, "The id it had in the recording") \
    X(T, arg_set_id, Ref, COL_NULLABLE, "Its arguments")

#define FRAME_TIMELINE_COLUMNS(X, T) \
    X(T, slice_id,            Ref,  COL_SORTED,   "Slice with its times") \
    X(T, is_actual,           Int,  COL_PLAIN,    "1 for what happened, 0 for what was expected") \
    X(T, upid,                Ref,  COL_INDEXED,  "The app, or the compositor") \
    X(T, display_frame_token, Int,  COL_NULLABLE, "The compositor's frame") \
    X(T, surface_frame_token, Int,  COL_NULLABLE, "The app's frame; null on a display frame") \
    X(T, layer_name,          Text, COL_NULLABLE, "The app's layer") \
    X(T, present_type,        Text, COL_NULLABLE, "On time, late, early or dropped") \
    X(T, on_time_finish,      Int,  COL_NULLABLE, "1 if its work met the deadline") \
    X(T, gpu_composition,     Int,  COL_NULLABLE, "1 if the GPU composed it") \
    X(T, jank_bits,           Int,  COL_NULLABLE, "The jank types as recorded") \
    X(T, jank_type,           Text, COL_NULLABLE, "The jank types' names") \
    X(T, jank_severity_type,  Text, COL_NULLABLE, "None, Partial, Full or Unknown") \
    X(T, prediction_type,     Text, COL_NULLABLE, "Whether its deadline was still known") \
    X(T, jank_tag,            Text, COL_NULLABLE, "Who is at fault")

#define ANDROID_LOGS_COLUMNS(X, T) \
    X(T, ts,   Int,  COL_SORTED,   "When") \
    X(T, utid, Ref,  COL_INDEXED,  "Thread that logged") \
    X(T, prio, Int,  COL_PLAIN,    "2 verbose, 3 debug, 4 info, 5 warning, 6 error, 7 fatal") \
    X(T, tag,  Text, COL_NULLABLE, "Tag") \
    X(T, msg,  Text, COL_PLAIN,    "Message")

#define PACKAGE_LIST_COLUMNS(X, T) \
    X(T, package_name,           Text, COL_PLAIN, "Package") \
    X(T, uid,                    Int,  COL_PLAIN, "Its Unix user") \
    X(T, debuggable,             Int,  COL_PLAIN, "1 for a debug build") \
    X(T, profileable_from_shell, Int,  COL_PLAIN, "1 if adb may profile it") \
    X(T, version_code,           Int,  COL_PLAIN, "Version")

#define CLOCK_SNAPSHOT_COLUMNS(X, T) \
    X(T, ts,          Int,  COL_PLAIN,    "When, on the recording's clock") \
    X(T, clock_id,    Int,  COL_PLAIN,    "The other clock") \
    X(T, clock_name,  Text, COL_NULLABLE, "Its name, if built in") \
    X(T, clock_value, Int,  COL_PLAIN,    "What it read") \
    X(T, snapshot_id, Int,  COL_PLAIN,    "Shared by clocks that were read together")

#define FTRACE_EVENT_COLUMNS(X, T) \
    X(T, ts,           Int,  COL_SORTED,   "When") \
    X(T, name,         Text, COL_PLAIN,    "Event") \
    X(T, cpu,          Int,  COL_PLAIN,    "CPU it happened on") \
    X(T, utid,         Ref,  COL_INDEXED,  "Thread that was running") \
    X(T, arg_set_id,   Ref,  COL_NULLABLE, "Its fields") \
    X(T, common_flags, Int,  COL_PLAIN,    "The kernel's interrupt and preemption flags")

#define DATA_LOSS_COLUMNS(X, T) \
    X(T, what,     Text, COL_PLAIN,    "The kind of data that is missing") \
    X(T, cpu,      Int,  COL_NULLABLE, "The CPU concerned") \
    X(T, start_ts, Int,  COL_NULLABLE, "Start of the gap; null if at the recording's start") \
    X(T, end_ts,   Int,  COL_NULLABLE, "End of the gap; null if at the recording's end")
// clang-format on

MODEL_TABLE(cpu, CpuRow, CPU_COLUMNS)
MODEL_TABLE(sched, SchedRow, SCHED_COLUMNS)
MODEL_TABLE(thread_state, ThreadStateRow, THREAD_STATE_COLUMNS)
MODEL_TABLE(spurious_sched_wakeup, SpuriousWakeupRow, SPURIOUS_SCHED_WAKEUP_COLUMNS)
MODEL_TABLE(sched_wakeup, SchedWakeupRow, SCHED_WAKEUP_COLUMNS)
MODEL_TABLE(track, TrackRow, TRACK_COLUMNS)
MODEL_TABLE(slice, SliceRow, SLICE_COLUMNS)
MODEL_TABLE(counter, CounterRow, COUNTER_COLUMNS)
MODEL_TABLE(track_state, TrackStateRow, TRACK_STATE_COLUMNS)
MODEL_TABLE(flow, FlowRow, FLOW_COLUMNS)
MODEL_TABLE(frame_timeline, FrameTimelineRow, FRAME_TIMELINE_COLUMNS)
MODEL_TABLE(android_logs, AndroidLogRow, ANDROID_LOGS_COLUMNS)
MODEL_TABLE(package_list, PackageRow, PACKAGE_LIST_COLUMNS)
MODEL_TABLE(clock_snapshot, ClockSnapshotRow, CLOCK_SNAPSHOT_COLUMNS)
MODEL_TABLE(ftrace_event, FtraceEventRow, FTRACE_EVENT_COLUMNS)
MODEL_TABLE(data_loss, DataLossRow, DATA_LOSS_COLUMNS)
