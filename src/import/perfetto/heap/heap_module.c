/* Native heap profiles, Java heap graphs, and the names that tools add to them afterwards. */
#include <inttypes.h>

#include "codec/perfetto/profile_fields.h"
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"
#include "model/notes.h"
#include "model/schema_heap.h"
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

/* An OutOfMemoryError, which has the time of the dump that it caused. */
typedef struct {
    int64_t ts, size, headroom;
} Exhaustion;

typedef struct {
    TraceContext *trace;
    HeapProfiles *profiles;
    VEC(OpenGraph) graphs;
    IntMap graph_of_writer;
    VEC(Bytes) modules, mappings;
    VEC(Exhaustion) exhaustions;
    IntMap exhaustion_of_dump; /* By dump_key. */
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

static uint64_t dump_key(Upid upid, int64_t ts)
{
    return hash_u64(upid) ^ (uint64_t)ts;
}

static void read_runtime_state(Heaps *heaps, const Queued *queued)
{
    enum { PID = 1, OOM_SIZE = 5, OOM_HEADROOM = 7 };
    TraceContext *trace = heaps->trace;
    Message state;
    message_read(&state, queued->payload);
    if (!message_has(&state, OOM_SIZE))
        return;
    Upid upid = threads_get_process(trace->trackers->threads, message_u32(&state, PID));
    intmap_put(trace->arena, &heaps->exhaustion_of_dump, dump_key(upid, queued->ts),
               heaps->exhaustions.len);
    Exhaustion exhaustion = {.ts = queued->ts,
                             .size = message_int(&state, OOM_SIZE),
                             .headroom = message_has(&state, OOM_HEADROOM)
                                             ? message_int(&state, OOM_HEADROOM)
                                             : CELL_NULL};
    VEC_PUSH(trace->arena, &heaps->exhaustions, exhaustion);
}

static void mark_exhausted_dumps(const Heaps *heaps)
{
    Model *model = heaps->trace->model;
    for (RowId row = 0; row < heap_dump_row_count(model); row++) {
        HeapDumpRow dump = heap_dump_row(model, row);
        const uint64_t *found =
            intmap_find(&heaps->exhaustion_of_dump, dump_key(dump.upid, dump.ts));
        const Exhaustion *exhaustion = found ? &heaps->exhaustions.items[*found] : NULL;
        if (exhaustion && exhaustion->ts == dump.ts && !dump.heap_name.index) {
            heap_dump_set_oom_size(model, row, exhaustion->size);
            heap_dump_set_oom_headroom(model, row, exhaustion->headroom);
        }
    }
}

static void replay(void *state, const Queued *queued)
{
    Heaps *heaps = state;
    if (queued->tag == PACKET_PROFILE)
        heap_profiles_read(heaps->profiles, queued);
    else if (queued->tag == PACKET_HEAP_GRAPH)
        read_graph_packet(heaps, queued);
    else if (queued->tag == PACKET_ART_PROCESS)
        read_runtime_state(heaps, queued);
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
    mark_exhausted_dumps(heaps);
    if (heaps->modules.len > 0)
        heap_add_symbols(heaps->trace, heaps->modules.items, heaps->modules.len);
    if (heaps->mappings.len > 0)
        heap_deobfuscate(heaps->trace, heaps->mappings.items, heaps->mappings.len);
    heap_explain_missing(heaps->trace);
}

const PacketModule heap_module = {
    .fields = {PACKET_PROFILE, PACKET_HEAP_GRAPH, PACKET_MODULE_SYMBOLS, PACKET_DEOBFUSCATION,
               PACKET_ART_PROCESS},
    .start = start,
    .replay = replay,
    .finish = finish,
};
