#include "cli/options/target_options.h"

const Option target_options[] = {
    {"app", 'a', OPTION_TEXT, "PACKAGE", "An Android app"},
    {"user", 0, OPTION_TEXT, "ID", "The Android user whose app it is, such as a work profile"},
    {"device", 0, OPTION_TEXT, "SERIAL", "The device (default: ANDROID_SERIAL, or the only one)"},
    {"host", 0, OPTION_FLAG, NULL, "This machine"},
    {"duration", 't', OPTION_DURATION, "TIME",
     "How long; 0 is until Ctrl-C (default: 10s on a device)"},
    {"launch", 0, OPTION_FLAG, NULL, "Stop the app, and start it once recording"},
    {"activity", 0, OPTION_TEXT, "NAME", "Launch this activity instead of the launcher's"},
    {"wait-children", 0, OPTION_FLAG, NULL, "Go on until all that the command started has ended"},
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

static bool read_pids(const Invocation *call, RecordTarget *target, Error *err)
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

bool target_options_read(const Invocation *call, RecordRequest *request, Error *err)
{
    request->target = (RecordTarget){
        .host = option_given(call, "host"),
        .device = option_text(call, "device", NULL),
        .apps = option_all(call, "app"),
        .user = option_text(call, "user", NULL),
        .command = call->program.len ? call->program.items : NULL,
        .waits_for_children = option_given(call, "wait-children"),
        .system = option_given(call, "system"),
        .launch = option_given(call, "launch"),
        .activity = option_text(call, "activity", NULL),
    };
    request->has_duration = option_given(call, "duration") || option_given(call, "time");
    request->duration_ns = option_int(call, "duration", option_int(call, "time", 0));
    request->perf.simpleperf = option_text(call, "simpleperf", NULL);
    request->perf.ndk = option_text(call, "ndk", NULL);
    return read_pids(call, &request->target, err);
}
