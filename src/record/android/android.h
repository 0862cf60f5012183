/* Recording from an Android device, through the user's adb.
 *
 * A call blocks until its duration passes or the monitor is asked to stop, and keeps the
 * recording in both cases; a stop before recording has started is ERROR_CANCELLED. Whatever it
 * put on the device is gone when it returns, except a recording that could not be pulled: the
 * error then names that, for android_fetch. `output` appears whole or not at all.
 * A zero or NULL option means its default. Results live in the arena. Calls on different
 * threads are independent. */
#pragma once

#include "record/android/driver.h"
#include "record/config/request.h"
#include "record/host/host.h"

typedef struct {
    const char *serial; /* Default: ANDROID_SERIAL, or the only device. */
    const char *app;
    const char *user; /* The id of the user whose `app` it is. Default: the one for whom it runs. */
    const int32_t *pids;
    size_t pid_count;
    bool system;
    bool launch;          /* Stop `app`, start recording, then start it. */
    const char *activity; /* What to start. Default: the launcher's activity. */
    int64_t duration_ns;  /* Zero is no limit. */
    AndroidDriver driver;
} AndroidTarget;

typedef struct {
    const char *app;   /* NULL if none was watched. */
    const char *death; /* "crashed in native code". NULL if it lived, or was stopped on purpose. */
} AndroidAppFate;

typedef struct {
    const char *device; /* "Pixel 8 (Android 14)" */
    int64_t elapsed_ns;
    AndroidAppFate app_fate;
} AndroidResult;

/* CPU profiles and event counts, through simpleperf. */

typedef struct {
    AndroidTarget target;
    StringList events;
    const char *simpleperf; /* A binary to push. Default: the device's, else an NDK's. */
    const char *ndk;        /* An NDK to push it from. */
} AndroidPerfOptions;

typedef struct {
    AndroidPerfOptions perf; /* The default event is cpu-cycles, or cpu-clock without counters. */
    const char *output;
    uint64_t frequency;     /* Default: 1,000 samples a second. */
    uint64_t period;        /* Events a sample, instead of `frequency`. */
    const char *call_graph; /* "dwarf" (the default), "fp" or "none". */
    bool off_cpu;
} AndroidCpuOptions;

bool android_record_cpu(Arena *arena, const AndroidCpuOptions *options, Monitor *monitor,
                        AndroidResult *result, Error *err);
/* ART's trace of every Java call instead or, with a frequency, of its own samples. */
bool android_record_methods(Arena *arena, const AndroidCpuOptions *options, Monitor *monitor,
                            AndroidResult *result, Error *err);
bool android_stat(Arena *arena, const AndroidPerfOptions *options, Monitor *monitor,
                  HostCounts *counts, Error *err);
bool android_list_events(Arena *arena, const AndroidPerfOptions *options, Monitor *monitor,
                         HostEvents *events, Error *err);

/* System traces and heap profiles, through Perfetto. */

typedef struct {
    const char *serial;
    TraceRequest request;
    bool launch; /* The request's first app, as in AndroidTarget. The startup preset implies it. */
    const char *activity;
    const char *user;
    AndroidDriver driver; /* Then the startup preset launches nothing. */
    const char *output;
    const char *tracebox; /* A binary to push. Needed before Android 9. */
    bool boot;            /* Reboot the device and trace that. */
} AndroidTraceOptions;

bool android_record_trace(Arena *arena, const AndroidTraceOptions *options, Monitor *monitor,
                          AndroidResult *result, Error *err);

/* The config that a device at this API level would be sent. Needs no device. NULL on failure. */
Config *android_plan_trace(Arena *arena, const AndroidTraceOptions *options, int api,
                           Monitor *monitor, Error *err);

/* Pulls a file. If an earlier call left it there, its recorder is stopped first, and all that
 * the call put on the device is removed afterwards. */
bool android_fetch(Arena *arena, const char *serial, const char *path_on_device, const char *output,
                   Monitor *monitor, AndroidResult *result, Error *err);

/* Finding devices. */

typedef struct {
    const char *serial;
    const char *state; /* adb's word: "device", "unauthorized", "offline"... */
    /* The rest is known only for a device that answers; `api` is otherwise zero. */
    const char *model, *release, *abi;
    int api;
    bool is_emulator;
    bool is_root;  /* adbd runs as root. */
    bool is_debug; /* A userdebug or eng build. */
} AndroidDevice;

typedef VEC(AndroidDevice) AndroidDevices;

/* ERROR_NOT_FOUND if adb is not installed. */
bool android_list_devices(Arena *arena, AndroidDevices *devices, Error *err);

/* What can be recorded on a listed device, and of `app` unless that is NULL. Changes nothing. */
HostChecks android_check(Arena *arena, const AndroidDevice *device, const char *app,
                         const char *user);
