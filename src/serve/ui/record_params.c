#include "serve/ui/record_params.h"

#include "base/shell_words.h"
#include "base/units.h"

/* NULL if it is absent or blank. */
static const char *copy_param(Arena *arena, const HttpCall *call, const char *name)
{
    Bytes text = bytes_trim(bytes_of(http_param(call, name, "")));
    return text.len ? arena_cstring(arena, text) : NULL;
}

static bool read_duration(Arena *arena, const HttpCall *call, const char *name, int64_t *ns,
                          Error *err)
{
    const char *text = copy_param(arena, call, name);
    return !text || units_parse_duration(bytes_of(text), ns, err) || error_wrap(err, "%s", name);
}

static bool read_kind(const HttpCall *call, RecordKind *kind, Error *err)
{
    static const char *const names[] = {
        [RECORD_CPU] = "cpu",
        [RECORD_TRACE] = "trace",
        [RECORD_HEAP] = "heap",
        [RECORD_JAVA_HEAP] = "java-heap",
        [RECORD_INSTRUMENTS] = "instruments",
    };
    const char *name = http_param(call, "kind", "");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *kind = (RecordKind)i;
        if (strcmp(names[i], name) == 0)
            return true;
    }
    return error_set(err, ERROR_USAGE, "there is no kind of recording \"%s\"", name);
}

static bool read_device(Arena *arena, const HttpCall *call, RecordRequest *request, Error *err)
{
    Bytes device = bytes_of(copy_param(arena, call, "device"));
    if (device.len == 0)
        return error_set(err, ERROR_USAGE, "no device is named");
    request->target.host = bytes_is(device, DEVICE_HOST);
    if (bytes_eat(&device, DEVICE_SIMULATOR) != (request->kind == RECORD_INSTRUMENTS))
        return error_set(err, ERROR_USAGE,
                         "simulators, and only they, are recorded with Instruments");
    request->target.device = request->target.host ? NULL : arena_cstring(arena, device);
    return true;
}

static bool read_processes(Arena *arena, const HttpCall *call, RecordRequest *request, Error *err)
{
    RecordTarget *target = &request->target;
    const char *app = copy_param(arena, call, "app");
    if (app)
        VEC_PUSH(arena, &target->apps, app);

    int64_t pid = 0;
    if (!http_param_int(call, "pid", &pid, err))
        return false;
    if (pid < 0 || pid > INT32_MAX)
        return error_set(err, ERROR_USAGE, "there is no such pid");
    int32_t *pids = ARENA_NEW(arena, int32_t);
    *pids = (int32_t)pid;
    target->pids = pids;
    target->pid_count = pid != 0;

    const char *command = copy_param(arena, call, "command");
    target->system = !app && !pid && !command;
    request->title = target->system ? "Whole system" : command;
    if (command)
        target->command = shell_words(arena, command, err);
    return !command || target->command;
}

static bool read_trace(Arena *arena, const HttpCall *call, TraceRequest *trace, Error *err)
{
    if (call->body.len) {
        trace->config_name = "the config";
        trace->config = arena_copy(arena, call->body);
    }
    StringList presets = {0};
    for (Bytes rest = bytes_of(copy_param(arena, call, "preset")); rest.len > 0;)
        VEC_PUSH(arena, &presets, arena_cstring(arena, bytes_cut(&rest, ',')));
    return trace_presets_named(presets, &trace->presets, err);
}

bool record_params_read(Arena *arena, const HttpCall *call, RecordRequest *request, Error *err)
{
    *request = (RecordRequest){
        .target.launch = http_param_flag(call, "launch"),
        .target.waits_for_children = http_param_flag(call, "wait_children"),
        .target.user = copy_param(arena, call, "user"),
        .shows_progress = true,
        .perf.off_cpu = http_param_flag(call, "off_cpu"),
        .name = copy_param(arena, call, "name"),
        .origin = "sonde ui",
    };
    if (!read_kind(call, &request->kind, err) || !read_device(arena, call, request, err) ||
        !read_processes(arena, call, request, err) ||
        !read_trace(arena, call, &request->trace, err) ||
        !read_duration(arena, call, "duration", &request->duration_ns, err) ||
        !read_duration(arena, call, "every", &request->heap.every_ns, err))
        return false;
    /* The page has a Stop button, so no duration means until then, unless it ends by itself. */
    bool ends_by_itself = request->trace.config_name || request->kind == RECORD_JAVA_HEAP;
    request->has_duration = request->duration_ns > 0 || !ends_by_itself;
    return true;
}
