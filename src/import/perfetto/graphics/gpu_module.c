/* The GPU's hardware counters, its driver's log, and its memory when tracing started. */
#include "import/arg_writer.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

enum { EVENT_DESCRIPTOR = 1, EVENT_VALUES = 2, EVENT_GPU = 3, EVENT_DESCRIPTOR_IID = 4 };

static const TrackKind counter_kind = {"gpu_counter", "%s", TRACK_OF_GPU, true, "name"};
static const TrackKind log_kind = {"gpu_log", "GPU Log"};

static const Stat stat_undescribed = {"gpu_counters_missing_spec", SEVERITY_INFO,
                                      "values of GPU counters that the trace does not name"};
static const Stat stat_untimed = {"gpu_counters_missing_timestamp", SEVERITY_ERROR,
                                  "groups of GPU counters' values that have no time"};

typedef struct {
    TraceContext *trace;
    Out *text;
    ArgWriter args;
    /* From a counter's id to whether its values look forwards, then its track. */
    IntMap shared_counters;
    IntMap latest_rows; /* By track. */
} Gpu;

static void *start(TraceContext *trace)
{
    Gpu *gpu = ARENA_NEW(trace->arena, Gpu);
    *gpu = (Gpu){.trace = trace,
                 .text = out_to_memory(trace->arena),
                 .args = arg_writer_new(trace->arena, trace->model)};
    return gpu;
}

static void write_units(Out *out, Bytes spec, uint32_t field, const char *prefix)
{
    static const char *const names[] = {
        "",         "bit", "Kb",        "Mb",       "Gb",          "Tb",  "Pb",  "B",      "KB",
        "MB",       "GB",  "TB",        "PB",       "Hz",          "KHz", "MHz", "GHz",    "THz",
        "PHz",      "ns",  "us",        "ms",       "s",           "min", "h",   "Vertex", "Pixel",
        "Triangle", "mW",  "W",         "kW",       "J",           "V",   "A",   "C",      "F",
        "K",        "%",   "Primitive", "Fragment", "Instruction",
    };
    uint64_t unit;
    for (MessageInts units = message_ints(spec, field); message_next_int(&units, &unit);) {
        if (unit == 0 || unit >= COUNT_OF(names))
            continue;
        out_text(out, prefix);
        out_text(out, names[unit]);
        prefix = ":";
    }
}

enum { DESCRIPTOR_GROUPS = 6, GROUP_ID = 1, GROUP_COUNTERS = 4 };

/* `group` may be empty. */
static void list_in_group(Gpu *gpu, RowId track, uint32_t group_id, const Message *group)
{
    static const NamedField fields[] = {{2, "name", FORM_TEXT}, {3, "description", FORM_TEXT}, {0}};
    arg_writer_int(&gpu->args, "track_id", track);
    arg_writer_int(&gpu->args, "group_id", group_id);
    arg_writer_message(&gpu->args, fields, group);
    arg_writer_list(&gpu->args, "gpu_counter_group", CELL_NULL, NO_ROW);
}

/* A counter names some of the few standard groups, which the driver may give names of its own. */
enum { STANDARD_GROUP_COUNT = 8 };

static void list_in_standard_groups(Gpu *gpu, RowId track, Bytes spec, const Message *standard)
{
    enum { GROUPS = 10 };
    const Message unnamed = {0};
    bool is_listed = false;
    uint64_t id;
    for (MessageInts ids = message_ints(spec, GROUPS); message_next_int(&ids, &id);
         is_listed = true)
        list_in_group(gpu, track, (uint32_t)id,
                      id < STANDARD_GROUP_COUNT ? &standard[id] : &unnamed);
    if (!is_listed)
        list_in_group(gpu, track, 0, &unnamed);
}

/* The driver's own groups name their counters instead. */
static void list_own_groups(Gpu *gpu, const IntMap *added, Bytes descriptor)
{
    Bytes bytes;
    for (ProtoReader all = proto_reader(descriptor);
         message_next_bytes(&all, DESCRIPTOR_GROUPS, &bytes);) {
        Message group;
        message_read(&group, bytes);
        uint64_t id;
        for (MessageInts ids = message_ints(bytes, GROUP_COUNTERS); message_next_int(&ids, &id);)
            if (intmap_find(added, id))
                list_in_group(gpu, (RowId)intmap_get(added, id, 0), message_u32(&group, GROUP_ID),
                              &group);
    }
}

static void describe_counters(Gpu *gpu, IntMap *counters, uint32_t gpu_id, Bytes descriptor)
{
    enum { SPECS = 1 };
    enum { ID = 1, NAME = 2, DESCRIPTION = 3, NUMERATOR = 7, DENOMINATOR = 8, DIRECTION = 11 };
    enum { FORWARDS = 2 };
    Model *model = gpu->trace->model;
    if (descriptor.len == 0)
        return;
    Message standard[STANDARD_GROUP_COUNT] = {0}, group;
    for (ProtoReader all = proto_reader(descriptor); message_next(&all, DESCRIPTOR_GROUPS, &group);)
        if (message_u32(&group, GROUP_ID) < STANDARD_GROUP_COUNT)
            standard[message_u32(&group, GROUP_ID)] = group;
    IntMap added = {0};
    Bytes bytes;
    for (ProtoReader all = proto_reader(descriptor); message_next_bytes(&all, SPECS, &bytes);) {
        Message spec;
        message_read(&spec, bytes);
        if (!message_has(&spec, ID) || !message_has(&spec, NAME) ||
            intmap_find(counters, message_u32(&spec, ID)))
            continue;
        TrackKey key = {&counter_kind, gpu_id, model_intern(model, message_bytes(&spec, NAME))};
        RowId track = tracks_get(gpu->trace->trackers->tracks, key);
        /* A writer describes its counters again each time that it starts afresh. */
        if (track_source_arg_set_id(model, track) == NO_ROW) {
            list_in_standard_groups(gpu, track, bytes, standard);
            intmap_put(gpu->trace->arena, &added, message_u32(&spec, ID), track);
        }
        Arg description = arg_text(model_intern(model, BYTES("description")),
                                   model_intern(model, message_bytes(&spec, DESCRIPTION)));
        track_set_source_arg_set_id(model, track, args_store(model, &description, 1));
        gpu->text->len = 0;
        write_units(gpu->text, bytes, NUMERATOR, "");
        write_units(gpu->text, bytes, DENOMINATOR, "/");
        if (gpu->text->len)
            track_set_unit(model, track, model_intern(model, out_contents(gpu->text)));
        intmap_put(gpu->trace->arena, counters, message_u32(&spec, ID),
                   intmap_pair(message_uint(&spec, DIRECTION) == FORWARDS, track));
    }
    list_own_groups(gpu, &added, descriptor);
    intmap_release(gpu->trace->arena, &added);
}

