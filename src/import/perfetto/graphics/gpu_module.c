/* The GPU's hardware counters, and its memory when tracing started. */
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

enum { EVENT_DESCRIPTOR = 1, EVENT_VALUES = 2, EVENT_GPU = 3, EVENT_DESCRIPTOR_IID = 4 };

static const TrackKind counter_kind = {"gpu_counter", "%s", TRACK_OF_GPU, true, "name"};

static const Stat stat_undescribed = {"gpu_counters_missing_spec", SEVERITY_INFO,
                                      "values of GPU counters that the trace does not name"};

typedef struct {
    TraceContext *trace;
    Out *text;
    /* From a counter's id to whether its values look forwards, then its track. */
    IntMap shared_counters;
    IntMap latest_rows; /* By track. */
} Gpu;

static void *start(TraceContext *trace)
{
    Gpu *gpu = ARENA_NEW(trace->arena, Gpu);
    *gpu = (Gpu){trace, out_to_memory(trace->arena)};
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

static void describe_counters(Gpu *gpu, IntMap *counters, uint32_t gpu_id, Bytes descriptor)
{
    enum { SPECS = 1 };
    enum { ID = 1, NAME = 2, DESCRIPTION = 3, NUMERATOR = 7, DENOMINATOR = 8, DIRECTION = 11 };
    enum { FORWARDS = 2 };
    Model *model = gpu->trace->model;
    Bytes bytes;
    for (ProtoReader all = proto_reader(descriptor); message_next_bytes(&all, SPECS, &bytes);) {
        Message spec;
        message_read(&spec, bytes);
        if (!message_has(&spec, ID) || !message_has(&spec, NAME) ||
            intmap_find(counters, message_u32(&spec, ID)))
            continue;
        TrackKey key = {&counter_kind, gpu_id, model_intern(model, message_bytes(&spec, NAME))};
        RowId track = tracks_get(gpu->trace->trackers->tracks, key);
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
    if (field == PACKET_GPU_COUNTERS)
        describe_counters(gpu, &gpu->shared_counters,
                          (uint32_t)proto_find(contents, EVENT_GPU).value,
                          proto_find(contents, EVENT_DESCRIPTOR).bytes);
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

static void replay(void *state, const Queued *queued)
{
    enum { GPU_ID = 1, PID = 2, SIZE = 3 };
    Gpu *gpu = state;
    Message event;
    message_read(&event, queued->payload);
    if (queued->tag == PACKET_GPU_COUNTERS) {
        replay_counters(gpu, queued, &event);
        return;
    }
    counters_add_gpu_memory(gpu->trace->trackers->counters, queued->ts, message_u32(&event, GPU_ID),
                            message_u32(&event, PID), (double)message_uint(&event, SIZE));
}

const PacketModule gpu_module = {
    .fields = {PACKET_GPU_COUNTERS, PACKET_GPU_MEMORY},
    .start = start,
    .read = read_field,
    .replay = replay,
};
