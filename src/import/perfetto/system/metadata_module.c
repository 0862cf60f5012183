/* What a trace says of its device, its configuration and its session. */
#include <math.h>
#include <stdio.h>

#include "codec/perfetto/config_fields.h"
#include "codec/perfetto/system_fields.h"
#include "import/arg_writer.h"
#include "import/perfetto/kernel/ftrace.h"
#include "model/attributes.h"
#include "model/notes.h"
#include "model/stats.h"

static const TrackKind trigger_kind = {"triggers", "Trace Triggers"};

/* Sets the metadata that `names` gives for each field number. */
static void copy_fields(Model *model, const Message *message, const char *const *names,
                        size_t count)
{
    for (uint32_t field = 0; field < count; field++) {
        if (!names[field] || !message_has(message, field))
            continue;
        if (message->has_bytes >> field & 1)
            notes_set_text(model, names[field], message_bytes(message, field));
        else
            notes_set_int(model, names[field], message_int(message, field));
    }
}

/* "brand/product/device:release/id/incremental:type/tags" */
static void read_fingerprint(Model *model, Bytes fingerprint)
{
    static const struct {
        const char *release;
        int sdk_version;
    } releases[] = {{"7.0", 24}, {"7.1", 25}, {"8.0", 26}, {"8.1", 27}, {"9", 28},
                    {"10", 29},  {"Q", 29},   {"11", 30},  {"R", 30},   {"12", 31},
                    {"S", 31},   {"13", 33},  {"14", 34},  {"15", 35}};
    bytes_cut(&fingerprint, ':');
    Bytes build = bytes_cut(&fingerprint, ':');
    Bytes release = bytes_cut(&build, '/');
    bytes_cut(&build, '/');
    if (build.len)
        notes_set_text(model, "android_incremental_build", build);
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (bytes_starts_with(release, releases[i].release))
            notes_set_int(model, METADATA_SDK_VERSION, releases[i].sdk_version);
}

static void read_system_info(Model *model, Bytes bytes)
{
    static const char *const uname_names[] = {
        [UTSNAME_SYSTEM] = METADATA_SYSTEM,
        [UTSNAME_VERSION] = "system_version",
        [UTSNAME_RELEASE] = METADATA_RELEASE,
        [UTSNAME_MACHINE] = METADATA_MACHINE,
    };
    static const char *const names[] = {
        [INFO_FINGERPRINT] = METADATA_FINGERPRINT,
        [INFO_SERVICE_VERSION] = "tracing_service_version",
        [INFO_SDK_VERSION] = METADATA_SDK_VERSION,
        [INFO_PAGE_SIZE] = "system_page_size",
        [INFO_TIME_ZONE] = "timezone_off_mins",
        [INFO_CPUS] = "system_cpu_count",
        [INFO_SOC_MODEL] = "android_soc_model",
        [INFO_HARDWARE_REVISION] = "android_hardware_revision",
        [INFO_STORAGE_MODEL] = "android_storage_model",
        [INFO_RAM_MODEL] = "android_ram_model",
        [INFO_GUEST_SOC_MODEL] = "android_guest_soc_model",
        [INFO_MANUFACTURER] = METADATA_MANUFACTURER,
        [INFO_RAM_BYTES] = "system_ram_bytes",
    };
    Message info, uname;
    message_read(&info, bytes);
    message_read(&uname, message_bytes(&info, INFO_UTSNAME));
    read_fingerprint(model, message_bytes(&info, INFO_FINGERPRINT));
    copy_fields(model, &uname, uname_names, COUNT_OF(uname_names));
    copy_fields(model, &info, names, COUNT_OF(names));
    if (message_has(&info, INFO_RAM_BYTES))
        notes_set_int(model, "system_ram_gb",
                      llround((double)message_uint(&info, INFO_RAM_BYTES) / 1e9));
}

