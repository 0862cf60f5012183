#include "record/config/presets.h"

#include "base/clock.h"
#include "base/suggest.h"

enum {
    MIB = 1024 * 1024,
    NAMES_BUFFER_BYTES = 4 * MIB,
    HEAP_BUFFER_BYTES = 62 * MIB,
    HEAP_SHARED_BYTES = 8 * MIB,
    OLD_KERNEL_BUFFER_KB = 2048,
    DEFAULT_HEAP_INTERVAL = 4096,
    DEFAULT_POLL_MS = 250,
    SLOW_POLL_MS = 1000,
    HEAP_FLUSH_TIMEOUT_MS = 30 * 1000,
    JAVA_DUMP_TIMEOUT_MS = 100 * 1000,
};

/* Without these, a thread that starts, is renamed or ends during the trace loses its name. */
#define LIFETIME_EVENTS                                                                            \
    "task/task_newtask task/task_rename sched/sched_process_exit sched/sched_process_free"
#define IDLE_EVENTS "power/cpu_idle power/suspend_resume "

static const struct {
    const char *name;
    Preset flag;
    const char *extras; /* What a reader of the timeline wants, beyond what the analyses need. */
} presets[] = {
    {"cpu", PRESET_CPU, IDLE_EVENTS},
    {"frames", PRESET_FRAMES, IDLE_EVENTS "input wm"},
    {"memory", PRESET_MEMORY, "kmem/rss_stat oom/oom_score_adj_update am"},
    {"startup", PRESET_STARTUP, IDLE_EVENTS "wm res"},
    {"power", PRESET_POWER,
     IDLE_EVENTS "power/cpu_frequency power/wakeup_source_activate power/wakeup_source_deactivate"},
};

bool trace_presets_named(StringList names, unsigned *flags, Error *err)
{
    for (size_t i = 0; i < names.len; i++) {
        Suggestion suggestion = {.typed = bytes_trim(bytes_of(names.items[i]))};
        unsigned flag = 0;
        for (size_t j = 0; j < COUNT_OF(presets); j++) {
            suggest_consider(&suggestion, presets[j].name);
            if (bytes_is_ignoring_case(suggestion.typed, presets[j].name))
                flag = presets[j].flag;
        }
        if (!flag) {
            error_set(err, ERROR_USAGE,
                      "there is no preset \"%s\"\nThe presets are cpu, frames, memory, power and "
                      "startup.",
                      names.items[i]);
            return suggest_hint(&suggestion, err);
        }
        *flags |= flag;
    }
    return true;
}

int presets_perfetto_level(const Builder *builder)
{
    return builder->device->has_tracebox ? API_NEWEST : builder->device->api;
}

bool presets_device_has(const Builder *builder, const char *name, bool explain)
{
    const DataSource *source = data_source_named(bytes_of(name));
    const TraceDevice *device = builder->device;
    if (!source || (device->has_tracebox ? source->in_tracebox : device->api >= source->since))
        return true;
    if (explain && device->api >= source->since)
        monitor_warn(builder->monitor, "tracebox cannot record %s", source->title);
    else if (explain)
        monitor_warn(builder->monitor, "Android %d cannot record %s; they need Android %d",
                     android_version(device->api), source->title, android_version(source->since));
    return false;
}

uint64_t presets_add_buffer(const Builder *builder, uint64_t bytes, Overflow overflow)
{
    Config *config = builder->config;
    uint64_t index = 0;
    for (const ConfigNode *node = config->root->first; node; node = node->next)
        index += bytes_is(node->name, "buffers");
    ConfigNode *buffer = config_put_message(config, config->root, "buffers");
    /* The service wants whole pages. */
    config_put_number(config, buffer, "size_kb", (bytes + 4095) / 4096 * 4);
    /* A full buffer that keeps its start takes no more, even after it was drained to the file. */
    bool keeps_start = overflow == KEEP_START && !config_number(config->root, "write_into_file");
    if (presets_perfetto_level(builder) >= API_ANDROID_10)
        config_put_enum(config, buffer, "fill_policy", keeps_start ? "DISCARD" : "RING_BUFFER");
    return index;
}

/* Finds or adds a data source. `buffer` counts only for a new one. */
static ConfigNode *put_source(const Builder *builder, const char *name, uint64_t buffer)
{
    Config *config = builder->config;
    ConfigNode *source = config_find_source(config, name);
    if (source)
        return source;
    ConfigNode *entry = config_put_message(config, config->root, "data_sources");
    source = config_put_message(config, entry, "config");
    config_put_text(config, source, "name", bytes_of(name));
    if (buffer)
        config_put_number(config, source, "target_buffer", buffer);
    return source;
}

