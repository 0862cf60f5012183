#include "record/config/sources.h"

const DataSource data_sources[] = {
    {SOURCE_FTRACE, "kernel events", "ftrace_config", API_ANDROID_9, true},
    {SOURCE_PROCESSES, "process names", "process_stats_config", API_ANDROID_9, true},
    {SOURCE_SYSTEM_COUNTERS, "system counters", "sys_stats_config", API_ANDROID_10, true},
    {SOURCE_SYSTEM_INFO, "CPU descriptions", "system_info_config", API_ANDROID_11, true},
    {SOURCE_SAMPLES, "stack samples", "perf_event_config", API_ANDROID_11},
    {SOURCE_PACKAGES, "package lists", "packages_list_config", API_ANDROID_10, true},
    {SOURCE_LOGCAT, "logcat messages", "android_log_config", API_ANDROID_10, true},
    {SOURCE_NATIVE_HEAP, "native heap profiles", "heapprofd_config", API_ANDROID_10},
    {SOURCE_JAVA_HEAP, "Java heap graphs", "java_hprof_config", API_ANDROID_11},
    {SOURCE_JAVA_HEAP ".oom", "heap graphs at exhaustion", "java_hprof_config", API_ANDROID_14},
    {SOURCE_FRAMES, "frame timelines", NULL, API_ANDROID_12},
    {SOURCE_POWER, "battery counters", "android_power_config", API_ANDROID_10},
    {SOURCE_WAKELOCKS, "the owners of wakelocks", NULL, API_NEWEST},
    {"track_event", "track events", "track_event_config", API_ANDROID_9, true},
    {0},
};

const DataSource *data_source_named(Bytes name)
{
    for (const DataSource *source = data_sources; source->name; source++)
        if (bytes_is(name, source->name))
            return source;
    return NULL;
}

int android_version(int api)
{
    static const int first_levels[] = {21, 23, 24, 26, 28, 29, 30, 31}; /* From Android 5. */
    if (api >= API_ANDROID_13)
        return 13 + (api - API_ANDROID_13);
    int version = 4;
    for (size_t i = 0; i < COUNT_OF(first_levels); i++)
        version += api >= first_levels[i];
    return version;
}
