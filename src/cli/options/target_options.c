#include "cli/options/target_options.h"

#include "base/clock.h"

#define DEFAULT_DEVICE_DURATION (10 * NS_PER_SECOND)

const Option target_options[] = {
    {"app", 'a', OPTION_TEXT, "PACKAGE", "An Android app"},
    {"device", 0, OPTION_TEXT, "SERIAL", "The device (default: ANDROID_SERIAL, or the only one)"},
    {"host", 0, OPTION_FLAG, NULL, "This machine"},
    {"duration", 't', OPTION_DURATION, "TIME",
     "How long; 0 is until Ctrl-C (default: 10s on a device)"},
    {"launch", 0, OPTION_FLAG, NULL, "Stop the app, and start it once recording"},
    {"activity", 0, OPTION_TEXT, "NAME", "Launch this activity instead of the launcher's"},
    {0},
};

const Option process_options[] = {
    {"pid", 'p', OPTION_TEXT, "PID,...", "Running processes"},
    {"system", 0, OPTION_FLAG, NULL,
     "Every process of the device, or without one, of this machine"},
    {0},
};

const Option simpleperf_options[] = {
    {"simpleperf", 0, OPTION_TEXT, "FILE", "Push this simpleperf instead of using the device's"},
    {"ndk", 0, OPTION_TEXT, "FOLDER", "Push the simpleperf of this NDK"},
    {0},
};

static bool read_pids(const Invocation *call, HostTarget *target, Error *err)
{
    StringList words = option_split(call, "pid");
    int32_t *pids = ARENA_ARRAY(call->arena, int32_t, words.len);
    for (size_t i = 0; i < words.len; i++) {
        int64_t pid;
        if (!bytes_to_int(bytes_trim(bytes_of(words.items[i])), &pid) || pid < 1 || pid > INT32_MAX)
            return error_set(err, ERROR_USAGE, "--pid takes process ids, not \"%s\"",
                             words.items[i]);
        pids[i] = (int32_t)pid;
    }
    target->pids = pids;
    target->pid_count = words.len;
    return true;
}

static const char *describe(const Invocation *call)
{
    if (option_given(call, "app"))
        return option_text(call, "app", NULL);
    if (call->program.len)
        return arena_cstring(call->arena, bytes_basename(bytes_of(call->program.items[0])));
    if (option_given(call, "system"))
        return "system";
    if (option_given(call, "pid"))
        return arena_printf(call->arena, "pid %s", option_text(call, "pid", NULL));
    return NULL;
}

/* --system alone says nothing of where, so it means a device only if there is one. */
static bool system_means_host(const Invocation *call)
{
    const char *serial = getenv("ANDROID_SERIAL");
    AndroidDevices devices = {0};
    Error failure;
    if ((serial && *serial) ||
        (android_list_devices(call->arena, &devices, &failure) ? devices.len > 0
                                                               : failure.kind != ERROR_NOT_FOUND))
        return false;
    monitor_info(call->monitor, "No Android device is attached, so --system means this machine.");
    return true;
}

bool target_read(const Invocation *call, Target *target, Error *err)
{
    HostTarget common = {.system = option_given(call, "system")};
    if (!read_pids(call, &common, err))
        return false;
    bool device = option_given(call, "device") || option_given(call, "app");
    bool host = option_given(call, "host") || call->program.len > 0;
    if (device && host)
        return error_set(err, ERROR_USAGE,
                         "%s means this machine, but --%s means a device\nGive only one of them.",
                         call->program.len ? "a command after --" : "--host",
                         option_given(call, "app") ? "app" : "device");
    bool launch = option_given(call, "launch") || option_given(call, "activity");
    if (launch && !option_given(call, "app"))
        return error_set(err, ERROR_USAGE, "there is no app to launch\nAdd --app PACKAGE.");

    if (!device && !host)
        host = common.pid_count || (common.system && system_means_host(call));
    *target = (Target){.on_host = host, .title = describe(call)};
    if (target->on_host) {
        target->host = common;
        target->host.command = call->program.len ? call->program.items : NULL;
        target->host.duration_ns = option_int(call, "duration", 0);
        return true;
    }
    target->android = (AndroidTarget){
        .serial = option_text(call, "device", NULL),
        .app = option_text(call, "app", NULL),
        .pids = common.pids,
        .pid_count = common.pid_count,
        .system = common.system,
        .launch = launch,
        .activity = option_text(call, "activity", NULL),
        .duration_ns = option_int(call, "duration", DEFAULT_DEVICE_DURATION),
    };
    return true;
}

bool target_check_options(const Invocation *call, const Target *target,
                          const char *const *host_only, const char *const *device_only, Error *err)
{
    for (const char *const *name = target->on_host ? device_only : host_only; *name; name++)
        if (option_given(call, *name))
            return error_set(err, ERROR_USAGE, "--%s works only %s", *name,
                             target->on_host ? "on an Android device" : "on this machine");
    return true;
}

AndroidPerfOptions target_perf_options(const Invocation *call, const Target *target)
{
    return (AndroidPerfOptions){
        .target = target->android,
        .events = option_split(call, "event"),
        .simpleperf = option_text(call, "simpleperf", NULL),
        .ndk = option_text(call, "ndk", NULL),
    };
}