/* Clusters are numbered from the slowest. */
static void set_clusters(Model *model, const uint64_t *speeds, uint32_t count)
{
    uint64_t done_until = 0;
    for (int64_t cluster = 0, remaining = count; remaining > 0; cluster++) {
        uint64_t slowest = UINT64_MAX;
        for (uint32_t cpu = 0; cpu < count; cpu++)
            if (cluster == 0 || speeds[cpu] > done_until)
                slowest = MIN_OF(slowest, speeds[cpu]);
        for (uint32_t cpu = 0; cpu < count; cpu++) {
            if (speeds[cpu] == slowest) {
                cpu_set_cluster_id(model, cpu, cluster);
                remaining--;
            }
        }
        done_until = slowest;
    }
}

static void list_frequency(ArgWriter *args, uint32_t cpu, uint64_t frequency)
{
    arg_writer_int(args, "cpu", cpu);
    arg_writer_int(args, "ucpu", cpu);
    arg_writer_int(args, "freq", (int64_t)frequency);
    arg_writer_list(args, "cpu_frequency", CELL_NULL, NO_ROW);
}

static ArgSetId details_of_cpu(ArgWriter *args, Bytes cpu)
{
    enum { ARM_IDENTITY = 4, FEATURES = 5 };
    static const Stat stat_features = {"cpu_info_unknown_cpu_features", SEVERITY_INFO,
                                       "CPUs with a feature that Sonde has no name for"};
    static const NamedField identity[] = {
        {1, "arm_cpu_implementer", FORM_UINT}, {2, "arm_cpu_architecture", FORM_UINT},
        {3, "arm_cpu_variant", FORM_UINT},     {4, "arm_cpu_part", FORM_UINT},
        {5, "arm_cpu_revision", FORM_UINT},    {0}};
    static const char *const feature_keys[] = {"cpu_features.mte", "cpu_features.mte3"};
    arg_writer_fields(args, NULL, identity, proto_find(cpu, ARM_IDENTITY).bytes);
    uint64_t features = proto_find(cpu, FEATURES).value;
    for (size_t bit = 0; bit < COUNT_OF(feature_keys); bit++)
        if (features >> bit & 1)
            arg_writer_add(args, feature_keys[bit], arg_bool(NO_STR, true));
    if (features)
        arg_writer_add(args, "cpu_features.raw_bitmap", arg_unsigned(NO_STR, features));
    if (features >> COUNT_OF(feature_keys))
        stats_add(args->model, &stat_features, 1);
    return arg_writer_take(args);
}

static void read_cpu_info(const TraceContext *trace, Bytes bytes)
{
    Model *model = trace->model;
    ArgWriter args = arg_writer_new(trace->arena, model);
    enum { CPUS = 1 };
    enum { PROCESSOR = 1, FREQUENCIES = 2, CAPACITY = 3 };
    uint64_t speeds[SCHED_MAX_CPUS];
    uint32_t count = 0;
    Bytes cpu;
    for (ProtoReader all = proto_reader(bytes);
         count < SCHED_MAX_CPUS && message_next_bytes(&all, CPUS, &cpu); count++) {
        /* Capacity tells the kinds of core apart, and failing that their top frequency. */
        ProtoField capacity = proto_find(cpu, CAPACITY);
        speeds[count] = capacity.value;
        uint64_t frequency;
        sched_see_cpu(model, count);
        bool is_repeat = cpu_processor(model, count).index != 0;
        for (MessageInts each = message_ints(cpu, FREQUENCIES);
             message_next_int(&each, &frequency);) {
            speeds[count] = capacity.number ? capacity.value : MAX_OF(speeds[count], frequency);
            if (!is_repeat)
                list_frequency(&args, count, frequency);
        }
        cpu_set_arg_set_id(model, count, details_of_cpu(&args, cpu));
        cpu_set_processor(model, count, model_intern(model, proto_find(cpu, PROCESSOR).bytes));
        cpu_set_capacity(model, count, capacity.number ? (int64_t)capacity.value : CELL_NULL);
    }
    set_clusters(model, speeds, count);
}

static const Stat stat_clone_triggered = {"traced_clone_trigger_timestamp_ns", SEVERITY_INFO,
                                          "when a trigger asked for a copy of the session", true};
static const Stat stat_clone_started = {"traced_clone_started_timestamp_ns", SEVERITY_INFO,
                                        "when the service began to copy the session", true};
