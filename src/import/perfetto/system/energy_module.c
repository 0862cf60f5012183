/* Running totals from Android's power services: energy by consumer and app, the time that each
 * subsystem has spent in each state, and the time that each kernel wakelock has been held. */
#include "base/clock.h"
#include "import/arg_writer.h"
#include "import/perfetto/system/polled_totals.h"
#include "model/stats.h"

static const TrackKind consumer_kind = {"android_energy_estimation_breakdown", "%s", TRACK_GLOBAL,
                                        true, .number_key = "energy_consumer_id"};
static const TrackKind app_kind = {"android_energy_estimation_breakdown_per_uid", "%s",
                                   TRACK_GLOBAL, true, .number_key = "uid"};
static const TrackKind residency_kind = {"entity_state", "Entity residency: %s", TRACK_GLOBAL,
                                         true};
static const TrackKind wakelock_kind = {"android_kernel_wakelock", "%s", TRACK_GLOBAL, true,
                                        .unit = "ns"};

static const Stat stat_unnamed = {
    "energy_values_unnamed", SEVERITY_ERROR,
    "energy, residency or wakelock values that the trace does not name"};

typedef struct {
    TraceContext *trace;
    IntMap consumers, states; /* Their names. */
    IntMap consumer_details;  /* Their args. */
    PolledTotals wakelocks;
    ArgWriter args;
} Energy;

/* Each packet holds only what the times gained, since the writer last cleared its state. */
typedef struct {
    IntMap names, types, held_ms;
} Wakelocks;

static void *start(TraceContext *trace)
{
    Energy *energy = ARENA_NEW(trace->arena, Energy);
    energy->trace = trace;
    energy->args = arg_writer_new(trace->arena, trace->model);
    return energy;
}

/* The key's label is the entry of `names`. */
static void queue_total(Energy *energy, const Packet *packet, const IntMap *names, uint64_t id,
                        Total total)
{
    total.track.label.index = (uint32_t)intmap_get(names, id, 0);
    if (total.track.label.index)
        packet_queue(packet, packet->ts, 0, (Bytes){(const uint8_t *)&total, sizeof total});
    else
        stats_add(energy->trace->model, &stat_unnamed, 1);
}

static void name_id(TraceContext *trace, IntMap *names, uint64_t id, Bytes name)
{
    intmap_put(trace->arena, names, id, model_intern(trace->model, name).index);
}

static void read_energy(Energy *energy, const Packet *packet, Bytes bytes)
{
    enum { DESCRIPTOR = 1, CONSUMER = 2, TOTAL = 3, APPS = 4 };
    enum { CONSUMERS = 1, CONSUMER_ID = 1, CONSUMER_NAME = 4 };
    enum { APP_UID = 1, APP_TOTAL = 2 };
    static const NamedField details[] = {{2, "ordinal"}, {3, "consumer_type", FORM_TEXT}, {0}};
    Message breakdown, entry;
    message_read(&breakdown, bytes);
    for (ProtoReader all = proto_reader(message_bytes(&breakdown, DESCRIPTOR));
         message_next(&all, CONSUMERS, &entry);) {
        name_id(energy->trace, &energy->consumers, message_u32(&entry, CONSUMER_ID),
                message_bytes(&entry, CONSUMER_NAME));
        arg_writer_message(&energy->args, details, &entry);
        intmap_put(energy->trace->arena, &energy->consumer_details,
                   message_u32(&entry, CONSUMER_ID), arg_writer_take(&energy->args));
    }
    if (!message_has(&breakdown, TOTAL))
        return;
    uint32_t consumer = message_u32(&breakdown, CONSUMER);
    queue_total(
        energy, packet, &energy->consumers, consumer,
        (Total){{&consumer_kind, .number = consumer}, (double)message_int(&breakdown, TOTAL)});
    for (ProtoReader all = proto_reader(bytes); message_next(&all, APPS, &entry);)
        queue_total(energy, packet, &energy->consumers, consumer,
                    (Total){{&app_kind, consumer, .number = message_u32(&entry, APP_UID)},
                            (double)message_int(&entry, APP_TOTAL)});
}

