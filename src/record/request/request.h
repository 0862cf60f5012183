/* What to record, where and into which file. The command line and the web app each fill in a
 * RecordRequest; only this module checks it, gives it defaults and runs it.
 *
 *     RecordRequest request = {.kind = RECORD_CPU, .target.command = argv, .name = "before"};
 *     RecordResult result;
 *     return record_run(arena, &request, monitor, &result, err);
 *
 * A zero or NULL field means its default. A request is never changed, so it can be run again.
 * A new field is checked in check.c and passed to its recorder in recorders.c. */
#pragma once

#include "record/android/driver.h"
#include "record/config/request.h"
#include "record/host/host.h"

typedef enum {
    RECORD_CPU,
    RECORD_TRACE,
    RECORD_HEAP,
    RECORD_JAVA_HEAP,
    RECORD_INSTRUMENTS,
    RECORD_COUNTS, /* Gives RecordResult.counts, and no file. */
} RecordKind;

typedef enum {
    PLATFORM_HOST,
    PLATFORM_ANDROID,
    PLATFORM_SIMULATOR,
    PLATFORM_MAC, /* This machine, where only Instruments can take a CPU profile of it. */
} RecordPlatform;

static inline bool record_uses_instruments(RecordPlatform platform)
{
    return platform == PLATFORM_SIMULATOR || platform == PLATFORM_MAC;
}

/* Instruments records a simulator. Otherwise `device` or an app means an Android device, and then
 * `host`, a command or a pid means this machine. What is left means a device, except that `system`
 * means this machine when none is attached. */
typedef struct {
    bool host;
    const char *device;         /* A serial, or a simulator's UDID or name. */
    StringList apps;            /* Perfetto takes them all, and other recorders the last. */
    const char *user;           /* The id of the Android user whose app it is. */
    const char *const *command; /* Ends with NULL. No shell runs it. */
    bool waits_for_children;    /* Record until all that the command started has ended too. */
    bool is_silent;             /* The command's standard streams are /dev/null. */
    const int32_t *pids;
    size_t pid_count;
    bool system;
    bool launch;          /* Stop the app, and start it once recording. */
    const char *activity; /* Implies `launch`. */
    AndroidDriver driver; /* For a trace or a CPU profile of a device. */
} RecordTarget;

typedef struct {
    RecordKind kind;
    RecordTarget target;
    bool has_duration;   /* Default: as long as a command or process here lives, else 10 s. */
    int64_t duration_ns; /* Zero is until the monitor is asked to stop. */
    uint64_t buffer_bytes;
    bool shows_progress; /* Also while a command runs, since the monitor is not on its terminal. */

    /* RECORD_CPU. RECORD_COUNTS reads `events`, `simpleperf` and `ndk`. */
    struct {
        StringList events;
        uint64_t frequency, period;
        const char *call_graph; /* "fp", "dwarf" or "none". */
        uint32_t stack_bytes;
        bool off_cpu;
        bool methods; /* A method trace, which takes only `frequency`. */
        const char *simpleperf, *ndk;
    } perf;

    /* RECORD_TRACE. Its apps, pids, duration, buffer and heap are taken from the other fields. */
    TraceRequest trace;
    const char *tracebox;
    bool boot;

    struct {
        uint64_t interval_bytes;
        int64_t every_ns;
        bool with_bitmaps; /* RECORD_JAVA_HEAP: their pixels too. */
    } heap;

    struct {
        const char *template;
        bool through_mac;
        int64_t timeout_ns;
    } instruments;

    const char *output; /* Default: a new library entry, which the next three describe. */
    const char *name;   /* The user's label. */
    const char *title;  /* Default: the app, the command's program or the pids. */
    const char *origin; /* The command line that makes this recording. */
} RecordRequest;

typedef struct {
    RecordPlatform platform;
    const char *path;
    const char *id; /* Of the library entry. NULL with `output`. */
    int64_t elapsed_ns;
    /* How the run itself failed, though it was recorded: "the command exited with status 1".
     * NULL if the recorder saw nothing wrong; analysis/facts/outcome.h also reads the trace. */
    const char *failure;
    bool never_ran;    /* A shell said that it could not find or run a program. */
    const char *app;   /* The name or pid that singles out the target among others, or NULL. */
    HostCounts counts; /* RECORD_COUNTS. */
    struct {
        const char *trace_path; /* Also set if only the export of its samples failed. */
        bool has_samples;       /* Otherwise `path` holds only a table of contents. */
        Bytes command_output;   /* On a Mac, what the command printed. */
    } instruments;
} RecordResult;

/* Finds every fault that takes no device to find, as ERROR_USAGE, and says where the request would
 * run. record_run does this itself. */
bool record_check(Arena *arena, const RecordRequest *request, Monitor *monitor,
                  RecordPlatform *platform, Error *err);

/* Blocks until the target exits, the duration passes or the monitor is asked to stop, and keeps the
 * recording in each case. An earlier file at `output` stays until the new one is finished.
 * The result lives in `arena`: to run many requests, give each a child arena. */
bool record_run(Arena *arena, const RecordRequest *request, Monitor *monitor, RecordResult *result,
                Error *err);

/* The Perfetto config that a device at this API level would get. NULL on failure. */
Config *record_plan_config(Arena *arena, const RecordRequest *request, int api, Monitor *monitor,
                           Error *err);

/* The events that the device or app of the request can count, or else this machine. */
bool record_list_events(Arena *arena, const RecordRequest *request, Monitor *monitor,
                        HostEvents *events, Error *err);

/* Instruments leaves NAME.trace and NAME.xml, and `path` may be either. Returns the second. */
const char *record_instruments_export_path(Arena *arena, const char *path);
