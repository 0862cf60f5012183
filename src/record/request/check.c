/* The faults of a request. Messages call each field by its option on the command line. */
#include "record/ios/ios.h"
#include "record/request/target.h"

static bool check_simulator(const RecordRequest *request, Error *err)
{
    const RecordTarget *target = &request->target;
    if (target->host || target->command || target->pid_count)
        return error_set(err, ERROR_USAGE, "Instruments records a simulator's app, or all of them");
    if (target->apps.len && target->system)
        return error_set(err, ERROR_USAGE, "give --app or --system, not both");
    if (target->launch && (!target->apps.len || request->instruments.through_mac))
        return error_set(err, ERROR_USAGE,
                         "--launch needs --app, and cannot go with --through-mac");
    return true;
}

static bool check_target(const RecordTarget *target, Error *err)
{
    if (record_target_names_device(target) && (target->host || target->command))
        return error_set(err, ERROR_USAGE,
                         "%s means this machine, but --%s means a device\nGive only one of them.",
                         target->command ? "a command after --" : "--host",
                         target->apps.len ? "app" : "device");
    if (target->waits_for_children && !target->command)
        return error_set(err, ERROR_USAGE, "--wait-children needs a command after --");
    if (record_target_launches(target) && !target->apps.len)
        return error_set(err, ERROR_USAGE, "there is no app to launch\nAdd --app PACKAGE.");
    if (target->user && !target->apps.len)
        return error_set(err, ERROR_USAGE, "--user says whose app is meant\nAdd --app PACKAGE.");
    return true;
}

static bool check_platform_options(const RecordRequest *request, RecordPlatform platform,
                                   Error *err)
{
    const TraceRequest *trace = &request->trace;
    const struct {
        const char *name;
        RecordPlatform platform;
        bool is_given;
    } options[] = {
        {"stack-size", PLATFORM_HOST, request->perf.stack_bytes != 0},
        {"buffer", PLATFORM_HOST, request->kind == RECORD_CPU && request->buffer_bytes},
        {"off-cpu", PLATFORM_ANDROID, request->perf.off_cpu},
        {"methods", PLATFORM_ANDROID, request->perf.methods},
        {"simpleperf", PLATFORM_ANDROID, request->perf.simpleperf != NULL},
        {"ndk", PLATFORM_ANDROID, request->perf.ndk != NULL},
        {"java", PLATFORM_ANDROID, request->kind == RECORD_JAVA_HEAP},
        {"buffer", PLATFORM_ANDROID, request->kind == RECORD_HEAP && request->buffer_bytes},
        {"config", PLATFORM_ANDROID, trace->config_name != NULL},
        {"samples", PLATFORM_ANDROID, trace->sample_hz != 0},
        {"logcat", PLATFORM_ANDROID, trace->logcat.enabled},
        {"boot", PLATFORM_ANDROID, request->boot},
        {"tracebox", PLATFORM_ANDROID, request->tracebox != NULL},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_given && options[i].platform != platform)
            return error_set(err, ERROR_USAGE, "--%s works only %s", options[i].name,
                             platform == PLATFORM_HOST ? "on an Android device"
                                                       : "on this machine");
    return true;
}

static const char *kind_fault(const RecordRequest *request, RecordPlatform platform)
{
    const RecordTarget *target = &request->target;
    bool has_target = target->apps.len || target->command || target->pid_count || target->system;
    bool on_host = platform == PLATFORM_HOST;
    if (request->kind == RECORD_CPU && !has_target)
        return "there is nothing to profile\nGive --app PACKAGE, -- COMMAND, -p PID or --system.";
    if (request->kind == RECORD_COUNTS && !has_target)
        return "there is nothing to count\nGive -- COMMAND, -p PID, --app PACKAGE or --system.";
    if (request->perf.methods && (target->apps.len != 1 || target->pid_count || target->system))
        return "--methods traces one app\nGive only --app PACKAGE.";
    if (request->perf.methods && (request->perf.events.len || request->perf.period ||
                                  request->perf.call_graph || request->perf.off_cpu))
        return "--methods samples no event\nLeave out --event, --period, --call-graph and "
               "--off-cpu.";
    if (request->perf.frequency && request->perf.period)
        return "give --frequency or --period, not both";
    if (request->kind == RECORD_JAVA_HEAP && request->heap.interval_bytes)
        return "a Java heap graph is whole, and takes no --interval";
    if (request->kind != RECORD_JAVA_HEAP && request->heap.with_bitmaps)
        return "--bitmaps needs --java";
    if (request->kind == RECORD_HEAP && on_host && (!target->command || target->pid_count))
        return "on this machine, only a command's heap can be profiled\n"
               "Give -- COMMAND, or --device SERIAL for a process of a device.";
    if (request->kind == RECORD_TRACE && !on_host && target->pid_count)
        return "on a device, name the app instead of a pid";
    if (on_host && request->trace.presets & ~(unsigned)(PRESET_CPU | PRESET_MEMORY))
        return "this machine has only the presets cpu and memory\n"
               "The others need an Android device.";
    return NULL;
}

static const char *mac_fault(const RecordRequest *request)
{
    const RecordTarget *target = &request->target;
    StringList events = request->perf.events;
    if ((target->command != NULL) + target->pid_count + target->system != 1)
        return "on a Mac, give one command, one pid or --system";
    if (events.len > 1 || (events.len && !ios_template_for_event(events.items[0])))
        return "on a Mac, --event is cpu-clock or cpu-cycles";
    if (request->perf.frequency || request->perf.period || request->perf.call_graph ||
        request->perf.stack_bytes || request->buffer_bytes || target->waits_for_children)
        return "on a Mac, Instruments decides how to sample\nLeave out --frequency, --period, "
               "--call-graph, --stack-size, --buffer and --wait-children.";
    return NULL;
}

bool record_check(Arena *arena, const RecordRequest *request, Monitor *monitor,
                  RecordPlatform *platform, Error *err)
{
    if (request->output && request->name)
        return error_set(err, ERROR_USAGE,
                         "--name labels a recording in the library, which -o bypasses\n"
                         "Give only one of them.");
    if (request->kind == RECORD_INSTRUMENTS) {
        *platform = PLATFORM_SIMULATOR;
        return check_simulator(request, err);
    }
    if (!check_target(&request->target, err))
        return false;
    *platform = record_target_platform(arena, &request->target, monitor);
    if (!check_platform_options(request, *platform, err))
        return false;
    const char *fault = kind_fault(request, *platform);
    if (!fault && *platform == PLATFORM_HOST && request->kind == RECORD_CPU && !host_can_record &&
        ios_has_tools(arena)) {
        *platform = PLATFORM_MAC;
        fault = mac_fault(request);
    }
    return !fault || error_set(err, ERROR_USAGE, "%s", fault);
}
