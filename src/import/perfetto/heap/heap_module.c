/* Native heap profiles, Java heap graphs, and the names that tools add to them afterwards. */
#include <inttypes.h>

#include "codec/perfetto/profile_fields.h"
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"
#include "model/notes.h"
#include "model/stats.h"

static const Stat stat_missing = {"heap_graph_missing_packet", SEVERITY_DATA_LOSS,
                                  "gaps in Java heap dumps"};
static const Stat stat_unfinished = {"heap_graph_non_finalized_graph", SEVERITY_DATA_LOSS,
                                     "Java heap dumps without their end"};

/* A dump whose last packet has not come. */
typedef struct {
    HeapGraphPackets graph;
    uint64_t next_index;
} OpenGraph;

typedef struct {
    TraceContext *trace;
    HeapProfiles *profiles;
    VEC(OpenGraph) graphs;
    IntMap graph_of_writer;
    VEC(Bytes) modules, mappings;
} Heaps;

static void *start(TraceContext *trace)
{
    Heaps *heaps = ARENA_NEW(trace->arena, Heaps);
    *heaps = (Heaps){trace, heap_profiles_new(trace)};
    return heaps;
}

static void close_graph(Heaps *heaps, OpenGraph *open, bool has_ended)
{
    Model *model = heaps->trace->model;
    if (open->graph.packets.len == 0)
        return;
    if (!has_ended)
        stats_add(model, &stat_unfinished, 1);
    open->graph.is_complete &= has_ended;
    if (!open->graph.is_complete)
        notes_warn(model,
                   "a Java heap dump of process %" PRId64 " is incomplete, so its retained sizes "
                   "are too low; record with a larger buffer, and for longer",
                   process_pid(model, open->graph.upid));
    heap_graph_write(heaps->trace, &open->graph);
    *open = (OpenGraph){0};
}

static void read_graph_packet(Heaps *heaps, const Queued *queued)
{
    TraceContext *trace = heaps->trace;
    uint64_t *slot = intmap_slot(trace->arena, &heaps->graph_of_writer, queued->sequence->id, NULL);
    if (*slot == 0) {
        VEC_PUSH(trace->arena, &heaps->graphs, (OpenGraph){0});
        *slot = heaps->graphs.len;
    }
    OpenGraph *open = &heaps->graphs.items[*slot - 1];
    Message packet;
    message_read(&packet, queued->payload);
    Upid upid = threads_get_process(trace->trackers->threads, message_u32(&packet, GRAPH_PID));
    uint64_t index = message_uint(&packet, GRAPH_INDEX);
    if (upid != open->graph.upid || (message_has(&packet, GRAPH_INDEX) && index == 0))
        close_graph(heaps, open, false);
    if (open->graph.packets.len == 0)
        open->graph = (HeapGraphPackets){.ts = queued->ts, .upid = upid, .is_complete = true};
    if (message_has(&packet, GRAPH_INDEX) && index != open->next_index) {
        stats_add_at(trace->model, &stat_missing, upid, 1);
        open->graph.is_complete = false;
    }
    open->next_index = index + 1;
    VEC_PUSH(trace->arena, &open->graph.packets, queued->payload);
    if (!message_uint(&packet, GRAPH_CONTINUED))
        close_graph(heaps, open, true);
}

static void replay(void *state, const Queued *queued)
{
    Heaps *heaps = state;
    if (queued->tag == PACKET_PROFILE)
        heap_profiles_read(heaps->profiles, queued);
    else if (queued->tag == PACKET_HEAP_GRAPH)
        read_graph_packet(heaps, queued);
    else if (queued->tag == PACKET_MODULE_SYMBOLS)
        VEC_PUSH(heaps->trace->arena, &heaps->modules, queued->payload);
    else
        VEC_PUSH(heaps->trace->arena, &heaps->mappings, queued->payload);
}

static void finish(void *state)
{
    Heaps *heaps = state;
    heap_profiles_finish(heaps->profiles);
    for (size_t i = 0; i < heaps->graphs.len; i++)
        close_graph(heaps, &heaps->graphs.items[i], false);
    if (heaps->modules.len > 0)
        heap_add_symbols(heaps->trace, heaps->modules.items, heaps->modules.len);
    if (heaps->mappings.len > 0)
        heap_deobfuscate(heaps->trace, heaps->mappings.items, heaps->mappings.len);
    heap_explain_missing(heaps->trace);
}

const PacketModule heap_module = {
    .fields = {PACKET_PROFILE, PACKET_HEAP_GRAPH, PACKET_MODULE_SYMBOLS, PACKET_DEOBFUSCATION},
    .start = start,
    .replay = replay,
    .finish = finish,
};