/* An event's counter ids are those of its interned descriptor, or else shared by the trace. */
static const IntMap *counters_of(Gpu *gpu, const Sequence *sequence, const Message *event)
{
    enum { DESCRIPTOR = 2, GPU_ID = 3 };
    Interned *entry = message_has(event, EVENT_DESCRIPTOR_IID)
                          ? sequence_find(sequence, INTERNED_GPU_DESCRIPTORS,
                                          message_uint(event, EVENT_DESCRIPTOR_IID))
                          : NULL;
    if (!entry)
        return &gpu->shared_counters;
    if (entry->cached == 0) {
        IntMap *counters = ARENA_NEW(gpu->trace->arena, IntMap);
        describe_counters(gpu, counters, (uint32_t)proto_find(entry->message, GPU_ID).value,
                          proto_find(entry->message, DESCRIPTOR).bytes);
        entry->cached = (uintptr_t)counters;
    }
    return (const IntMap *)(uintptr_t)entry->cached;
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    Gpu *gpu = state;
    if (field == PACKET_GPU_COUNTERS) {
        Message event;
        message_read(&event, contents);
        describe_counters(gpu, &gpu->shared_counters, message_u32(&event, EVENT_GPU),
                          message_bytes(&event, EVENT_DESCRIPTOR));
        stats_add(gpu->trace->model, &stat_untimed,
                  !packet->has_timestamp && message_has(&event, EVENT_VALUES));
        if (!packet->has_timestamp)
            return;
    }
    packet_queue(packet, packet->ts, field, contents);
}

/* Most values describe the time since the one before, so they belong to the row before. */
static void add_value(Gpu *gpu, int64_t ts, uint64_t counter, double value)
{
    Model *model = gpu->trace->model;
    RowId track = (RowId)counter;
    if (counter >> 32) {
        counters_add(model, ts, track, value);
        return;
    }
    bool is_first;
    uint64_t *latest = intmap_slot(gpu->trace->arena, &gpu->latest_rows, track, &is_first);
    if (!is_first)
        counter_set_value(model, (RowId)*latest, value);
    *latest = counters_add(model, ts, track, 0);
}

static void replay_counters(Gpu *gpu, const Queued *queued, const Message *event)
{
    enum { ID = 1, INTEGER = 2, REAL = 3 };
    const IntMap *counters = counters_of(gpu, queued->sequence, event);
    Message value;
    for (ProtoReader all = proto_reader(queued->payload);
         message_next(&all, EVENT_VALUES, &value);) {
        const uint64_t *counter = intmap_find(counters, message_u32(&value, ID));
        if (!counter)
            stats_add(gpu->trace->model, &stat_undescribed, 1);
        else if (message_has(&value, INTEGER))
            add_value(gpu, queued->ts, *counter, (double)message_int(&value, INTEGER));
        else if (message_has(&value, REAL))
            add_value(gpu, queued->ts, *counter, message_double(&value, REAL));
    }
}

static void replay_log(Gpu *gpu, int64_t ts, const Message *entry)
{
    enum { SEVERITY = 1 };
    static const char *const severities[] = {"UNSPECIFIED", "VERBOSE", "DEBUG",
                                             "INFO",        "WARNING", "ERROR"};
    static const NamedField fields[] = {{2, "tag", FORM_TEXT}, {3, "message", FORM_TEXT}, {0}};
    Trackers *trackers = gpu->trace->trackers;
    arg_writer_message(&gpu->args, fields, entry);
    SliceEvent slice = arg_writer_slice(&gpu->args, ts,
                                        tracks_get(trackers->tracks, (TrackKey){.kind = &log_kind}),
                                        message_name(trackers->model, message_uint(entry, SEVERITY),
                                                     severities, COUNT_OF(severities)));
    slices_complete(trackers->slices, &slice, 0);
}

static void replay(void *state, const Queued *queued)
{
    enum { GPU_ID = 1, PID = 2, SIZE = 3 };
    Gpu *gpu = state;
    Message event;
    message_read(&event, queued->payload);
    if (queued->tag == PACKET_GPU_COUNTERS)
        replay_counters(gpu, queued, &event);
    else if (queued->tag == PACKET_GPU_LOG)
        replay_log(gpu, queued->ts, &event);
    else
        counters_add_gpu_memory(gpu->trace->trackers->counters, queued->ts,
                                message_u32(&event, GPU_ID), message_u32(&event, PID),
                                (double)message_uint(&event, SIZE));
}

const PacketModule gpu_module = {
    .fields = {PACKET_GPU_COUNTERS, PACKET_GPU_MEMORY, PACKET_GPU_LOG},
    .start = start,
    .read = read_field,
    .replay = replay,
};
