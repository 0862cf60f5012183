/* The options that say what to record, and the rule that picks a device or this machine. */
#pragma once

#include "cli/command.h"
#include "record/android/android.h"

/* --app, --device, --host, --duration, --launch and --activity. */
extern const Option target_options[];
/* --pid and --system. */
extern const Option process_options[];
/* --simpleperf and --ndk. */
extern const Option simpleperf_options[];

typedef struct {
    bool on_host;
    HostTarget host;       /* Filled in if `on_host`, */
    AndroidTarget android; /* and this otherwise. Its duration defaults to ten seconds. */
    const char *title;     /* The app, command or processes, for the library. May be NULL. */
} Target;

/* For a command that lists `target_options`; it need not list `process_options`. */
bool target_read(const Invocation *call, Target *target, Error *err);

/* Fails if an option that the other kind of target needs was given. The lists end with NULL. */
bool target_check_options(const Invocation *call, const Target *target,
                          const char *const *host_only, const char *const *device_only, Error *err);

/* The target with `simpleperf_options` and --event. */
AndroidPerfOptions target_perf_options(const Invocation *call, const Target *target);
