/* Native heap profiles, Java heap graphs, and the names that tools add to them afterwards. */
#include <inttypes.h>

#include "codec/perfetto/profile_fields.h"
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"
#include "import/perfetto/samples/callstacks.h"
#include "model/notes.h"
#include "model/schema_heap.h"
#include "model/stats.h"

static const Stat stat_missing = {"heap_graph_missing_packet", SEVERITY_DATA_LOSS,
                                  "gaps in Java heap dumps"};
static const Stat stat_unfinished = {"heap_graph_non_finalized_graph", SEVERITY_DATA_LOSS,
                                     "Java heap dumps without their end"};

typedef struct {
    HeapGraphPackets graph;
    uint64_t next_index;
    bool is_open; /* Its last packet has not come. */
} PendingGraph;

typedef struct {
    TraceContext *trace;
    HeapProfiles *profiles;
    /* Several processes may dump at once. Dumps are written in the order in which they began. */
    VEC(PendingGraph) graphs;
    size_t written_count;
    IntMap graph_of_writer; /* Its latest, counted from 1. */
    VEC(Bytes) modules, mappings;
    VEC(PackageRow) packages;  /* That runtimes named. */
    IntMap exhaustion_of_dump; /* Rows of out_of_memory, by dump_key. */
} Heaps;

static void *start(TraceContext *trace)
{
    Heaps *heaps = ARENA_NEW(trace->arena, Heaps);
    *heaps = (Heaps){trace, heap_profiles_new(trace)};
    return heaps;
}

static void close_graph(Heaps *heaps, PendingGraph *pending, bool has_ended)
{
    Model *model = heaps->trace->model;
    if (!pending->is_open)
        return;
    if (!has_ended)
        stats_add(model, &stat_unfinished, 1);
    pending->is_open = false;
    pending->graph.is_complete &= has_ended;
    if (!pending->graph.is_complete)
        notes_warn(model,
                   "a Java heap dump of process %" PRId64 " is incomplete, so its retained sizes "
                   "are too low; record with a larger buffer, and for longer",
                   process_pid(model, pending->graph.upid));
    while (heaps->written_count < heaps->graphs.len &&
           !heaps->graphs.items[heaps->written_count].is_open)
        heap_graph_write(heaps->trace, &heaps->graphs.items[heaps->written_count++].graph);
}

/* The dump that a packet continues or begins. */
static PendingGraph *graph_of(Heaps *heaps, const Queued *queued, Upid upid, bool is_first)
{
    Arena *arena = heaps->trace->arena;
    uint64_t *slot = intmap_slot(arena, &heaps->graph_of_writer, queued->sequence->id, NULL);
    if (*slot != 0) {
        PendingGraph *latest = &heaps->graphs.items[*slot - 1];
        if (latest->is_open && latest->graph.upid == upid && !is_first)
            return latest;
        close_graph(heaps, latest, false);
    }
    VEC_PUSH(arena, &heaps->graphs,
             (PendingGraph){.graph = {.ts = queued->ts, .upid = upid, .is_complete = true},
                            .is_open = true});
    *slot = heaps->graphs.len;
    return &VEC_LAST(&heaps->graphs);
}

static void read_graph_packet(Heaps *heaps, const Queued *queued)
{
    TraceContext *trace = heaps->trace;
    Message packet;
    message_read(&packet, queued->payload);
    Upid upid = threads_get_process(trace->trackers->threads, message_u32(&packet, GRAPH_PID));
    uint64_t index = message_uint(&packet, GRAPH_INDEX);
    PendingGraph *open =
        graph_of(heaps, queued, upid, message_has(&packet, GRAPH_INDEX) && index == 0);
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
    enum {
        PID = 1,
        UID,
        PROCESS,
        PACKAGE,
        OOM_SIZE,
        OOM_FREE,
        OOM_HEADROOM,
        OOM_STACK,
        OOM_MESSAGE
    };
    TraceContext *trace = heaps->trace;
    Threads *threads = trace->trackers->threads;
    Message state;
    message_read(&state, queued->payload);
    uint32_t pid = message_u32(&state, PID);
    Upid upid = threads_process_of(threads, threads_get_in(threads, pid, pid));
    StrId name = message_text(trace->model, &state, PROCESS);
    if (name.index)
        threads_set_process_name(threads, upid, name, PROCESS_NAME_DESCRIPTOR);
    if (message_has(&state, UID))
        threads_set_uid(threads, upid, message_u32(&state, UID));
    StrId package = message_text(trace->model, &state, PACKAGE);
    if (package.index && message_has(&state, UID))
        VEC_PUSH(trace->arena, &heaps->packages,
                 (PackageRow){.package_name = package, .uid = message_u32(&state, UID)});
    if (!message_has(&state, OOM_SIZE))
        return;
    OutOfMemoryRow row = {
        .ts = queued->ts,
        .upid = upid,
        .size = message_int(&state, OOM_SIZE),
        .free_bytes = message_has(&state, OOM_FREE) ? message_int(&state, OOM_FREE) : CELL_NULL,
        .headroom =
            message_has(&state, OOM_HEADROOM) ? message_int(&state, OOM_HEADROOM) : CELL_NULL,
        .message = message_text(trace->model, &state, OOM_MESSAGE),
        .callsite_id = callstacks_read_java(trace, message_bytes(&state, OOM_STACK))};
    intmap_put(trace->arena, &heaps->exhaustion_of_dump, dump_key(upid, queued->ts),
               out_of_memory_append(trace->model, &row));
}

static void mark_exhausted_dumps(const Heaps *heaps)
{
    Model *model = heaps->trace->model;
    for (RowId row = 0; row < heap_dump_row_count(model); row++) {
        HeapDumpRow dump = heap_dump_row(model, row);
        RowId error =
            (RowId)intmap_get(&heaps->exhaustion_of_dump, dump_key(dump.upid, dump.ts), NO_ROW);
        if (error != NO_ROW && out_of_memory_ts(model, error) == dump.ts && !dump.heap_name.index) {
            heap_dump_set_oom_size(model, row, out_of_memory_size(model, error));
            heap_dump_set_oom_headroom(model, row, out_of_memory_headroom(model, error));
        }
    }
}

/* The device's own list says more, so it comes first. */
static void add_unlisted_packages(const Heaps *heaps)
{
    Model *model = heaps->trace->model;
    IntMap listed = {0};
    for (RowId row = 0; heaps->packages.len > 0 && row < package_list_row_count(model); row++)
        intmap_put(heaps->trace->arena, &listed, package_list_package_name(model, row).index, row);
    for (size_t i = 0; i < heaps->packages.len; i++) {
        const PackageRow *package = &heaps->packages.items[i];
        if (!intmap_find(&listed, package->package_name.index))
            intmap_put(heaps->trace->arena, &listed, package->package_name.index,
                       package_list_append(model, package));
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
    add_unlisted_packages(heaps);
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
