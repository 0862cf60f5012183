#include "cli/record/device_trace.h"

const Option dry_run_options[] = {
    {"dry-run", 0, OPTION_OPTIONAL_CHOICE, "text|binary", "Only print the config; needs no device"},
    {"api", 0, OPTION_INT, "LEVEL", "The API level that --dry-run assumes (default: the newest)",
     API_ANDROID_5, INT16_MAX},
    {0},
};

static bool print_config(const Invocation *call, const AndroidTraceOptions *options, Error *err)
{
    int64_t api = option_int(call, "api", API_NEWEST);
    const Config *config = android_plan_trace(call->arena, options, (int)api, call->monitor, err);
    if (!config)
        return false;
    bool as_binary = option_int(call, "dry-run", 0) == 1;
    if (as_binary && config->needs_text)
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s has names that only the device can encode, so it is sent as text",
                         config->name);
    out_bytes(call->out, as_binary ? config_encode(config) : config_print(config));
    return true;
}

bool device_trace_run(RecordingFlow *flow, const Target *target, AndroidTraceOptions *options,
                      Error *err)
{
    const Invocation *call = flow->call;
    options->serial = target->android.serial;
    options->launch = target->android.launch;
    options->activity = target->android.activity;
    if (option_given(call, "dry-run"))
        return print_config(call, options, err);
    if (option_given(call, "api"))
        return error_set(err, ERROR_USAGE, "--api is for --dry-run; a device tells its own level");

    if (!recording_flow_begin(flow, options->request.heap.kind ? "heap.pftrace" : "trace.pftrace",
                              err))
        return false;
    flow->app = options->request.apps.len == 1 ? trace_request_app(&options->request) : NULL;
    options->output = flow->path;
    AndroidResult result;
    if (!android_record_trace(call->arena, options, call->monitor, &result, err))
        return false;
    recording_flow_note_device(flow, &result);
    return recording_flow_finish(flow, err);
}