/* The same, returning the block that configures it. */
static ConfigNode *put_section(const Builder *builder, const char *name, uint64_t buffer)
{
    return config_put_message(builder->config, put_source(builder, name, buffer),
                              data_source_named(bytes_of(name))->section);
}

static void add_words(const Builder *builder, const char *words)
{
    ConfigNode *ftrace = put_section(builder, SOURCE_FTRACE, 0);
    Bytes rest = bytes_of(words);
    for (Bytes word; (word = bytes_cut_word(&rest)).len;)
        config_put_text(builder->config, ftrace,
                        bytes_contains(word, "/") ? "ftrace_events" : "atrace_categories", word);
}

static bool has_category(const Builder *builder, const char *name)
{
    CONFIG_EACH(category, put_section(builder, SOURCE_FTRACE, 0), "atrace_categories")
    {
        if (bytes_is(category->text, name))
            return true;
    }
    return false;
}

static void add_memory_counters(const Builder *builder)
{
    static const char *const counters[] = {
        "MEMINFO_MEM_TOTAL",  "MEMINFO_MEM_FREE",   "MEMINFO_MEM_AVAILABLE", "MEMINFO_CACHED",
        "MEMINFO_ANON_PAGES", "MEMINFO_SWAP_TOTAL", "MEMINFO_SWAP_FREE",
    };
    if (!presets_device_has(builder, SOURCE_SYSTEM_COUNTERS, true))
        return;
    Config *config = builder->config;
    int64_t poll_ns = builder->request->poll_ns;
    uint64_t period = poll_ns ? (uint64_t)(poll_ns / NS_PER_MS) : DEFAULT_POLL_MS;
    ConfigNode *system = put_section(builder, SOURCE_SYSTEM_COUNTERS, 0);
    config_put_number(config, system, "meminfo_period_ms", period);
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        config_put_enum(config, system, "meminfo_counters", counters[i]);
    presets_add_names(builder);
    ConfigNode *processes = put_section(builder, SOURCE_PROCESSES, 0);
    config_put_number(config, processes, "proc_stats_poll_ms", period);
}

static void add_meters(const Builder *builder)
{
    static const char *const counters[] = {"BATTERY_COUNTER_CHARGE",
                                           "BATTERY_COUNTER_CAPACITY_PERCENT",
                                           "BATTERY_COUNTER_CURRENT", "BATTERY_COUNTER_VOLTAGE"};
    if (!presets_device_has(builder, SOURCE_POWER, true))
        return;
    Config *config = builder->config;
    int64_t poll_ns = builder->request->poll_ns;
    ConfigNode *power = put_section(builder, SOURCE_POWER, 0);
    config_put_number(config, power, "battery_poll_ms",
                      poll_ns ? (uint64_t)(poll_ns / NS_PER_MS) : SLOW_POLL_MS);
    /* Older releases cannot read the voltage, and refuse a config that names it. */
    size_t count = COUNT_OF(counters) - (builder->device->api < API_ANDROID_15);
    for (size_t i = 0; i < count; i++)
        config_put_enum(config, power, "battery_counters", counters[i]);
    config_put_number(config, power, "collect_power_rails", 1);
    if (presets_device_has(builder, SOURCE_WAKELOCKS, false))
        put_source(builder, SOURCE_WAKELOCKS, 0);
}

static void tune_ftrace(const Builder *builder)
{
    Config *config = builder->config;
    ConfigNode *ftrace = put_section(builder, SOURCE_FTRACE, 0);
    if (presets_perfetto_level(builder) >= API_ANDROID_11)
        config_put_number(config, config_put_message(config, ftrace, "compact_sched"), "enabled",
                          1);
    /* Android 9's own 512 KiB for each CPU can overflow; later releases have this much. */
    if (presets_perfetto_level(builder) < API_ANDROID_10)
        config_put_number(config, ftrace, "buffer_size_kb", OLD_KERNEL_BUFFER_KB);
    /* Names the kernel function in which a thread was blocked. */
    if (presets_perfetto_level(builder) >= API_ANDROID_12)
        config_put_number(config, ftrace, "symbolize_ksyms", 1);
    /* The event otherwise fires on every page fault. */
    if (builder->request->presets & PRESET_MEMORY &&
        presets_perfetto_level(builder) >= API_ANDROID_13)
        config_put_number(config, ftrace, "throttle_rss_stat", 1);
}

static void add_evidence(const Builder *builder, EvidenceKind kind)
{
    const EvidenceSpec *spec = &evidence_specs[kind];
    if (spec->words)
        add_words(builder, spec->words);
    else if (kind == EVIDENCE_MEMORY)
        add_memory_counters(builder);
    else if (kind == EVIDENCE_ENERGY)
        add_meters(builder);
    else if (kind == EVIDENCE_PROCESS_NAMES)
        presets_add_names(builder);
    else if (presets_device_has(builder, spec->source, builder->request->presets & PRESET_FRAMES))
        put_source(builder, spec->source, 0);
}

