/* A dump of a native heap gives each stack's totals since sampling began, in as many packets as
 * it needs. The table holds the differences between dumps, with frees as negative rows. */
#include <inttypes.h>

#include "codec/perfetto/profile_fields.h"
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"
#include "import/perfetto/samples/callstacks.h"
#include "model/notes.h"
#include "model/schema_heap.h"
#include "model/stats.h"

static const Stat stat_missing = {"heapprofd_missing_packet", SEVERITY_DATA_LOSS,
                                  "gaps in native heap profiles"};
static const Stat stat_unfinished = {"heapprofd_non_finalized_profile", SEVERITY_DATA_LOSS,
                                     "native heap dumps without their end"};
static const Stat stat_fell = {"heapprofd_malformed_packet", SEVERITY_ERROR,
                               "totals of a stack that fell between dumps, and were skipped"};
static const Stat stat_disconnected = {"heapprofd_client_disconnected", SEVERITY_INFO,
                                       "dumps after the process ended or let go", true};
static const Stat stat_unwind_errors = {"heapprofd_unwind_errors", SEVERITY_INFO,
                                        "allocations whose stack is incomplete", true};

static const struct {
    uint32_t field;
    Stat stat;
    const char *warning;
} troubles[] = {
    {DUMP_REJECTED,
     {"heapprofd_rejected_concurrent", SEVERITY_ERROR, "heap profiles that were rejected", true},
     "was rejected, as another recording was profiling it; stop that one first"},
    {DUMP_OVERRAN,
     {"heapprofd_buffer_overran", SEVERITY_DATA_LOSS, "heap dumps after a buffer overrun", true},
     "ended early with a buffer overrun; sample less often, or raise shmem_size_bytes"},
    {DUMP_CORRUPTED,
     {"heapprofd_buffer_corrupted", SEVERITY_ERROR, "heap dumps from a corrupt buffer", true},
     "ended early, as its buffer was corrupted; the process may be writing over memory"},
    {DUMP_HIT_GUARDRAIL,
     {"heapprofd_hit_guardrail", SEVERITY_DATA_LOSS, "heap dumps past the profiler's limits", true},
     "ended early, as the profiler passed its limit of memory or CPU time; sample less often"},
    {DUMP_CLIENT_ERROR,
     {"heapprofd_client_error", SEVERITY_DATA_LOSS, "heap dumps after an error in the app", true},
     "ended early, as the process could not hand over a sample; sample less often, or raise "
     "shmem_size_bytes"},
};

typedef struct {
    uint64_t allocations, allocated, frees, freed;
} Totals;

/* One process and heap's part of a packet. */
typedef struct {
    Bytes message;
    Sequence *sequence;
    RowId dump;
} Part;

typedef struct {
    uint32_t id;
    uint64_t next_index;
    VEC(Part) parts; /* Of the dump that is still open. */
    Sequence *own;   /* Stacks inside that dump's packets, as Android 10 wrote them; or NULL. */
    VEC(uint64_t) own_callstacks;
} Writer;

struct HeapProfiles {
    TraceContext *trace;
    VEC(Writer) writers;
    IntMap writer_of_id;
    StrPool *dump_keys, *stack_keys;
    VEC(RowId) dumps;        /* By key. */
    VEC(Totals) totals;      /* By key. */
    VEC(bool) has_allocated; /* By upid. */
};

HeapProfiles *heap_profiles_new(TraceContext *trace)
{
    HeapProfiles *profiles = ARENA_NEW(trace->arena, HeapProfiles);
    *profiles = (HeapProfiles){trace, .dump_keys = strpool_new(trace->arena),
                               .stack_keys = strpool_new(trace->arena)};
    return profiles;
}

static uint32_t key_of(StrPool *keys, const uint64_t *parts, size_t count)
{
    return strpool_intern(keys, (Bytes){(const uint8_t *)parts, count * sizeof *parts}).index;
}

static Totals read_totals(const Message *sample, const Message *dump)
{
    if (!message_has(sample, HEAP_SAMPLE_PEAK))
        return (Totals){message_uint(sample, HEAP_SAMPLE_ALLOCATIONS),
                        message_uint(sample, HEAP_SAMPLE_ALLOCATED),
                        message_uint(sample, HEAP_SAMPLE_FREES),
                        message_uint(sample, HEAP_SAMPLE_FREED)};
    /* Writers too old to give the interval that was asked for miscounted at the peak. */
    bool can_count = message_uint(dump, DUMP_ASKED_INTERVAL) > 0;
    return (Totals){can_count ? message_uint(sample, HEAP_SAMPLE_PEAK_COUNT) : 0,
                    message_uint(sample, HEAP_SAMPLE_PEAK)};
}

