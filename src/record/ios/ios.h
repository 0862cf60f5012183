/* Records iOS simulators, and the Mac itself, through Xcode's xcrun. Results live in the arena that
 * is passed. */
#pragma once

#include "base/monitor.h"
#include "base/vec.h"
#include "record/host/command_end.h"

typedef struct {
    const char *udid, *name;
    const char *runtime; /* "iOS 17.0" */
} Simulator;

typedef VEC(Simulator) SimulatorList;

/* Whether xcrun is in PATH. Without it, everything below fails with ERROR_NOT_FOUND. */
bool ios_has_tools(Arena *arena);
bool ios_list_booted(Arena *arena, SimulatorList *simulators, Error *err);
/* Fails, with the command that fixes it, only if Developer Mode is known to be off. */
bool ios_check_developer_mode(Arena *arena, Error *err);
bool ios_list_templates(Arena *arena, StringList *names, Error *err);
/* The template that samples "cpu-clock" or "cpu-cycles". NULL for any other event. */
const char *ios_template_for_event(const char *event);

typedef struct {
    const char *device;     /* A UDID or name. NULL means the only booted simulator. */
    const char *app;        /* A bundle id, or NULL for all processes. */
    bool launch;            /* Start the app rather than attach to it. */
    bool through_mac;       /* Record the whole Mac, where simulators' processes also run. */
    const char *template;   /* A listed name in any letter case, or a .tracetemplate file. */
    int64_t duration_ns;    /* Zero is until a stop is requested. */
    int64_t timeout_ns;     /* For xctrace to start, and again to save. */
    const char *trace_path; /* Must not exist. */

    /* Instead of a simulator: a command, or else a process, or else all of the Mac's. */
    struct {
        bool is_target;
        const char *const *command; /* Ends with NULL. */
        int32_t pid;
    } mac;
} IosOptions;

typedef struct {
    Simulator simulator;
    int64_t pid; /* Of the app, if it was running already; else zero. */
    int64_t elapsed_ns;
    const char *errors; /* What xctrace said, if it reported any. The trace may still be good. */
    Bytes output;       /* What the command printed. */
    bool was_stopped;   /* By the monitor. */
} IosResult;

/* A stop from `monitor` ends the recording early and keeps it. */
bool ios_record(Arena *arena, const IosOptions *options, Monitor *monitor, IosResult *result,
                Error *err);

typedef struct {
    bool has_samples;
    CommandEnd command; /* Of the program that xctrace launched, as far as the trace says. */
} IosExport;

/* Writes the trace's samples as XML. If its template takes none, that is its table of contents
 * instead. The trace is never changed. */
bool ios_export(Arena *arena, const char *trace_path, const char *xml_path, IosExport *exported,
                Error *err);

/* Fails if xctrace reported errors and the export has no sample. With samples, warns of them. */
bool ios_judge_errors(Arena *arena, const IosResult *result, const char *xml_path, Monitor *monitor,
                      Error *err);
