/* The fields of Perfetto's TraceConfig that are read back from a trace. The recorder's tables
 * (record/config/schema.h) have the rest. */
#pragma once

/* TraceConfig, and each of its data sources. */
enum {
    TRACE_CONFIG_DATA_SOURCES = 2,
    TRACE_CONFIG_DURATION_MS = 3,
    TRACE_CONFIG_SESSION_NAME = 22,
    TRACE_CONFIG_UUID_HIGH = 27,
    TRACE_CONFIG_UUID_LOW = 28,
};
enum { DATA_SOURCE_CONFIG = 1 };

/* DataSourceConfig */
enum {
    SOURCE_CONFIG_NAME = 1,
    SOURCE_CONFIG_FTRACE = 100,
    SOURCE_CONFIG_HEAPPROFD = 105,
    SOURCE_CONFIG_JAVA_HPROF = 110,
};

/* FtraceConfig, HeapprofdConfig and JavaHprofConfig */
enum { FTRACE_CONFIG_EVENTS = 1, FTRACE_CONFIG_CATEGORIES = 2, FTRACE_CONFIG_APPS = 3 };
enum { HEAPPROFD_CONFIG_PROCESSES = 2 };
enum { JAVA_HPROF_CONFIG_PROCESSES = 1 };
