/* A process's mappings. Its last packet is the one that is kept. */
#include "codec/perfetto/packet_fields.h"
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stated_figures.h"

enum { SMAPS_PID = 1, SMAPS_ENTRY, SMAPS_PACKED };
enum { ENTRY_PATH = 1, ENTRY_PRIVATE_DIRTY = 3, ENTRY_SWAP, ENTRY_PSS = 15 };
enum { PACKED_PATH = 1, PACKED_PATH_INDEX, PACKED_PSS = 13, PACKED_TYPE = 16 };
enum { TYPE_AFTER_FORK = 2 }; /* Its pages are shared with the fork, which halves their PSS. */

typedef struct {
    TraceContext *trace;
    VEC(Bytes) latest; /* By upid. */
} Smaps;

static void *start(TraceContext *trace)
{
    Smaps *smaps = ARENA_NEW(trace->arena, Smaps);
    smaps->trace = trace;
    return smaps;
}

static void replay(void *state, const Queued *queued)
{
    Smaps *smaps = state;
    Upid upid = threads_get_process(smaps->trace->trackers->threads,
                                    (uint32_t)proto_find(queued->payload, SMAPS_PID).value);
    VEC_EXTEND_TO(smaps->trace->arena, &smaps->latest, (size_t)upid + 1);
    smaps->latest.items[upid] = queued->payload;
}

/* Android's heap dumps give no PSS. */
static void read_entries(StatedFigures *figures, Upid upid, Bytes packet)
{
    Message entry;
    bool has_pss = false;
    for (ProtoReader all = proto_reader(packet); message_next(&all, SMAPS_ENTRY, &entry);)
        has_pss |= message_has(&entry, ENTRY_PSS);
    for (ProtoReader all = proto_reader(packet); message_next(&all, SMAPS_ENTRY, &entry);) {
        double kib = has_pss ? (double)message_uint(&entry, ENTRY_PSS)
                             : (double)message_uint(&entry, ENTRY_PRIVATE_DIRTY) +
                                   (double)message_uint(&entry, ENTRY_SWAP);
        stated_figures_add_mapping(figures, upid, message_bytes(&entry, ENTRY_PATH),
                                   has_pss ? "PSS" : "dirty memory", kib);
    }
}

static void read_packed(StatedFigures *figures, Upid upid, Bytes packed)
{
    if (proto_find(packed, PACKED_TYPE).value == TYPE_AFTER_FORK)
        return;
    VEC(Bytes) paths = {0};
    Bytes path;
    for (ProtoReader all = proto_reader(packed); message_next_bytes(&all, PACKED_PATH, &path);)
        VEC_PUSH(figures->arena, &paths, path);
    MessageInts indexes = message_ints(packed, PACKED_PATH_INDEX);
    MessageInts sizes = message_ints(packed, PACKED_PSS);
    for (uint64_t at = 0, kib, index; message_next_int(&sizes, &kib); at++) {
        if (!message_next_int(&indexes, &index))
            index = at;
        if (index < paths.len)
            stated_figures_add_mapping(figures, upid, paths.items[index], "PSS", (double)kib);
    }
}

static void finish(void *state)
{
    const Smaps *smaps = state;
    StatedFigures figures = {.arena = smaps->trace->arena, .model = smaps->trace->model};
    for (Upid upid = 0; upid < smaps->latest.len; upid++) {
        read_entries(&figures, upid, smaps->latest.items[upid]);
        read_packed(&figures, upid, proto_find(smaps->latest.items[upid], SMAPS_PACKED).bytes);
    }
}

const PacketModule smaps_module = {
    .fields = {PACKET_SMAPS}, .start = start, .replay = replay, .finish = finish};