static void add_changes(HeapProfiles *profiles, AllocationRow row, Totals *before, Totals now)
{
    Model *model = profiles->trace->model;
    if (now.allocations < before->allocations || now.allocated < before->allocated ||
        now.frees < before->frees || now.freed < before->freed ||
        (now.allocations | now.allocated | now.frees | now.freed) > INT64_MAX) {
        stats_add_at(model, &stat_fell, row.upid, 1);
        return;
    }
    row.count = (int64_t)(now.allocations - before->allocations);
    row.size = (int64_t)(now.allocated - before->allocated);
    if (row.count || row.size) {
        heap_profile_allocation_append(model, &row);
        profiles->has_allocated.items[row.upid] = true;
    }
    row.count = -(int64_t)(now.frees - before->frees);
    row.size = -(int64_t)(now.freed - before->freed);
    /* What look like frees on the Java heap are only addresses that were used again. */
    if ((row.count || row.size) && !bytes_is(model_text(model, row.heap_name), HEAP_NAME_ART))
        heap_profile_allocation_append(model, &row);
    *before = now;
}

static void write_part(HeapProfiles *profiles, const Writer *writer, const Part *part)
{
    TraceContext *trace = profiles->trace;
    HeapDumpRow dump = heap_dump_row(trace->model, part->dump);
    Message header, sample;
    message_read(&header, part->message);
    for (ProtoReader all = proto_reader(part->message);
         message_next(&all, DUMP_SAMPLES, &sample);) {
        uint64_t iid = message_uint(&sample, HEAP_SAMPLE_CALLSTACK);
        bool is_own = writer->own && sequence_find(writer->own, INTERNED_CALLSTACKS, iid);
        RowId callsite = callstacks_find(trace, is_own ? writer->own : part->sequence, iid);
        if (callsite == NO_ROW)
            continue;
        /* A stack that comes back under a new id has been forgotten, and counts from zero. */
        const uint64_t stack[] = {intmap_pair(writer->id, dump.upid),
                                  intmap_pair(dump.heap_name.index, callsite), iid};
        uint32_t key = key_of(profiles->stack_keys, stack, COUNT_OF(stack));
        VEC_EXTEND_TO(trace->arena, &profiles->totals, (size_t)key + 1);
        add_changes(
            profiles,
            (AllocationRow){dump.ts, dump.upid, dump.heap_name, callsite, .dump_id = part->dump},
            &profiles->totals.items[key], read_totals(&sample, &header));
    }
}

static void close_dump(HeapProfiles *profiles, Writer *writer)
{
    for (size_t i = 0; i < writer->own_callstacks.len; i++)
        callstacks_find(profiles->trace, writer->own, writer->own_callstacks.items[i]);
    for (size_t i = 0; i < writer->parts.len; i++)
        write_part(profiles, writer, &writer->parts.items[i]);
    if (writer->own)
        arena_free(writer->own->arena);
    writer->own = NULL;
    writer->parts.len = writer->own_callstacks.len = 0;
}

/* Returns whether the dump is whole. */
static bool state_troubles(Model *model, const Message *dump)
{
    enum { UNWINDING_ERRORS = 1 };
    int64_t pid = message_u32(dump, DUMP_PID);
    bool is_whole = true;
    for (size_t i = 0; i < COUNT_OF(troubles); i++) {
        if (!message_uint(dump, troubles[i].field))
            continue;
        stats_add_at(model, &troubles[i].stat, pid, 1);
        if (is_whole)
            notes_warn(model, "the heap profile of process %" PRId64 " %s", pid,
                       troubles[i].warning);
        is_whole = false;
    }
    if (message_uint(dump, DUMP_DISCONNECTED))
        stats_add_at(model, &stat_disconnected, pid, 1);
    uint64_t errors = proto_find(message_bytes(dump, DUMP_STATS), UNWINDING_ERRORS).value;
    if (errors)
        stats_set_at(model, &stat_unwind_errors, pid, (int64_t)errors);
    return is_whole;
}

