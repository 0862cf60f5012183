#include "base/clock.h"
#include "record/config/ftrace_rules.h"

#define MIB (UINT64_C(1) << 20)
#define DEFAULT_MAX_FILE_BYTES (1024 * MIB)
#define MAX_BUFFER_BYTES (4095 * MIB)
#define MIN_BUFFER_BYTES (MIB / 16)
#define MAX_DURATION_NS (NS_PER_MINUTE * 60 * 24 * 7) /* The service's own limit. */
#define MIN_PERIOD_NS (100 * NS_PER_MS)

enum {
    DEFAULT_DURATION_MS = 10 * 1000,
    /* Four times what a busy phone writes. Only the part of a ring that is written takes memory. */
    ROOM_MIB_PER_SECOND = 16,
    LONGEST_IN_MEMORY_MS = 15 * 1000,
    FILE_WRITE_PERIOD_MS = 2500,
    FLUSH_PERIOD_MS = 30 * 1000,
    /* From Android 12 the service waits for a Java dump; before, the trace must outlast it. */
    JAVA_DUMP_MS = 1000,
    JAVA_DUMP_UNAWAITED_MS = 20 * 1000,
    MAX_SAMPLE_HZ = 100 * 1000,
};

unsigned trace_request_presets(const TraceRequest *request)
{
    bool names_something =
        request->presets || request->categories.len || request->config_name || request->heap.kind;
    return names_something ? request->presets : PRESET_CPU;
}

const char *trace_request_app(const TraceRequest *request)
{
    return request->apps.len && !strchr(request->apps.items[0], '*') ? request->apps.items[0]
                                                                     : NULL;
}

static bool is_period(int64_t ns)
{
    return ns == 0 || (ns >= MIN_PERIOD_NS && ns <= MAX_DURATION_NS);
}

static const char *request_fault(const TraceRequest *request)
{
    if (request->config_name &&
        (request->presets || request->categories.len || request->buffer_bytes))
        return "a config cannot be combined with presets, categories or a buffer size\n"
               "Put them into the config; --dry-run prints one to start from.";
    if (request->presets & PRESET_STARTUP && !trace_request_app(request))
        return "the startup preset needs an app to launch\nAdd --app PACKAGE.";
    if (request->heap.kind && !trace_request_app(request) && !request->pid_count)
        return "there is no heap to profile\nGive --app PACKAGE, or -- COMMAND for this machine.";
    if (request->duration_ns < 0 || request->duration_ns > MAX_DURATION_NS)
        return "a trace can last seven days at most";
    if (request->buffer_bytes &&
        (request->buffer_bytes < MIN_BUFFER_BYTES || request->buffer_bytes > MAX_BUFFER_BYTES))
        return "the buffer must be from 64kb to 4095mb\nGive the size a unit, as in 64mb.";
    if (request->max_file_bytes && request->max_file_bytes < MIN_BUFFER_BYTES)
        return "the size limit must be at least 64kb\nGive the size a unit, as in 500mb.";
    if (!is_period(request->poll_ns) || !is_period(request->heap.every_ns))
        return "a period on a device must be from 100ms to seven days";
    if (request->sample_hz > MAX_SAMPLE_HZ)
        return "a device takes 100,000 samples a second at most";
    return NULL;
}

static uint64_t duration_ms(const Builder *builder)
{
    const TraceRequest *request = builder->request;
    if (request->has_duration)
        return (uint64_t)((request->duration_ns + NS_PER_MS - 1) / NS_PER_MS);
    if (request->heap.kind != HEAP_JAVA)
        return DEFAULT_DURATION_MS;
    if (builder->device->api < API_ANDROID_12)
        return JAVA_DUMP_UNAWAITED_MS;
    return request->heap.every_ns ? DEFAULT_DURATION_MS : JAVA_DUMP_MS;
}

static void stream_to_file(const Builder *builder, uint64_t max_bytes)
{
    Config *config = builder->config;
    config_put_number(config, config->root, "write_into_file", 1);
    config_put_number(config, config->root, "max_file_size_bytes", max_bytes);
    if (!config_find(config->root, "file_write_period_ms"))
        config_put_number(config, config->root, "file_write_period_ms", FILE_WRITE_PERIOD_MS);
}

static uint64_t room_for(uint64_t length_ms)
{
    return length_ms * ROOM_MIB_PER_SECOND / 1000 * MIB;
}

/* Enough for the whole duration, without filling the device. */
static uint64_t usual_size_limit(const TraceDevice *device, uint64_t length_ms)
{
    uint64_t limit = MAX_OF(DEFAULT_MAX_FILE_BYTES, room_for(length_ms));
    uint64_t spare = MAX_OF((uint64_t)device->free_bytes / 2, MIN_BUFFER_BYTES);
    return device->free_bytes ? MIN_OF(limit, spare) : limit;
}