void presets_add_events(const Builder *builder)
{
    const TraceRequest *request = builder->request;
    Config *config = builder->config;
    unsigned flags = trace_request_presets(request);
    for (EvidenceKind kind = 0; kind < EVIDENCE_COUNT; kind++)
        if (flags & evidence_specs[kind].purposes)
            add_evidence(builder, kind);
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        if (flags & presets[i].flag)
            add_words(builder, presets[i].extras);
    for (size_t i = 0; i < request->categories.len; i++)
        add_words(builder, request->categories.items[i]);
    add_words(builder, LIFETIME_EVENTS);
    tune_ftrace(builder);

    if (has_category(builder, "gfx") && presets_device_has(builder, SOURCE_FRAMES, false))
        put_source(builder, SOURCE_FRAMES, 0);
    /* The events report only changes, so a CPU at a steady frequency would have none. */
    if (flags & ~PRESET_MEMORY && presets_perfetto_level(builder) >= API_ANDROID_13)
        config_put_number(config, put_section(builder, SOURCE_SYSTEM_COUNTERS, 0),
                          "cpufreq_period_ms", SLOW_POLL_MS);
    /* The events give idle states only by number; these polls have their names. */
    if (flags & (PRESET_CPU | PRESET_POWER) && presets_perfetto_level(builder) >= API_ANDROID_16)
        config_put_number(config, put_section(builder, SOURCE_SYSTEM_COUNTERS, 0),
                          "cpuidle_period_ms", SLOW_POLL_MS);
    if (has_category(builder, "disk") && presets_perfetto_level(builder) >= API_ANDROID_14)
        config_put_number(config, put_section(builder, SOURCE_SYSTEM_COUNTERS, 0),
                          "diskstat_period_ms", SLOW_POLL_MS);
    /* Without an app to look at, every app's own markers are wanted. */
    if (flags & (evidence_specs[EVIDENCE_SLICES].purposes | PRESET_POWER) && !request->apps.len &&
        presets_perfetto_level(builder) >= API_ANDROID_10)
        config_put_text(config, put_section(builder, SOURCE_FTRACE, 0), "atrace_apps", BYTES("*"));
    if (!(flags & PRESET_MEMORY) || !trace_request_app(request))
        return;
    /* heapprofd copies stacks in the app's threads and may block them, as if the app were slow. */
    if (flags & (PRESET_FRAMES | PRESET_STARTUP))
        monitor_info(builder->monitor, "The native heap is left out, since profiling it slows the "
                                       "app. `sonde heap` records it.");
    else if (presets_device_has(builder, SOURCE_NATIVE_HEAP, true))
        presets_add_native_heap(builder,
                                presets_add_buffer(builder, HEAP_BUFFER_BYTES, KEEP_START));
}

static void put_all(Config *config, ConfigNode *message, const char *name, StringList values)
{
    for (size_t i = 0; i < values.len; i++)
        config_put_text(config, message, name, bytes_of(values.items[i]));
}

void presets_add_apps(const Builder *builder)
{
    if (builder->request->apps.len && config_find_source(builder->config, SOURCE_FTRACE))
        put_all(builder->config, put_section(builder, SOURCE_FTRACE, 0), "atrace_apps",
                builder->request->apps);
}

void presets_add_names(const Builder *builder)
{
    Config *config = builder->config;
    /* Names are written once, at the start, where a busy ring buffer would overwrite them. */
    if (!config_find_source(config, SOURCE_PROCESSES)) {
        bool polls = builder->request->presets & PRESET_MEMORY;
        uint64_t buffer =
            presets_add_buffer(builder, NAMES_BUFFER_BYTES * (polls ? 8 : 1), KEEP_START);
        put_source(builder, SOURCE_PROCESSES, buffer);
        if (!builder->request->config_name && presets_device_has(builder, SOURCE_PACKAGES, false))
            put_source(builder, SOURCE_PACKAGES, buffer);
        if (!builder->request->config_name &&
            presets_device_has(builder, SOURCE_SYSTEM_INFO, false))
            put_source(builder, SOURCE_SYSTEM_INFO, buffer);
    }
    ConfigNode *processes = put_section(builder, SOURCE_PROCESSES, 0);
    static const char *const switches[] = {"scan_all_processes_on_start", "record_thread_names"};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (!config_find(processes, switches[i]))
            config_put_number(config, processes, switches[i], 1);
}

