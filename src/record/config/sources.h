/* The data sources that Sonde knows, and the first API level that has each. */
#pragma once

#include "base/bytes.h"

enum {
    API_ANDROID_5 = 21,
    API_ANDROID_7 = 24,
    API_ANDROID_8 = 26,
    API_ANDROID_9 = 28,
    API_ANDROID_10 = 29,
    API_ANDROID_11 = 30,
    API_ANDROID_12 = 31,
    API_ANDROID_13 = 33,
    API_ANDROID_14 = 34,
    API_ANDROID_15 = 35,
    API_ANDROID_16 = 36,
    API_NEWEST = API_ANDROID_16,
};

#define SOURCE_FTRACE "linux.ftrace"
#define SOURCE_PROCESSES "linux.process_stats"
#define SOURCE_SYSTEM_COUNTERS "linux.sys_stats"
#define SOURCE_SYSTEM_INFO "linux.system_info"
#define SOURCE_SAMPLES "linux.perf"
#define SOURCE_PACKAGES "android.packages_list"
#define SOURCE_LOGCAT "android.log"
#define SOURCE_NATIVE_HEAP "android.heapprofd"
#define SOURCE_JAVA_HEAP "android.java_hprof"
#define SOURCE_POWER "android.power"
#define SOURCE_WAKELOCKS "android.app_wakelocks"
#define SOURCE_FRAMES "android.surfaceflinger.frametimeline"

typedef struct {
    const char *name;    /* NULL ends the list. */
    const char *title;   /* "frame timelines" */
    const char *section; /* The block that configures it, or NULL. */
    int since;
    bool in_tracebox; /* A pushed tracebox brings it to any device. */
} DataSource;

extern const DataSource data_sources[];

/* NULL if it is not known. */
const DataSource *data_source_named(Bytes name);

/* The Android version that has this API level: 12 for 31. */
int android_version(int api);
