#include "serve/ui/order.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "library/library.h"
#include "record/android/android.h"
#include "record/ios/ios.h"

#define INSTRUMENTS_TIMEOUT (2 * NS_PER_MINUTE)

typedef enum { ORDER_TRACE, ORDER_CPU, ORDER_HEAP, ORDER_JAVA_HEAP, ORDER_INSTRUMENTS } OrderKind;

static const struct {
    const char *name, *library_kind, *file;
} KINDS[] = {
    {"trace", "trace", "trace.pftrace"},
    {"cpu", "cpu", "perf.data"},
    {"heap", "heap", "heap.pftrace"},
    {"java-heap", "heap", "heap.pftrace"},
    {"instruments", "instruments", "recording.xml"},
};

typedef struct {
    OrderKind kind;
    const char *device, *name;
    const char *app, *command; /* NULL unless given. */
    int32_t pid;               /* Zero unless given. */
    int64_t duration, every;
    unsigned presets;
    Bytes config;
    bool launch, off_cpu;
} Order;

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

static bool read_kind(const HttpCall *call, Order *order, Error *err)
{
    const char *kind = http_param(call, "kind", "");
    while (order->kind < COUNT_OF(KINDS) && strcmp(KINDS[order->kind].name, kind) != 0)
        order->kind++;
    if (order->kind == COUNT_OF(KINDS))
        return error_set(err, ERROR_USAGE, "there is no kind of recording \"%s\"", kind);
    if (!order->device)
        return error_set(err, ERROR_USAGE, "no device is named");

    bool on_host = strcmp(order->device, ORDER_HOST) == 0;
    if (bytes_starts_with(bytes_of(order->device), ORDER_SIMULATOR) !=
        (order->kind == ORDER_INSTRUMENTS))
        return error_set(err, ERROR_USAGE,
                         "simulators, and only they, are recorded with Instruments");
    if (on_host && (order->kind == ORDER_JAVA_HEAP || order->config.len > 0 || order->app ||
                    (order->presets & (PRESET_FRAMES | PRESET_STARTUP))))
        return error_set(err, ERROR_USAGE,
                         "apps, frames, Java heaps and configs need an Android device");
    if (order->launch && !order->app)
        return error_set(err, ERROR_USAGE, "there is no app to launch\nName one.");
    if (!on_host && order->pid)
        return error_set(err, ERROR_USAGE, "on a device, name the app instead of a pid");
    if (!on_host && order->command)
        return error_set(err, ERROR_USAGE, "a command can be recorded only on this machine");
    if (order->kind == ORDER_HEAP && on_host && !order->command)
        return error_set(err, ERROR_USAGE,
                         "on this machine, only a command's heap can be profiled");
    return true;
}

void *order_read(Arena *arena, void *request, Error *err)
{
    const HttpCall *call = request;
    Order *order = ARENA_NEW(arena, Order);
    *order = (Order){
        .device = copy_param(arena, call, "device"),
        .name = copy_param(arena, call, "name"),
        .app = copy_param(arena, call, "app"),
        .command = copy_param(arena, call, "command"),
        .config = call->body.len ? arena_copy(arena, call->body) : (Bytes){0},
        .launch = http_param_flag(call, "launch"),
        .off_cpu = http_param_flag(call, "off_cpu"),
    };
    StringList presets = {0};
    for (Bytes rest = bytes_of(copy_param(arena, call, "preset")); rest.len > 0;)
        VEC_PUSH(arena, &presets, arena_cstring(arena, bytes_cut(&rest, ',')));
    int64_t pid = 0;
    bool ok =
        http_param_int(call, "pid", &pid, err) &&
        ((pid >= 0 && pid <= INT32_MAX) || error_set(err, ERROR_USAGE, "there is no such pid")) &&
        read_duration(arena, call, "duration", &order->duration, err) &&
        read_duration(arena, call, "every", &order->every, err) &&
        trace_presets_named(presets, &order->presets, err) && read_kind(call, order, err);
    order->pid = (int32_t)pid;
    return ok ? order : NULL;
}