void presets_add_samples(const Builder *builder)
{
    const TraceRequest *request = builder->request;
    Config *config = builder->config;
    if (!request->sample_hz || !presets_device_has(builder, SOURCE_SAMPLES, true))
        return;
    ConfigNode *perf = put_section(builder, SOURCE_SAMPLES, 0);
    ConfigNode *scope = perf;
    if (builder->device->api >= API_ANDROID_12) {
        ConfigNode *timebase = config_put_message(config, perf, "timebase");
        config_put_enum(config, timebase, "counter", "SW_CPU_CLOCK");
        config_put_number(config, timebase, "frequency", request->sample_hz);
        ConfigNode *stacks = config_put_message(config, perf, "callstack_sampling");
        scope = config_put_message(config, stacks, "scope");
    } else {
        config_put_number(config, perf, "all_cpus", 1);
        config_put_number(config, perf, "sampling_frequency", request->sample_hz);
    }
    if (trace_request_app(request))
        put_all(config, scope, "target_cmdline", request->apps);
}

/* Sets an enum from the end of its value's name: "warn" for PRIO_WARN. */
static bool put_log_choice(Config *config, ConfigNode *log, const char *name, const char *prefix,
                           const char *choice)
{
    const char *value = arena_printf(config->arena, "%s%s", prefix, choice);
    if (config_enum_number(config_field_named(log->field->fields, bytes_of(name)),
                           bytes_of(value)) < 0)
        return false;
    config_put_enum(config, log, name, value);
    return true;
}

bool presets_add_logcat(const Builder *builder, Error *err)
{
    const TraceRequest *request = builder->request;
    Config *config = builder->config;
    if (!request->logcat.enabled || !presets_device_has(builder, SOURCE_LOGCAT, true))
        return true;
    ConfigNode *log = put_section(builder, SOURCE_LOGCAT, 0);
    put_all(config, log, "filter_tags", request->logcat.tags);
    const char *priority = request->logcat.priority;
    if (priority && !put_log_choice(config, log, "min_prio", "PRIO_", priority))
        return error_set(err, ERROR_USAGE, "logcat has no priority \"%s\"\n%s", priority,
                         "It has verbose, debug, info, warn, error and fatal.");
    for (size_t i = 0; i < request->logcat.buffers.len; i++) {
        const char *name = request->logcat.buffers.items[i];
        bool is_main = bytes_is_ignoring_case(bytes_of(name), "main");
        if (!put_log_choice(config, log, "log_ids", "LID_", is_main ? "default" : name))
            return error_set(err, ERROR_USAGE, "logcat has no buffer \"%s\"\n%s", name,
                             "It has main, system, crash, events, radio, stats, security, kernel.");
    }
    return true;
}

/* Both kinds of heap name their processes and their dumps with the same fields. */
static void aim_at_heap(const Builder *builder, ConfigNode *heap, bool dumps_at_start)
{
    const TraceRequest *request = builder->request;
    Config *config = builder->config;
    for (size_t i = 0; i < request->pid_count; i++)
        config_put_number(config, heap, "pid", (uint64_t)request->pids[i]);
    if (request->pid_count == 0)
        put_all(config, heap, "process_cmdline", request->apps);
    uint64_t period = (uint64_t)(request->heap.every_ns / NS_PER_MS);
    if (period) {
        ConfigNode *dumps = config_put_message(config, heap, "continuous_dump_config");
        config_put_number(config, dumps, "dump_phase_ms", dumps_at_start ? period : 0);
        config_put_number(config, dumps, "dump_interval_ms", period);
    }
    config_put_number(config, config->root, "flush_timeout_ms", HEAP_FLUSH_TIMEOUT_MS);
}

void presets_add_native_heap(const Builder *builder, uint64_t buffer)
{
    Config *config = builder->config;
    uint64_t interval = builder->request->heap.interval_bytes;
    ConfigNode *heap = put_section(builder, SOURCE_NATIVE_HEAP, buffer);
    config_put_number(config, heap, "sampling_interval_bytes",
                      interval ? interval : DEFAULT_HEAP_INTERVAL);
    config_put_number(config, heap, "shmem_size_bytes", HEAP_SHARED_BYTES);
    /* Slows the app when the buffer is full, instead of ending the profile. */
    config_put_number(config, heap, "block_client", 1);
    aim_at_heap(builder, heap, false);
}

void presets_add_java_heap(const Builder *builder)
{
    aim_at_heap(builder, put_section(builder, SOURCE_JAVA_HEAP, 0), true);
    if (builder->device->api >= API_ANDROID_12)
        config_put_number(builder->config, builder->config->root, "data_source_stop_timeout_ms",
                          JAVA_DUMP_TIMEOUT_MS);
}
