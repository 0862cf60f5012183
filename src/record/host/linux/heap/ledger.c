#include "record/host/linux/heap/ledger.h"

#include <errno.h>
#include <math.h>
#include <signal.h>

#include "codec/perfetto/profile_fields.h"
#include "record/host/linux/heap/callstacks.h"
#include "record/host/linux/proc_packets.h"

enum { SAMPLES_PER_PACKET = 4096 };
/* Counts are kept in fixed point, so that frees cancel their allocations exactly. */
enum { COUNT_ONE = 1024 };

typedef struct {
    uint64_t bytes, count;
} Amount;

/* What one call stack of one process has done since the start. */
typedef struct {
    Amount allocated, freed;
    uint32_t callstack;
    bool changed; /* Since the last dump. */
} Site;

/* A live sampled block. */
typedef struct {
    uint64_t size;
    Site *site;
} Block;

/* What an exec replaces. It lives in the arena of `code`. */
typedef struct {
    CodeSpace code;
    IntMap block_at; /* From an address to its place in `blocks`. */
    VEC(Block) blocks;
    VEC(size_t) unused_blocks;
    uint64_t last_freed_address;
    Block last_freed;
} Image;

typedef struct {
    int32_t pid;
    bool running;
    Image *image;
    IntMap site_of; /* From a call stack's id to its Site. */
    VEC(Site *) changed_sites;
} Process;

struct Ledger {
    Arena *arena;
    TraceFile *file;
    Callstacks *stacks;
    uint64_t interval_bytes;
    IntMap process_of; /* From a pid to its Process. */
    VEC(Process *) processes;
    uint64_t packets;
    LedgerTotals totals;
};

Ledger *ledger_new(Arena *arena, TraceFile *file, uint64_t interval_bytes)
{
    Ledger *ledger = ARENA_NEW(arena, Ledger);
    *ledger = (Ledger){arena, file, callstacks_new(arena, file), interval_bytes};
    return ledger;
}

/* A sample stands for as many blocks as makes up for its chance of being chosen. */
static Amount estimate(const Ledger *ledger, uint64_t size)
{
    if (ledger->interval_bytes <= 1 || size == 0)
        return (Amount){size, COUNT_ONE};
    double blocks = 1 / -expm1(-(double)size / (double)ledger->interval_bytes);
    return (Amount){(uint64_t)llround(blocks * (double)size),
                    (uint64_t)llround(blocks * COUNT_ONE)};
}

static void mark_changed(Ledger *ledger, Process *process, Site *site)
{
    if (!site->changed)
        VEC_PUSH(ledger->arena, &process->changed_sites, site);
    site->changed = true;
}

static void add_block(Ledger *ledger, Process *process, uint64_t address, Block block)
{
    Image *image = process->image;
    size_t place = image->blocks.len;
    if (image->unused_blocks.len)
        place = image->unused_blocks.items[--image->unused_blocks.len];
    VEC_EXTEND_TO(image->code.arena, &image->blocks, place + 1);
    image->blocks.items[place] = block;
    intmap_put(image->code.arena, &image->block_at, address, place);

    Amount amount = estimate(ledger, block.size);
    block.site->allocated.bytes += amount.bytes;
    block.site->allocated.count += amount.count;
    mark_changed(ledger, process, block.site);
}

static void count_freed(Ledger *ledger, Process *process, Block block)
{
    Amount amount = estimate(ledger, block.size);
    block.site->freed.bytes += amount.bytes;
    block.site->freed.count += amount.count;
    mark_changed(ledger, process, block.site);
}

/* An address may be unknown: a child can free what its parent allocated. */
static void free_block(Ledger *ledger, Process *process, uint64_t address)
{
    Image *image = process->image;
    const uint64_t *place = intmap_find(&image->block_at, address);
    if (!place)
        return;
    image->last_freed_address = address;
    image->last_freed = image->blocks.items[*place];
    count_freed(ledger, process, image->last_freed);
    VEC_PUSH(image->code.arena, &image->unused_blocks, *place);
    intmap_remove(&image->block_at, address);
}

static void allocate_block(Ledger *ledger, Process *process, const Message *message, Bytes frames)
{
    uint32_t callstack = callstacks_intern(ledger->stacks, &process->image->code, frames);
    uint64_t *slot = intmap_slot(ledger->arena, &process->site_of, callstack, NULL);
    if (!*slot)
        *slot = (uintptr_t)ARENA_NEW(ledger->arena, Site);
    Site *site = (Site *)(uintptr_t)*slot;
    site->callstack = callstack;
    /* One that is still known there was freed out of the sampler's sight. */
    free_block(ledger, process, message->address);
    add_block(ledger, process, message->address, (Block){message->size, site});
    ledger->totals.samples++;
}

static Process *find_process(const Ledger *ledger, int32_t pid)
{
    return (Process *)(uintptr_t)intmap_get(&ledger->process_of, (uint64_t)pid, 0);
}

