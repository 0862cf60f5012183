/* Events that report a level: frequencies, idle states, temperatures and network traffic. */
#include "import/kernel/kernel_event.h"

enum { MAX_LEVELS_IN_EVENT = 3 };

/* The fields that hold a value and choose its track. Zero if the kind has no such part. */
typedef struct {
    const TrackKind *kind;
    uint8_t value, owner, label;
    double scale; /* Zero means one. */
} Level;

typedef struct {
    FtraceId id;
    Level levels[MAX_LEVELS_IN_EVENT];
} LevelRule;

static const TrackKind throttle = {"cpu_frequency_throttle", "cpufreq_throttle", TRACK_OF_CPU,
                                   true};
static const TrackKind utilization = {"cpu_utilization", "Cpu %o Util", TRACK_OF_CPU, true};
static const TrackKind capacity = {"cpu_capacity", "Cpu %o Cap", TRACK_OF_CPU, true};
static const TrackKind run_queue = {"cpu_nr_running", "Cpu %o Nr Running", TRACK_OF_CPU, true};
static const TrackKind temperature = {"thermal_temperature", "%s Temperature", TRACK_GLOBAL, true,
                                      "thermal_zone"};
static const TrackKind cooling = {"cooling_device_counter", "%s Cooling Device", TRACK_GLOBAL, true,
                                  "linux_device"};
static const TrackKind tensor_temperature = {"acpm_thermal_temperature", "%s Temperature",
                                             TRACK_GLOBAL, true, "thermal_zone"};
static const TrackKind tensor_cooling = {"acpm_cooling_device_counter", "Tj-%s Cooling Device",
                                         TRACK_GLOBAL, true, "thermal_zone"};
static const TrackKind device_frequency = {"linux_device_frequency", "devfreq_%s", TRACK_GLOBAL,
                                           true, "linux_device"};
static const TrackKind received = {"net_receive", "%s Received KB", TRACK_GLOBAL, true,
                                   "network_interface"};
static const TrackKind transmitted = {"net_transmit", "%s Transmitted KB", TRACK_GLOBAL, true,
                                      "network_interface"};

static const LevelRule level_rules[] = {
    /* perfetto/kernel/routine_events.c relies on the fields of these two, and on their scale. */
    {FTRACE_CPU_FREQUENCY, {{&track_kind_cpu_frequency, .value = 1, .owner = 2}}},
    {FTRACE_CPU_IDLE, {{&track_kind_cpu_idle, .value = 1, .owner = 2}}},
    {FTRACE_CPU_FREQUENCY_LIMITS,
     {{&track_kind_cpu_max_frequency, .value = 2, .owner = 3},
      {&track_kind_cpu_min_frequency, .value = 1, .owner = 3}}},
    {FTRACE_DCVSH_FREQ, {{&throttle, .value = 2, .owner = 1}}},
    {FTRACE_SCHED_CPU_UTIL_CFS,
     {{&utilization, .value = 6, .owner = 4},
      {&capacity, .value = 2, .owner = 4},
      {&run_queue, .value = 11, .owner = 4}}},
    {FTRACE_GPU_FREQUENCY, {{&track_kind_gpu_frequency, .value = 2, .owner = 1}}},
    {FTRACE_KGSL_GPU_FREQUENCY,
     {{&track_kind_gpu_frequency, .value = 1, .owner = 2, .scale = 1000}}},
    {FTRACE_CLOCK_SET_RATE, {{&track_kind_clock_frequency, .value = 2, .label = 1}}},
    {FTRACE_CLOCK_ENABLE, {{&track_kind_clock_state, .value = 2, .label = 1}}},
    {FTRACE_CLOCK_DISABLE, {{&track_kind_clock_state, .value = 2, .label = 1}}},
    {FTRACE_THERMAL_TEMPERATURE, {{&temperature, .value = 2, .label = 4}}},
    {FTRACE_CDEV_UPDATE, {{&cooling, .value = 1, .label = 2}}},
};

