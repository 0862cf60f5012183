/* What CPU profiles and event counts share: getting a simpleperf, aiming and running it. */
#pragma once

#include "record/android/job.h"
#include "record/android/launch.h"

typedef struct {
    Session *session;
    const AndroidPerfOptions *options;
    const char *program; /* On the device. */
    App app;             /* If the target names one. */
    Launch launch;       /* If it is to be launched. */
    Job job;
} Simpleperf;

/* Checks that the target can be profiled, and then gets simpleperf ready. */
bool simpleperf_prepare(Simpleperf *tool, Session *session, const AndroidPerfOptions *options,
                        Error *err);
/* Only gets it ready. */
bool simpleperf_install(Simpleperf *tool, Session *session, const AndroidPerfOptions *options,
                        Error *err);

/* Runs `simpleperf ARGUMENTS` on the target to its end, with the session's recording as output.
 * If the device lacks an event, the error is ERROR_UNSUPPORTED, and another try may follow. */
bool simpleperf_run(Simpleperf *tool, const char *arguments, Error *err);

/* " -e A,B", or "" without events. */
const char *simpleperf_event_option(const Simpleperf *tool, StringList events);