static const Stat stat_buffer_cloned = {"traced_buf_clone_done_timestamp_ns", SEVERITY_INFO,
                                        "when the service had copied the buffer", true};

/* Something that the tracing service did at a time. */
typedef struct {
    uint32_t field, buffer;
    int64_t ts;
    /* The service names no clock, and means BOOTTIME whatever the trace's own clock is. */
    bool is_boot_time;
} Milestone;

typedef struct {
    TraceContext *trace;
    VEC(Milestone) events;
} Metadata;

static void *start(TraceContext *trace)
{
    Metadata *metadata = ARENA_NEW(trace->arena, Metadata);
    metadata->trace = trace;
    return metadata;
}

static const char *const service_times[] = {
    [SERVICE_ALL_SOURCES_STARTED] = "all_data_source_started_ns",
    [SERVICE_TRACING_STARTED] = METADATA_TRACING_STARTED,
    [SERVICE_TRACING_DISABLED] = "tracing_disabled_ns",
};

enum { SERVICE_SLOW_STARTERS = 7, SERVICE_CLONE_STARTED = 10, SERVICE_BUFFER_CLONED = 11 };

static void read_slow_starters(const TraceContext *trace, Bytes list)
{
    enum { SOURCES = 1 };
    enum { PRODUCER = 1, NAME = 2 };
    Message source;
    for (ProtoReader all = proto_reader(list); message_next(&all, SOURCES, &source);)
        notes_append_text(trace->model, "slow_start_data_source",
                          bytes_of(arena_printf(trace->arena, "%.*s %.*s",
                                                BYTES_ARG(message_bytes(&source, PRODUCER)),
                                                BYTES_ARG(message_bytes(&source, NAME)))));
}

static void read_service_event(Metadata *metadata, const Packet *packet, Bytes bytes)
{
    bool is_boot_time =
        !proto_find(packet->bytes, PACKET_CLOCK_ID).value && !packet->sequence->default_clock;
    ProtoReader reader = proto_reader(bytes);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == SERVICE_SLOW_STARTERS)
            read_slow_starters(metadata->trace, field.bytes);
        else if (packet->has_timestamp && field.type != PROTO_BYTES &&
                 (field.value || field.number == SERVICE_BUFFER_CLONED))
            VEC_PUSH(metadata->trace->arena, &metadata->events,
                     (Milestone){.field = field.number,
                                 .buffer = (uint32_t)field.value,
                                 .ts = packet->ts,
                                 .is_boot_time = is_boot_time});
    }
}

/* Only now is the trace's own clock sure to be known. */
static void note_service_events(void *state)
{
    const Metadata *metadata = state;
    Model *model = metadata->trace->model;
    for (size_t i = 0; i < metadata->events.len; i++) {
        Milestone event = metadata->events.items[i];
        int64_t ts;
        if (!event.is_boot_time ||
            !clocks_convert(metadata->trace->clocks, TRACE_CLOCK_BOOTTIME, event.ts, &ts))
            ts = event.ts;
        if (event.field < COUNT_OF(service_times) && service_times[event.field])
            notes_set_int(model, service_times[event.field], ts);
        else if (event.field == SERVICE_ALL_SOURCES_FLUSHED)
            notes_append_int(model, "all_data_source_flushed_ns", ts);
        else if (event.field == SERVICE_CLONE_STARTED)
            stats_set_at(model, &stat_clone_started, STAT_NO_INDEX, ts);
        else if (event.field == SERVICE_BUFFER_CLONED)
            stats_set_at(model, &stat_buffer_cloned, event.buffer, ts);
    }
}

static void set_uuid(Model *model, uint64_t high, uint64_t low)
{
    char digits[33], text[37];
    if (high == 0 && low == 0)
        return;
    snprintf(digits, sizeof digits, "%016llx%016llx", (unsigned long long)high,
             (unsigned long long)low);
    snprintf(text, sizeof text, "%.8s-%.4s-%.4s-%.4s-%.12s", digits, digits + 8, digits + 12,
             digits + 16, digits + 20);
    notes_set_text(model, "trace_uuid", bytes_of(text));
}