static bool record_host(Arena *arena, const Order *order, LibraryEntry *entry, Monitor *monitor,
                        Error *err)
{
    const char *const command[] = {"/bin/sh", "-c", order->command, NULL};
    HostTarget target = {order->command ? command : NULL, &order->pid, order->pid != 0,
                         !order->command && !order->pid, order->duration};
    HostResult result = {0};
    bool ok;
    if (order->kind == ORDER_CPU) {
        ok = host_record_cpu(arena, &(HostCpuOptions){target, entry->path}, monitor, &result, err);
    } else if (order->kind == ORDER_HEAP) {
        HostHeapOptions options = {target, entry->path, .every_ns = order->every};
        ok = host_record_heap(arena, &options, monitor, &result, err);
    } else {
        HostTraceOptions options = {target, entry->path, order->presets & PRESET_CPU,
                                    order->presets & PRESET_MEMORY};
        ok = host_record_trace(arena, &options, monitor, &result, err);
    }
    if (ok && result.command_status != 0)
        monitor_warn(monitor, "The command exited with status %d.", result.command_status);
    entry->meta.device = library_host_name(arena);
    entry->meta.duration_ns = result.elapsed_ns;
    return ok;
}

static bool record_android(Arena *arena, const Order *order, LibraryEntry *entry, Monitor *monitor,
                           Error *err)
{
    AndroidResult result = {0};
    bool ok;
    if (order->kind == ORDER_CPU) {
        AndroidTarget target = {order->device, order->app, .system = !order->app,
                                .launch = order->launch, .duration_ns = order->duration};
        AndroidCpuOptions options = {{target}, entry->path, .off_cpu = order->off_cpu};
        ok = android_record_cpu(arena, &options, monitor, &result, err);
    } else {
        TraceRequest request = {"the config", order->config, order->presets,
                                .has_duration = order->duration > 0 || order->config.len == 0,
                                .duration_ns = order->duration};
        request.config_name = order->config.len ? request.config_name : NULL;
        request.heap.kind = order->kind == ORDER_HEAP        ? HEAP_NATIVE
                            : order->kind == ORDER_JAVA_HEAP ? HEAP_JAVA
                                                             : HEAP_NONE;
        request.heap.every_ns = order->every;
        request.has_duration &= order->kind != ORDER_JAVA_HEAP || order->duration > 0;
        if (order->app)
            VEC_PUSH(arena, &request.apps, order->app);
        AndroidTraceOptions options = {order->device, request, order->launch,
                                       .output = entry->path};
        ok = android_record_trace(arena, &options, monitor, &result, err);
    }
    entry->meta.device = result.device;
    entry->meta.duration_ns = result.elapsed_ns;
    return ok;
}

static bool record_simulator(Arena *arena, const Order *order, LibraryEntry *entry,
                             Monitor *monitor, Error *err)
{
    IosOptions options = {
        .device = order->device + strlen(ORDER_SIMULATOR),
        .app = order->app,
        .launch = order->launch,
        .template = "Time Profiler",
        .duration_ns = order->duration,
        .timeout_ns = INSTRUMENTS_TIMEOUT,
        .trace_path = file_join(arena, entry->folder, "recording.trace"),
    };
    IosResult result;
    bool has_samples;
    if (!ios_record(arena, &options, monitor, &result, err))
        return false;
    entry->meta.device = result.simulator.name;
    entry->meta.duration_ns = result.elapsed_ns;
    /* An entry without its own file would be removed, and the trace with it. */
    return file_write(arena, entry->path, BYTES("<trace-toc/>\n"), err) &&
           ios_export(arena, options.trace_path, entry->path, &has_samples, err);
}

const char *order_record(Arena *arena, void *context, Monitor *monitor, Error *err)
{
    const Order *order = context;
    LibraryMeta meta = {order->name, KINDS[order->kind].library_kind, .command = "sonde ui"};
    meta.target = order->app       ? order->app
                  : order->command ? order->command
                  : order->pid     ? arena_printf(arena, "pid %d", order->pid)
                                   : "Whole system";
    LibraryEntry *entry = library_begin(arena, &meta, KINDS[order->kind].file, err);
    if (!entry)
        return NULL;
    bool ok =
        (strcmp(order->device, ORDER_HOST) == 0 ? record_host
         : order->kind == ORDER_INSTRUMENTS     ? record_simulator
                                            : record_android)(arena, order, entry, monitor, err);
    return ok && library_commit(arena, entry, err) ? entry->id : NULL;
}
