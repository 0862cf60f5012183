#include "cli/record/recording_flow.h"

#include "analysis/summary/summary.h"
#include "cli/terminal.h"
#include "codec/escape.h"
#include "record/request/review.h"

const Option recording_options[] = {
    {"output", 'o', OPTION_OUTPUT, "FILE", "Write the recording here instead of into the library"},
    {"name", 0, OPTION_TEXT, "TEXT", "A label for the recording in the library"},
    {"no-summary", 0, OPTION_FLAG, NULL, "Do not print the summary at the end"},
    {0},
};

const Option dry_run_options[] = {
    {"dry-run", 0, OPTION_OPTIONAL_CHOICE, "text|binary", "Only print the config; needs no device"},
    {"api", 0, OPTION_INT, "LEVEL", "The API level that --dry-run assumes (default: the newest)",
     API_ANDROID_5, INT16_MAX},
    {0},
};

static void write_words(Out *out, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        out_byte(out, ' ');
        escape_shell(out, bytes_of(words[i]));
    }
}

const char *recording_flow_command_line(const Invocation *call)
{
    Out *out = out_to_memory(call->arena);
    out_printf(out, "sonde %s", call->command->name);
    write_words(out, call->arguments.items, call->arguments.len);
    for (size_t i = 0; i < call->given.len; i++) {
        const GivenOption *given = &call->given.items[i];
        out_printf(out, " --%s", given->option->name);
        if (given->option->kind != OPTION_FLAG && given->text) {
            out_byte(out, '=');
            escape_shell(out, bytes_of(given->text));
        }
    }
    if (call->program.len)
        out_text(out, " --");
    write_words(out, call->program.items, call->program.len);
    return out_cstring(out);
}

bool recording_flow_record(RecordingFlow *flow, RecordRequest request, Error *err)
{
    Invocation *call = flow->call;
    request.output = option_text(call, "output", NULL);
    request.name = option_text(call, "name", NULL);
    request.origin = recording_flow_command_line(call);
    flow->request = request;
    terminal_catch_interrupts();
    bool ok = record_run(call->arena, &request, call->monitor, &flow->result, err);
    out_bytes(call->out, flow->result.instruments.command_output);
    out_flush(call->out);
    /* The Ctrl-C that ended the recording must not cancel reading it. */
    atomic_store(&call->monitor->stop_requested, false);
    return ok;
}

const Model *recording_flow_open(RecordingFlow *flow, Error *err)
{
    const RecordResult *result = &flow->result;
    if (!flow->model)
        flow->model = open_recording(flow->call, result->id ? result->id : result->path, err);
    return flow->model;
}

static bool print_summary(RecordingFlow *flow, Error *err)
{
    Invocation *call = flow->call;
    const Model *model = recording_flow_open(flow, err);
    if (!model)
        return false;
    SummaryOptions options = {.app = flow->result.app, .rows = SUMMARY_DEFAULT_ROWS};
    const Document *summary = summary_of(call->arena, model, &options, err);
    if (!summary && options.app) {
        monitor_warn(call->monitor, "%s is not in the recording", options.app);
        options.app = NULL;
        summary = summary_of(call->arena, model, &options, err);
    }
    if (!summary)
        return false;
    document_write(summary, call->out, call->style);
    out_flush(call->out);
    return true;
}

static bool review(RecordingFlow *flow, Error *err)
{
    if (!record_needs_review(&flow->request, &flow->result))
        return true;
    const Model *model = recording_flow_open(flow, err);
    if (model)
        record_review(flow->call->arena, &flow->request, &flow->result, model, flow->call->monitor);
    return model != NULL;
}

void recording_flow_summarise(RecordingFlow *flow)
{
    Error failure;
    bool ok = review(flow, &failure) &&
              (option_given(flow->call, "no-summary") || print_summary(flow, &failure));
    if (!ok && failure.kind != ERROR_CANCELLED)
        monitor_warn(flow->call->monitor, "no summary: %s", failure.message);
}

static bool print_config(const Invocation *call, const RecordRequest *request, Error *err)
{
    RecordPlatform platform;
    if (!record_check(call->arena, request, call->monitor, &platform, err))
        return false;
    if (platform != PLATFORM_ANDROID)
        return error_set(err, ERROR_USAGE, "--dry-run works only on an Android device");
    int64_t api = option_int(call, "api", API_NEWEST);
    const Config *config = record_plan_config(call->arena, request, (int)api, call->monitor, err);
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

bool recording_flow_trace(Invocation *call, const RecordRequest *request, Error *err)
{
    if (option_given(call, "dry-run"))
        return print_config(call, request, err);
    if (option_given(call, "api"))
        return error_set(err, ERROR_USAGE, "--api is for --dry-run; a device tells its own level");
    RecordingFlow flow = {.call = call};
    if (!recording_flow_record(&flow, *request, err))
        return false;
    recording_flow_summarise(&flow);
    return true;
}