static void append_each(Model *model, const char *name, Bytes message, uint32_t field)
{
    Bytes value;
    for (ProtoReader all = proto_reader(message); message_next_bytes(&all, field, &value);)
        notes_append_text(model, name, value);
}

static void read_config(Model *model, Bytes bytes)
{
    static const char *const names[] = {[TRACE_CONFIG_DURATION_MS] = "config_duration_ms",
                                        [TRACE_CONFIG_SESSION_NAME] = "unique_session_name"};
    enum { ATTRIBUTES = 48 };
    attributes_read(model, proto_find(bytes, ATTRIBUTES).bytes);
    Message config, source;
    message_read(&config, bytes);
    copy_fields(model, &config, names, COUNT_OF(names));
    set_uuid(model, message_uint(&config, TRACE_CONFIG_UUID_HIGH),
             message_uint(&config, TRACE_CONFIG_UUID_LOW));
    for (ProtoReader all = proto_reader(bytes);
         message_next(&all, TRACE_CONFIG_DATA_SOURCES, &source);) {
        Bytes settings = message_bytes(&source, DATA_SOURCE_CONFIG);
        Bytes ftrace = proto_find(settings, SOURCE_CONFIG_FTRACE).bytes;
        append_each(model, "config_data_source", settings, SOURCE_CONFIG_NAME);
        append_each(model, "config_ftrace_event", ftrace, FTRACE_CONFIG_EVENTS);
        append_each(model, "config_atrace_category", ftrace, FTRACE_CONFIG_CATEGORIES);
        append_each(model, "config_atrace_app", ftrace, FTRACE_CONFIG_APPS);
    }
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    enum { UUID_HIGH = 1, UUID_LOW = 2 };
    TraceContext *trace = ((Metadata *)state)->trace;
    Model *model = trace->model;
    switch (field) {
    case PACKET_TRACE_CONFIG:
        trace->config = arena_copy(trace->arena, contents);
        read_config(model, contents);
        break;
    case PACKET_SYSTEM_INFO:
        read_system_info(model, contents);
        break;
    case PACKET_CPU_INFO:
        read_cpu_info(trace, contents);
        break;
    case PACKET_SERVICE_EVENT:
        read_service_event(state, packet, contents);
        break;
    case PACKET_TRACE_UUID:
        set_uuid(model, proto_find(contents, UUID_HIGH).value,
                 proto_find(contents, UUID_LOW).value);
        break;
    default:
        packet_queue(packet, packet->ts, field, contents);
    }
}

static void replay_trigger(void *state, const Queued *queued)
{
    enum { NAME = 1, PRODUCER = 2, UID = 3 };
    const TraceContext *trace = ((Metadata *)state)->trace;
    Model *model = trace->model;
    Message trigger;
    message_read(&trigger, queued->payload);
    Arg args[] = {
        arg_text(model_intern(model, BYTES("producer_name")),
                 model_intern(model, message_bytes(&trigger, PRODUCER))),
        arg_int(model_intern(model, BYTES("trusted_producer_uid")), message_i32(&trigger, UID)),
    };
    SliceEvent event = {queued->ts,
                        tracks_get(trace->trackers->tracks, (TrackKey){&trigger_kind}),
                        model_intern(model, message_bytes(&trigger, NAME)),
                        NO_STR,
                        args,
                        COUNT_OF(args)};
    slices_complete(trace->trackers->slices, &event, 0);
    if (queued->tag == PACKET_CLONE_TRIGGER)
        stats_set_at(model, &stat_clone_triggered, STAT_NO_INDEX, queued->ts);
    if (queued->tag == PACKET_CLONE_TRIGGER || !notes_text(model, "trace_trigger").ptr)
        notes_set_text(model, "trace_trigger", message_bytes(&trigger, NAME));
}

const PacketModule metadata_module = {
    .fields = {PACKET_TRACE_CONFIG, PACKET_SYSTEM_INFO, PACKET_TRIGGER, PACKET_CPU_INFO,
               PACKET_SERVICE_EVENT, PACKET_TRACE_UUID, PACKET_CLONE_TRIGGER},
    .start = start,
    .read = read_field,
    .end_of_file = note_service_events,
    .replay = replay_trigger,
};
