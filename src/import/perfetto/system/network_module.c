/* The data source android.network_packets: each packet, or a burst of them, as a slice that is
 * named after the app whose socket it used. */
#include "import/arg_writer.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

enum {
    SOCKET_DIRECTION = 1,
    SOCKET_INTERFACE,
    SOCKET_LENGTH,
    SOCKET_UID,
    SOCKET_TAG,
    SOCKET_PROTOCOL,
    SOCKET_TCP_FLAGS,
};

static const TrackKind traffic_kind = {"network_packets", "%s", .label_key = "name"};

static const Stat stat_no_context = {"network_trace_intern_errors", SEVERITY_DATA_LOSS,
                                     "groups of network packets whose description was lost"};

typedef struct {
    int64_t dur, count, length;
} Burst;

typedef struct {
    TraceContext *trace;
    ArgWriter args;
    IntMap packages; /* Their names by app id, from when the file has been read. */
} Network;

static void *start(TraceContext *trace)
{
    Network *network = ARENA_NEW(trace->arena, Network);
    *network = (Network){.trace = trace, .args = arg_writer_new(trace->arena, trace->model)};
    return network;
}

/* Each packet of a bundle would otherwise keep its own copy of a description of any size. */
typedef struct {
    Burst burst;
    Bytes socket;
} Traffic;

static void queue(const Packet *packet, int64_t ts, Burst burst, Bytes socket)
{
    *(Traffic *)packet_queue_space(packet, ts, 0, sizeof(Traffic)) = (Traffic){burst, socket};
}

static void read_bundle(Network *network, const Packet *packet, Bytes bytes)
{
    enum { CONTEXT_IID = 1, CONTEXT, TIMES, LENGTHS, TOTAL_COUNT, TOTAL_DUR, TOTAL_LENGTH };
    Message bundle;
    message_read(&bundle, bytes);
    Bytes socket;
    if (message_has(&bundle, CONTEXT_IID)) {
        const Interned *context =
            sequence_find(packet->sequence, INTERNED_SOCKETS, message_uint(&bundle, CONTEXT_IID));
        if (!context) {
            stats_add(network->trace->model, &stat_no_context, 1);
            return;
        }
        socket = proto_find(context->message, CONTEXT).bytes;
    } else {
        socket = arena_copy(network->trace->arena, message_bytes(&bundle, CONTEXT));
    }
    if (message_has(&bundle, TOTAL_LENGTH)) {
        Burst burst = {.dur = MAX_OF(message_int(&bundle, TOTAL_DUR), 0),
                       .count = message_u32(&bundle, TOTAL_COUNT),
                       .length = message_int(&bundle, TOTAL_LENGTH)};
        queue(packet, packet->ts, burst, socket);
        return;
    }
    MessageInts times = message_ints(bytes, TIMES), lengths = message_ints(bytes, LENGTHS);
    for (uint64_t later, length;
         message_next_int(&times, &later) && message_next_int(&lengths, &length);)
        queue(packet, wrapping_add(packet->ts, (int64_t)later),
              (Burst){.count = 1, .length = (uint32_t)length}, socket);
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    Network *network = state;
    if (field == PACKET_NETWORK_BUNDLE)
        read_bundle(network, packet, contents);
    else
        queue(packet, packet->ts,
              (Burst){.count = 1, .length = (uint32_t)proto_find(contents, SOCKET_LENGTH).value},
              arena_copy(network->trace->arena, contents));
}

/* Of packages that share a uid, the first. System services' uids are shared by too many. */
static void index_packages(void *state)
{
    enum { FIRST_APP_ID = 10000 };
    Network *network = state;
    const Model *model = network->trace->model;
    for (RowId row = package_list_row_count(model); row-- > 0;)
        if (package_list_uid(model, row) >= FIRST_APP_ID)
            intmap_put(network->trace->arena, &network->packages,
                       (uint64_t)package_list_uid(model, row),
                       package_list_package_name(model, row).index);
}

static StrId transport_of(ArgWriter *args, uint32_t protocol)
{
    enum { ICMP = 1, TCP = 6, UDP = 17, ICMPV6 = 58 };
    static const char *const names[] = {
        [ICMP] = "ICMP", [TCP] = "TCP", [UDP] = "UDP", [ICMPV6] = "ICMPV6"};
    return protocol < COUNT_OF(names) && names[protocol]
               ? arg_writer_format(args, "IPPROTO_%s", names[protocol])
               : arg_writer_format(args, "IPPROTO (%u)", protocol);
}

static void add_socket(ArgWriter *args, const Message *socket)
{
    static const NamedField numbers[] = {{8, "local_port"},
                                         {9, "remote_port"},
                                         {10, "packet_icmp_type"},
                                         {11, "packet_icmp_code"},
                                         {0}};
    arg_writer_text(args, "packet_transport",
                    transport_of(args, message_u32(socket, SOCKET_PROTOCOL)));
    arg_writer_int(args, "socket_uid", message_u32(socket, SOCKET_UID));
    arg_writer_text(args, "socket_tag",
                    arg_writer_format(args, "0x%x", message_u32(socket, SOCKET_TAG)));
    arg_writer_message(args, numbers, socket);
    if (!message_has(socket, SOCKET_TCP_FLAGS))
        return;
    /* FIN, SYN, RST, PSH, ACK, URG, ECE and CWR. */
    char flags[] = "fsrpauec";
    for (size_t bit = 0; flags[bit]; bit++)
        if (!(message_u32(socket, SOCKET_TCP_FLAGS) >> bit & 1))
            flags[bit] = '.';
    arg_writer_text(args, "packet_tcp_flags", model_intern_cstring(args->model, flags));
}

static void replay(void *state, const Queued *queued)
{
    enum { UIDS_PER_USER = 100000 };
    static const char *const directions[] = {"DIR_UNKNOWN", "Received", "Transmitted"};
    Network *network = state;
    ArgWriter *args = &network->args;
    Trackers *trackers = network->trace->trackers;
    const Traffic *traffic = (const void *)queued->payload.ptr;
    Message socket;
    message_read(&socket, traffic->socket);
    uint32_t uid = message_u32(&socket, SOCKET_UID);
    StrId name = {(uint32_t)intmap_get(&network->packages, uid % UIDS_PER_USER, 0)};
    StrId direction = message_name(args->model, message_uint(&socket, SOCKET_DIRECTION), directions,
                                   COUNT_OF(directions));
    TrackKey key = {.kind = &traffic_kind,
                    .label = arg_writer_format(args, "%.*s %s",
                                               BYTES_ARG(message_bytes(&socket, SOCKET_INTERFACE)),
                                               model_cstring(args->model, direction))};
    arg_writer_int(args, "packet_count", traffic->burst.count);
    arg_writer_int(args, "packet_length", traffic->burst.length);
    add_socket(args, &socket);
    SliceEvent slice = arg_writer_slice(
        args, queued->ts, tracks_lane_for(trackers->tracks, key, queued->ts, traffic->burst.dur),
        name.index ? name : arg_writer_format(args, "uid=%u", uid));
    slice.category = key.label;
    slices_complete(trackers->slices, &slice, traffic->burst.dur);
}

const PacketModule network_module = {
    .fields = {PACKET_NETWORK, PACKET_NETWORK_BUNDLE},
    .start = start,
    .read = read_field,
    .end_of_file = index_packages,
    .replay = replay,
};
