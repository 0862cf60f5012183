/* Field numbers of the messages in which Perfetto wraps kernel events. ftrace_catalog.h has the
 * events themselves. */
#pragma once

/* FtraceEventBundle */
enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_COMPACT_SCHED = 4,
    BUNDLE_CLOCK = 5,
    BUNDLE_CLOCK_READING = 6,
    BUNDLE_BOOT_READING = 7,
    BUNDLE_ERROR = 8,
    BUNDLE_LAST_READ_TS = 9,
    BUNDLE_PREVIOUS_END_TS = 10,
    BUNDLE_EVENT_DESCRIPTOR = 11,
};

/* CompactSched. All but the names are packed lists. */
enum {
    COMPACT_SWITCH_TS = 1,
    COMPACT_SWITCH_PREV_STATE = 2,
    COMPACT_SWITCH_TID = 3,
    COMPACT_SWITCH_PRIORITY = 4,
    COMPACT_COMMS = 5,
    COMPACT_SWITCH_COMM = 6,
    COMPACT_WAKING_TS = 7,
    COMPACT_WAKING_TID = 8,
    COMPACT_WAKING_TARGET_CPU = 9,
    COMPACT_WAKING_PRIORITY = 10,
    COMPACT_WAKING_COMM = 11,
    COMPACT_WAKING_FLAGS = 12,
    COMPACT_FIELD_LIMIT,
};

/* FtraceEvent. Its other fields are the FtraceIds. */
enum { KERNEL_EVENT_TIMESTAMP = 1, KERNEL_EVENT_TID = 2, KERNEL_EVENT_FLAGS = 5 };

/* GenericFtraceEvent, which carries its own names, and each of its fields. */
enum { GENERIC_NAME = 1, GENERIC_FIELDS = 2 };
enum { GENERIC_FIELD_NAME = 1, GENERIC_TEXT = 3, GENERIC_SIGNED = 4, GENERIC_UNSIGNED = 5 };

/* FtraceStats, its phases, and the counts of each CPU's buffer. */
enum {
    KERNEL_STATS_PHASE = 1,
    KERNEL_STATS_CPUS = 2,
    KERNEL_STATS_ATRACE_ERRORS = 5,
    KERNEL_STATS_UNKNOWN_EVENTS = 6,
    KERNEL_STATS_FAILED_EVENTS = 7,
    KERNEL_STATS_PRESERVE_BUFFER = 8,
};
typedef enum { KERNEL_STATS_AT_START = 1, KERNEL_STATS_AT_END = 2 } KernelStatsPhase;
enum {
    CPU_STATS_CPU = 1,
    CPU_STATS_ENTRIES = 2,
    CPU_STATS_OVERRUN = 3,
    CPU_STATS_COMMIT_OVERRUN = 4,
    CPU_STATS_BYTES = 5,
    CPU_STATS_DROPPED = 8,
    CPU_STATS_READ = 9,
};