static void read_residency(Energy *energy, const Packet *packet, Bytes bytes)
{
    enum { STATES = 1, RESIDENCIES = 2 };
    enum { ENTITY = 1, STATE = 2, ENTITY_NAME = 3, STATE_NAME = 4, TIME_MS = 3 };
    Message entry;
    for (ProtoReader all = proto_reader(bytes); message_next(&all, STATES, &entry);)
        name_id(energy->trace, &energy->states,
                intmap_pair(message_u32(&entry, ENTITY), message_u32(&entry, STATE)),
                bytes_of(arena_printf(energy->trace->arena, "%.*s is %.*s",
                                      BYTES_ARG(message_bytes(&entry, ENTITY_NAME)),
                                      BYTES_ARG(message_bytes(&entry, STATE_NAME)))));
    for (ProtoReader all = proto_reader(bytes); message_next(&all, RESIDENCIES, &entry);)
        queue_total(energy, packet, &energy->states,
                    intmap_pair(message_u32(&entry, ENTITY), message_u32(&entry, STATE)),
                    (Total){{&residency_kind}, (double)message_uint(&entry, TIME_MS)});
}

static void read_wakelocks(Energy *energy, const Packet *packet, Bytes bytes)
{
    enum { WAKELOCKS = 1, IDS = 2, GAINS_MS = 3 };
    enum { ID = 1, NAME = 2, TYPE = 3 };
    Wakelocks *wakelocks = sequence_state(packet->sequence, energy, sizeof *wakelocks);
    Message entry;
    for (ProtoReader all = proto_reader(bytes); message_next(&all, WAKELOCKS, &entry);) {
        uint32_t id = message_u32(&entry, ID);
        name_id(energy->trace, &wakelocks->names, id, message_bytes(&entry, NAME));
        intmap_put(energy->trace->arena, &wakelocks->types, id, message_u32(&entry, TYPE));
    }
    MessageInts ids = message_ints(bytes, IDS), gains = message_ints(bytes, GAINS_MS);
    for (uint64_t id, gain; message_next_int(&ids, &id) && message_next_int(&gains, &gain);) {
        uint64_t *held = intmap_slot(energy->trace->arena, &wakelocks->held_ms, id, NULL);
        *held += gain;
        uint32_t type = (uint32_t)intmap_get(&wakelocks->types, id, 0);
        StrId name = {(uint32_t)intmap_get(&wakelocks->names, id, 0)};
        Total total = {{&wakelock_kind, .label = name, .number = type}, (double)*held * NS_PER_MS};
        if (name.index)
            polled_totals_report(energy->trace->arena, &energy->wakelocks, packet,
                                 intmap_pair(name.index, type), total);
        else
            stats_add(energy->trace->model, &stat_unnamed, 1);
    }
    polled_totals_end_poll(&energy->wakelocks, packet);
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    if (field == PACKET_ENERGY)
        read_energy(state, packet, contents);
    else if (field == PACKET_RESIDENCY)
        read_residency(state, packet, contents);
    else
        read_wakelocks(state, packet, contents);
}

static void replay(void *state, const Queued *queued)
{
    Energy *energy = state;
    Model *model = energy->trace->model;
    const Total *total = (const void *)queued->payload.ptr;
    TrackKey key = total->track;
    RowId known = track_row_count(model), track = tracks_get(energy->trace->trackers->tracks, key);
    counters_add(model, queued->ts, track, total->value);
    if (track < known)
        return;
    if (key.kind == &consumer_kind) {
        track_set_source_arg_set_id(
            model, track,
            (RowId)intmap_get(&energy->consumer_details, (uint64_t)key.number, NO_ROW));
    } else if (key.kind == &app_kind) {
        arg_writer_int(&energy->args, "uid", key.number);
        arg_writer_int(&energy->args, "energy_consumer_id", key.owner);
        track_set_dimension_arg_set_id(model, track, arg_writer_take(&energy->args));
    } else if (key.kind == &wakelock_kind) {
        const char *type = key.number == 1 ? "kernel" : key.number == 2 ? "native" : "unknown";
        arg_writer_text(&energy->args, "wakelock_name", key.label);
        arg_writer_text(&energy->args, "wakelock_type", model_intern_cstring(model, type));
        track_set_dimension_arg_set_id(model, track, arg_writer_take(&energy->args));
    }
}

const PacketModule energy_module = {
    .fields = {PACKET_ENERGY, PACKET_RESIDENCY, PACKET_WAKELOCKS},
    .start = start,
    .read = read_field,
    .replay = replay,
};
