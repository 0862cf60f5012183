/* Recording on this machine needs Linux. */
#include "record/host/host.h"

#define ALTERNATIVES                                                                               \
    "Record an Android device with --app or --device, or an iOS simulator with `sonde "            \
    "instruments`."

const bool host_can_record = false;

static bool refuse(const char *job, Error *err)
{
    error_set(err, ERROR_UNSUPPORTED, "%s on this machine needs Linux", job);
    return error_hint(err, ALTERNATIVES);
}

bool host_record_cpu(Arena *arena, const HostCpuOptions *options, Monitor *monitor,
                     HostResult *result, Error *err)
{
    (void)arena, (void)options, (void)monitor, (void)result;
    error_set(err, ERROR_UNSUPPORTED,
              "profiling the CPU on this machine needs Linux, or a Mac with Xcode");
    return error_hint(err, ALTERNATIVES);
}

bool host_stat(Arena *arena, const HostStatOptions *options, Monitor *monitor, HostCounts *counts,
               Error *err)
{
    (void)arena, (void)options, (void)monitor, (void)counts;
    return refuse("counting events", err);
}

bool host_list_events(Arena *arena, Monitor *monitor, HostEvents *events, Error *err)
{
    (void)arena, (void)monitor, (void)events;
    return refuse("counting events", err);
}

bool host_record_trace(Arena *arena, const HostTraceOptions *options, Monitor *monitor,
                       HostResult *result, Error *err)
{
    (void)arena, (void)options, (void)monitor, (void)result;
    return refuse("tracing the system", err);
}

bool host_record_heap(Arena *arena, const HostHeapOptions *options, Monitor *monitor,
                      HostResult *result, Error *err)
{
    (void)arena, (void)options, (void)monitor, (void)result;
    return refuse("profiling a heap", err);
}

HostChecks host_check(Arena *arena)
{
    HostChecks checks = {0};
    VEC_PUSH(arena, &checks, (HostCheck){"Recording", false, "needs Linux", ALTERNATIVES});
    return checks;
}