static void start_program(Ledger *ledger, const Message *message, Bytes command_line)
{
    Process *process = find_process(ledger, message->pid);
    if (!process) {
        process = ARENA_NEW(ledger->arena, Process);
        process->pid = message->pid;
        intmap_put(ledger->arena, &ledger->process_of, (uint64_t)message->pid, (uintptr_t)process);
        VEC_PUSH(ledger->arena, &ledger->processes, process);
    }
    Image *old = process->image;
    if (old) {
        /* An exec frees the whole heap. */
        IntMapEntry entry;
        for (size_t at = 0; intmap_next(&old->block_at, &at, &entry);)
            count_freed(ledger, process, old->blocks.items[entry.value]);
        arena_free(old->code.arena);
    }
    Arena *arena = arena_new(ledger->arena);
    process->image = ARENA_NEW(arena, Image);
    process->image->code = (CodeSpace){.arena = arena, .pid = message->pid};
    process->running = true;
    proc_packets_name(ledger->file, message->pid, (int32_t)message->address, command_line);
    ledger->totals.programs++;
}

void ledger_apply(Ledger *ledger, const Message *message, Bytes payload)
{
    if (message->kind == MESSAGE_START) {
        start_program(ledger, message, payload);
        return;
    }
    Process *process = find_process(ledger, message->pid);
    if (!process)
        return;
    Image *image = process->image;
    if (message->kind == MESSAGE_ALLOC)
        allocate_block(ledger, process, message, payload);
    else if (message->kind == MESSAGE_FREE)
        free_block(ledger, process, message->address);
    else if (message->kind == MESSAGE_MAPPING)
        callstacks_map(ledger->stacks, &image->code, message, payload);
    else if (message->kind == MESSAGE_LEAVING)
        image->code.unloads++;
    else if (image->last_freed.site && image->last_freed_address == message->address)
        add_block(ledger, process, message->address, image->last_freed);
}

IdList ledger_running(Ledger *ledger, Arena *arena)
{
    IdList pids = {0};
    for (size_t i = 0; i < ledger->processes.len; i++) {
        Process *process = ledger->processes.items[i];
        process->running = process->running && (kill(process->pid, 0) == 0 || errno != ESRCH);
        if (process->running)
            VEC_PUSH(arena, &pids, process->pid);
    }
    return pids;
}

static void put_site(Out *out, const Site *site)
{
    size_t sample = proto_begin(out, DUMP_SAMPLES);
    proto_put_int(out, HEAP_SAMPLE_CALLSTACK, site->callstack);
    proto_put_int(out, HEAP_SAMPLE_ALLOCATED, (int64_t)site->allocated.bytes);
    proto_put_int(out, HEAP_SAMPLE_FREED, (int64_t)site->freed.bytes);
    proto_put_int(out, HEAP_SAMPLE_ALLOCATIONS,
                  (int64_t)((site->allocated.count + COUNT_ONE / 2) / COUNT_ONE));
    proto_put_int(out, HEAP_SAMPLE_FREES,
                  (int64_t)((site->freed.count + COUNT_ONE / 2) / COUNT_ONE));
    proto_end(out, sample);
}

/* Totals are cumulative, so a site that has not changed needs no entry. */
static void dump_process(Ledger *ledger, const Process *process, int64_t timestamp, bool corrupted)
{
    size_t left = process->changed_sites.len;
    do {
        Out *out = trace_file_begin(ledger->file, PACKET_PROFILE, trace_clock());
        proto_put_int(out, PROFILE_INDEX, (int64_t)ledger->packets++);
        size_t dump = proto_begin(out, PROFILE_DUMPS);
        proto_put_int(out, DUMP_PID, process->pid);
        proto_put_int(out, DUMP_FROM_STARTUP, true);
        proto_put_int(out, DUMP_CORRUPTED, corrupted);
        proto_put_int(out, DUMP_TIMESTAMP, timestamp);
        proto_put_text(out, DUMP_HEAP_NAME, "libc.malloc");
        proto_put_int(out, DUMP_INTERVAL, (int64_t)ledger->interval_bytes);
        proto_put_int(out, DUMP_ASKED_INTERVAL, (int64_t)ledger->interval_bytes);
        for (size_t i = 0; i < SAMPLES_PER_PACKET && left; i++)
            put_site(out, process->changed_sites.items[--left]);
        proto_end(out, dump);
        proto_put_int(out, PROFILE_CONTINUED, left > 0);
        trace_file_end(ledger->file);
    } while (left);
}

static void dump_all(Ledger *ledger, bool corrupted)
{
    int64_t timestamp = trace_file_add_clocks(ledger->file);
    for (size_t i = 0; i < ledger->processes.len; i++) {
        const Process *process = ledger->processes.items[i];
        /* An empty dump tells a clean heap from one that was not recorded. */
        bool is_only_dump = i == 0 && ledger->totals.samples == 0;
        if (process->running || process->changed_sites.len || is_only_dump)
            dump_process(ledger, process, timestamp, corrupted);
    }
}

void ledger_dump(Ledger *ledger, bool corrupted)
{
    callstacks_flush(ledger->stacks);
    trace_file_set_tail(ledger->file, NULL, NULL);
    dump_all(ledger, corrupted);
    for (size_t i = 0; i < ledger->processes.len; i++) {
        Process *process = ledger->processes.items[i];
        while (process->changed_sites.len)
            process->changed_sites.items[--process->changed_sites.len]->changed = false;
    }
}

static void add_provisional_dump(void *context)
{
    Ledger *ledger = context;
    uint64_t packets = ledger->packets;
    dump_all(ledger, false);
    ledger->packets = packets;
}

void ledger_dump_provisionally(Ledger *ledger)
{
    callstacks_flush(ledger->stacks);
    trace_file_set_tail(ledger->file, add_provisional_dump, ledger);
}

LedgerTotals ledger_totals(const Ledger *ledger)
{
    return ledger->totals;
}