static void on_level(const KernelEvent *event)
{
    const LevelRule *rule = event->rule;
    for (size_t i = 0; i < MAX_LEVELS_IN_EVENT && rule->levels[i].kind; i++) {
        const Level *level = &rule->levels[i];
        StrId label = level->label ? event_text(event, level->label) : NO_STR;
        RowId track = tracks_get(event->trackers->tracks,
                                 (TrackKey){level->kind, event_u32(event, level->owner), label});
        double value = (double)event_int(event, level->value);
        counters_add(event->model, event->ts, track, level->scale ? value * level->scale : value);
    }
}

static void on_device_frequency(const KernelEvent *event)
{
    enum { DEVICE = 1, FREQUENCY = 2 };
    const Bytes prefix = BYTES("devfreq_");
    Bytes device = message_bytes(&event->fields, DEVICE);
    size_t at = bytes_find(device, prefix);
    if (at != BYTES_NOT_FOUND)
        device = bytes_skip(device, at + prefix.len);
    TrackKey key = {&device_frequency, .label = model_intern(event->model, device)};
    trackers_count(event->trackers, event->ts, key, (double)event_uint(event, FREQUENCY));
}

/* A Pixel's power controller. It may send its readings later, in bulk, each with its own time. */
static void on_tensor_zone(const KernelEvent *event)
{
    enum { ZONE = 1, TEMPERATURE = 2, COOLING = 4, BULK_TIME = 11 };
    static const char *const zones[] = {"BIG", "MID", "LITTLE", "GPU", "ISP", "TPU", "AUR"};
    if (event_uint(event, ZONE) >= COUNT_OF(zones))
        return;
    StrId zone = model_intern_cstring(event->model, zones[event_uint(event, ZONE)]);
    int64_t ts = event->ts;
    if (event->clocks && message_has(&event->fields, BULK_TIME))
        clocks_convert(event->clocks, TRACE_CLOCK_BOOTTIME, event_int(event, BULK_TIME), &ts);
    trackers_count(event->trackers, ts, (TrackKey){&tensor_temperature, .label = zone},
                   event_u32(event, TEMPERATURE));
    trackers_count(event->trackers, ts, (TrackKey){&tensor_cooling, .label = zone},
                   event_u32(event, COOLING));
}

static void on_network_packet(const KernelEvent *event)
{
    enum { LENGTH = 1, INTERFACE = 2, TRANSMIT_RESULT = 3, BYTES_PER_KB = 1024 };
    Model *model = event->model;
    if (event->rule == &transmitted && event_uint(event, TRANSMIT_RESULT) != 0)
        return;
    RowId track = tracks_get(event->trackers->tracks,
                             (TrackKey){event->rule, .label = event_text(event, INTERFACE)});
    uint64_t *total = intmap_slot(event->trackers->arena, event->state, track, NULL);
    *total += event_uint(event, LENGTH);
    uint64_t kilobytes = *total / BYTES_PER_KB;
    Arg args[] = {arg_unsigned(model_intern(model, BYTES("cpu")), event->cpu),
                  arg_unsigned(model_intern(model, BYTES("len")), event_uint(event, LENGTH))};
    counter_append(model, &(CounterRow){event->ts, track, (double)kilobytes,
                                        args_store(model, args, COUNT_OF(args))});
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    for (size_t i = 0; i < COUNT_OF(level_rules); i++)
        routes[level_rules[i].id] = (KernelRoute){on_level, NULL, &level_rules[i]};
    routes[FTRACE_DEVFREQ_FREQUENCY].handle = on_device_frequency;
    routes[FTRACE_THERMAL_EXYNOS_ACPM_BULK].handle = on_tensor_zone;
    routes[FTRACE_THERMAL_EXYNOS_ACPM_HIGH_OVERHEAD].handle = on_tensor_zone;
    IntMap *bytes_by_track = ARENA_NEW(trackers->arena, IntMap);
    routes[FTRACE_NETIF_RECEIVE_SKB] = (KernelRoute){on_network_packet, bytes_by_track, &received};
    routes[FTRACE_NET_DEV_XMIT] = (KernelRoute){on_network_packet, bytes_by_track, &transmitted};
}

const KernelGroup kernel_counter_events = {start};