static void read_part(HeapProfiles *profiles, Writer *writer, const Queued *packet, Bytes bytes)
{
    TraceContext *trace = profiles->trace;
    Message part;
    message_read(&part, bytes);
    HeapDumpRow dump = heap_dump_blank();
    dump.is_complete = state_troubles(trace->model, &part);
    if (message_uint(&part, DUMP_REJECTED))
        return;
    if (!trace_convert_time(trace, TRACE_CLOCK_MONOTONIC_COARSE, message_int(&part, DUMP_TIMESTAMP),
                            &dump.ts))
        dump.ts = packet->ts;
    int64_t start;
    if (message_has(&part, DUMP_START) &&
        clocks_convert(trace->clocks, TRACE_CLOCK_MONOTONIC_COARSE, message_int(&part, DUMP_START),
                       &start))
        dump.start_ts = start;
    dump.upid = threads_get_process(trace->trackers->threads, message_u32(&part, DUMP_PID));
    Bytes name = message_bytes(&part, DUMP_HEAP_NAME);
    dump.heap_name = model_intern(trace->model, name.len ? name : BYTES("unknown"));
    dump.from_startup = message_uint(&part, DUMP_FROM_STARTUP) != 0;
    if (message_int(&part, DUMP_INTERVAL) > 0)
        dump.sampling_interval = message_int(&part, DUMP_INTERVAL);

    /* Each packet of a dump repeats its header. */
    const uint64_t identity[] = {(uint64_t)dump.ts, intmap_pair(dump.upid, dump.heap_name.index)};
    uint32_t index = key_of(profiles->dump_keys, identity, COUNT_OF(identity)) - 1;
    if (index == profiles->dumps.len)
        VEC_PUSH(trace->arena, &profiles->dumps, heap_dump_append(trace->model, &dump));
    VEC_EXTEND_TO(trace->arena, &profiles->has_allocated, (size_t)dump.upid + 1);
    VEC_PUSH(trace->arena, &writer->parts,
             (Part){bytes, packet->sequence, profiles->dumps.items[index]});
}

static void read_own_stacks(Arena *arena, Writer *writer, const ProtoField *field)
{
    if (!writer->own) {
        Arena *own_arena = arena_new(arena);
        writer->own = ARENA_NEW(own_arena, Sequence);
        writer->own->arena = own_arena;
    }
    if (field->number == PROFILE_STRINGS) {
        sequence_intern(writer->own, INTERNED_FUNCTION_NAMES, field->bytes);
        sequence_intern(writer->own, INTERNED_BUILD_IDS, field->bytes);
        sequence_intern(writer->own, INTERNED_MAPPING_PATHS, field->bytes);
    } else if (field->number == PROFILE_CALLSTACKS) {
        sequence_intern(writer->own, INTERNED_CALLSTACKS, field->bytes);
        VEC_PUSH(arena, &writer->own_callstacks, proto_find(field->bytes, ENTRY_IID).value);
    } else {
        sequence_intern(writer->own,
                        field->number == PROFILE_FRAMES ? INTERNED_FRAMES : INTERNED_MAPPINGS,
                        field->bytes);
    }
}

void heap_profiles_read(HeapProfiles *profiles, const Queued *packet)
{
    TraceContext *trace = profiles->trace;
    uint64_t *slot = intmap_slot(trace->arena, &profiles->writer_of_id, packet->sequence->id, NULL);
    if (*slot == 0) {
        VEC_PUSH(trace->arena, &profiles->writers, (Writer){packet->sequence->id});
        *slot = profiles->writers.len;
    }
    Writer *writer = &profiles->writers.items[*slot - 1];
    bool is_continued = false;
    ProtoReader reader = proto_reader(packet->payload);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == PROFILE_DUMPS) {
            read_part(profiles, writer, packet, field.bytes);
        } else if (field.number >= PROFILE_STRINGS && field.number <= PROFILE_MAPPINGS) {
            read_own_stacks(trace->arena, writer, &field);
        } else if (field.number == PROFILE_CONTINUED) {
            is_continued = field.value != 0;
        } else if (field.number == PROFILE_INDEX) {
            if (field.value != writer->next_index) {
                stats_add(trace->model, &stat_missing, 1);
                notes_warn(trace->model, "parts of a native heap profile were lost; record with a "
                                         "larger buffer");
            }
            writer->next_index = field.value + 1;
        }
    }
    if (!is_continued)
        close_dump(profiles, writer);
}

static void warn_if_idle(const HeapProfiles *profiles)
{
    Model *model = profiles->trace->model;
    for (size_t i = 0; i < profiles->dumps.len; i++) {
        Upid upid = heap_dump_upid(model, profiles->dumps.items[i]);
        if (profiles->has_allocated.items[upid] ||
            heap_dump_from_startup(model, profiles->dumps.items[i]) == 1 ||
            !heap_dump_is_complete(model, profiles->dumps.items[i]))
            return;
    }
    if (profiles->dumps.len > 0 && stats_total(model, "stackprofile_invalid_callstack_id") == 0)
        notes_warn(model, "the heap profile is empty: the app was idle, and what it allocated "
                          "before sampling began is invisible");
}

void heap_profiles_finish(HeapProfiles *profiles)
{
    Model *model = profiles->trace->model;
    for (size_t i = 0; i < profiles->writers.len; i++) {
        Writer *writer = &profiles->writers.items[i];
        if (writer->parts.len == 0)
            continue;
        stats_add(model, &stat_unfinished, 1);
        notes_warn(model, "the last dump of a native heap is unfinished, so some stacks still have "
                          "their sizes from the dump before");
        heap_dump_set_is_complete(model, VEC_LAST(&writer->parts).dump, false);
        close_dump(profiles, writer);
    }
    warn_if_idle(profiles);
}
