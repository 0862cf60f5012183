#include "model/schema_trace.h"

TABLE_DEFINE(cpu, CPU_COLUMNS, "The CPUs")
TABLE_DEFINE(sched, SCHED_COLUMNS, "Each run of a thread on a CPU")
TABLE_DEFINE(thread_state, THREAD_STATE_COLUMNS, "What each thread was doing or waiting for")
TABLE_DEFINE(spurious_sched_wakeup, SPURIOUS_SCHED_WAKEUP_COLUMNS,
             "Wakeups of threads that were already awake")
TABLE_DEFINE(sched_wakeup, SCHED_WAKEUP_COLUMNS, "Wakeups that no sched_waking event announced")
TABLE_DEFINE(track, TRACK_COLUMNS, "The lanes that slices, counters and states lie on")
TABLE_DEFINE(slice, SLICE_COLUMNS, "Named, nested spans of time")
TABLE_DEFINE(counter, COUNTER_COLUMNS, "Values over time")
TABLE_DEFINE(track_state, TRACK_STATE_COLUMNS,
             "Named values over time, one at a time on each track")
TABLE_DEFINE(flow, FLOW_COLUMNS, "Links from one slice to another")
TABLE_DEFINE(frame_timeline, FRAME_TIMELINE_COLUMNS, "SurfaceFlinger's expected and actual frames")
TABLE_DEFINE(android_logs, ANDROID_LOGS_COLUMNS, "Logcat")
TABLE_DEFINE(package_list, PACKAGE_LIST_COLUMNS, "Installed Android packages")
TABLE_DEFINE(clock_snapshot, CLOCK_SNAPSHOT_COLUMNS, "Readings that relate clocks to each other")
TABLE_DEFINE(ftrace_event, FTRACE_EVENT_COLUMNS, "Every kernel event; filled on first use")
TABLE_DEFINE(data_loss, DATA_LOSS_COLUMNS, "Spans of time over which data is missing")