static void flush_now_and_then(const Builder *builder)
{
    Config *config = builder->config;
    /* On Android 10 a flush makes heapprofd dump, which only the user should ask for. */
    if (config_number(config->root, "write_into_file") && builder->device->api >= API_ANDROID_10 &&
        !config_find_source(config, SOURCE_NATIVE_HEAP))
        config_put_number(config, config->root, "flush_period_ms", FLUSH_PERIOD_MS);
}

static bool build_afresh(const Builder *builder, Error *err)
{
    const TraceRequest *request = builder->request;
    HeapKind heap = request->heap.kind;
    const DataSource *needed =
        data_source_named(bytes_of(heap == HEAP_JAVA ? SOURCE_JAVA_HEAP : SOURCE_NATIVE_HEAP));
    if (heap && !presets_device_has(builder, needed->name, false))
        return error_set(err, ERROR_UNSUPPORTED, "%s need Android %d, and this is Android %d\n%s",
                         needed->title, android_version(needed->since),
                         android_version(builder->device->api),
                         "Use a newer device or emulator, or `sonde record --preset memory`.");

    uint64_t length = duration_ms(builder);
    if (length)
        config_put_number(builder->config, builder->config->root, "duration_ms", length);
    if (request->max_file_bytes)
        stream_to_file(builder, request->max_file_bytes);
    else if (!request->buffer_bytes && (length == 0 || length > LONGEST_IN_MEMORY_MS))
        stream_to_file(builder, usual_size_limit(builder->device, length));
    uint64_t usual_bytes = (heap == HEAP_JAVA ? 256 : 64) * MIB;
    if (!config_number(builder->config->root, "write_into_file"))
        usual_bytes = MAX_OF(usual_bytes, room_for(length));
    /* A heap dump refers back to its start, which a ring would overwrite. */
    presets_add_buffer(builder, request->buffer_bytes ? request->buffer_bytes : usual_bytes,
                       heap ? KEEP_START : KEEP_END);
    if (heap == HEAP_JAVA)
        presets_add_java_heap(builder);
    else if (heap == HEAP_NATIVE)
        presets_add_native_heap(builder, 0);
    else
        presets_add_events(builder);
    flush_now_and_then(builder);
    return true;
}

static bool adapt_given(const Builder *builder, Error *err)
{
    Config *config = builder->config;
    if (!config_check(config, builder->monitor, err))
        return false;
    if (config->needs_text && builder->device->api < API_ANDROID_10 &&
        !builder->device->has_tracebox)
        return error_set(err, ERROR_UNSUPPORTED,
                         "Android 9 takes only binary configs, and Sonde cannot encode the unknown "
                         "names in %s\nRemove them, or push a newer Perfetto with --tracebox FILE.",
                         config->name);
    for (const DataSource *source = data_sources; source->name; source++)
        if (config_find_source(config, source->name))
            presets_device_has(builder, source->name, true);

    if (builder->request->has_duration) {
        ConfigNode *triggers = config_find(config->root, "trigger_config");
        if (config_number(triggers, "trigger_mode"))
            return error_set(err, ERROR_USAGE, "a trace with triggers cannot have a duration\n%s",
                             "Change trigger_timeout_ms in the config instead.");
        config_put_number(config, config->root, "duration_ms", duration_ms(builder));
    }
    if (builder->request->max_file_bytes)
        stream_to_file(builder, builder->request->max_file_bytes);
    const ConfigNode *output = config_find(config->root, "output_path");
    if (output)
        monitor_warn(builder->monitor, "%s: output_path is left out, as Sonde fetches the trace",
                     config_place(config, output));
    config_remove(config->root, "output_path");
    return true;
}

Config *trace_request_config(Arena *arena, const TraceRequest *request, const TraceDevice *device,
                             Monitor *monitor, Error *err)
{
    const char *fault = request_fault(request);
    if (fault) {
        error_set(err, ERROR_USAGE, "%s", fault);
        return NULL;
    }
    Config *config = request->config_name
                         ? config_read(arena, request->config_name, request->config, monitor, err)
                         : config_new(arena, "the config");
    Builder builder = {config, request, device, monitor};
    if (!config || !(request->config_name ? adapt_given : build_afresh)(&builder, err) ||
        !presets_add_logcat(&builder, err))
        return NULL;
    presets_add_apps(&builder);
    presets_add_samples(&builder);
    presets_add_names(&builder);
    ftrace_rules_apply(&builder);
    return config;
}
