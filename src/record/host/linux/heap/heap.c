/* Recording a native heap profile. */
#include <unistd.h>

#include "base/units.h"
#include "record/host/linux/heap/ledger.h"
#include "record/host/linux/heap/receiver.h"
#include "record/host/linux/proc_packets.h"
#include "record/host/linux/schedule.h"
#include "record/host/linux/session.h"

#define READ_PERIOD_NS (10 * NS_PER_MS)
#define MEMORY_PERIOD_NS (250 * NS_PER_MS)
#define PROVISIONAL_DUMP_PERIOD_NS (2 * NS_PER_SECOND) /* The most that SIGKILL can lose. */
/* Dumps are timed by the kernel's tick, which may be this slow. */
#define SHORTEST_DUMP_PERIOD_NS (10 * NS_PER_MS)

enum { DEFAULT_INTERVAL = 4096, LARGEST_INTERVAL = 1 << 30 };

typedef struct {
    Arena *arena;
    const HostHeapOptions *options;
    uint64_t interval_bytes;
    Receiver *receiver;
    Session *session;
    TraceFile *file;
    Ledger *ledger;
    MemoryHistory memory;
} HeapRecorder;

static bool check_options(const HostHeapOptions *options, Error *err)
{
    if (!options->target.command || options->target.pid_count || options->target.system) {
        error_set(err, ERROR_USAGE,
                  "on Linux, only a program that Sonde starts can have its heap "
                  "profiled");
        return error_hint(err, "Run `sonde heap -- COMMAND`.");
    }
    if (options->interval_bytes > LARGEST_INTERVAL)
        return error_set(err, ERROR_USAGE, "the sampling interval must be at most 1 GiB");
    if (options->every_ns && options->every_ns < SHORTEST_DUMP_PERIOD_NS)
        return error_set(err, ERROR_USAGE, "dumps must be at least 10 ms apart");
    return true;
}

static bool start(HeapRecorder *recorder, Monitor *monitor, Error *err)
{
    Arena *arena = recorder->arena;
    recorder->receiver = receiver_open(arena, recorder->interval_bytes, err);
    if (!recorder->receiver)
        return false;
    recorder->session = session_new(arena, &recorder->options->target,
                                    recorder->receiver->environment, monitor, err);
    if (!recorder->session)
        return false;
    TraceFile *file = recorder->file = trace_file_new(arena);
    recorder->ledger = ledger_new(arena, file, recorder->interval_bytes);
    trace_file_add_clocks(file);
    trace_file_add_system_info(file);
    trace_file_add_service_event(file, SERVICE_TRACING_STARTED);
    file->fd = session_start_to_file(recorder->session, recorder->options->output, err);
    trace_file_flush(file);
    return file->fd >= 0;
}

/* Resident memory tells blocks that were only requested from those that were used. A `pid` of zero
 * is all. */
static void poll_memory(HeapRecorder *recorder, int32_t pid)
{
    Arena *scratch = arena_new(recorder->arena);
    IdList pids =
        pid ? (IdList){.items = &pid, .len = 1} : ledger_running(recorder->ledger, scratch);
    proc_packets_process_memory(recorder->file, scratch, &recorder->memory, pids);
    arena_free(scratch);
}

/* True if the programs send so fast that they may soon have to wait. */
static bool read_messages(HeapRecorder *recorder)
{
    uint64_t size = receiver_collect(recorder->receiver);
    Message message;
    for (Bytes payload; receiver_next(recorder->receiver, &message, &payload);) {
        ledger_apply(recorder->ledger, &message, payload);
        if (message.kind == MESSAGE_LEAVING)
            poll_memory(recorder, message.pid);
    }
    return size > CHANNEL_RING_BYTES / 4;
}

static void dump(HeapRecorder *recorder)
{
    poll_memory(recorder, 0);
    ledger_dump(recorder->ledger, recorder->receiver->corrupted);
    trace_file_flush(recorder->file);
}

static void run(HeapRecorder *recorder)
{
    Schedule dumps = schedule_from_now(recorder->options->every_ns);
    Schedule polls = schedule_from_now(MEMORY_PERIOD_NS);
    Schedule provisional_dumps = schedule_from_now(PROVISIONAL_DUMP_PERIOD_NS);
    bool hurry = false;
    while (session_wait(recorder->session, 0) && !recorder->file->failure) {
        receiver_wait(recorder->receiver,
                      hurry ? 0 : MIN_OF(READ_PERIOD_NS, schedule_wait(&dumps)));
        hurry = read_messages(recorder);
        if (schedule_is_due(&dumps)) {
            dump(recorder);
            provisional_dumps = schedule_from_now(PROVISIONAL_DUMP_PERIOD_NS);
        } else if (schedule_is_due(&provisional_dumps)) {
            ledger_dump_provisionally(recorder->ledger);
            trace_file_flush(recorder->file);
        } else if (schedule_is_due(&polls)) {
            poll_memory(recorder, 0);
        }
    }
    receiver_close(recorder->receiver);
    read_messages(recorder);
    dump(recorder);
    trace_file_add_service_event(recorder->file, SERVICE_TRACING_DISABLED);
    trace_file_flush(recorder->file);
    session_end(recorder->session);
}

static bool finish(const HeapRecorder *recorder, HostResult *result, Error *err)
{
    Monitor *monitor = recorder->session->monitor;
    const char *program = recorder->options->target.command[0];
    LedgerTotals totals = ledger_totals(recorder->ledger);
    *result = recorder->session->result;
    result->bytes = recorder->file->size;
    result->samples = totals.samples;
    if (recorder->file->failure)
        return session_write_failed(recorder->options->output, recorder->file->failure, err);
    if (totals.programs == 0) {
        unlink(recorder->options->output);
        error_set(err, ERROR_UNSUPPORTED, "%s did not load the heap sampler", program);
        return error_hint(err, "It cannot be loaded into a program that is linked statically, "
                               "setuid, or built for another architecture or C library.");
    }
    if (recorder->receiver->corrupted)
        monitor_warn(monitor, "the profile ends early: %s overwrote the sampler's memory", program);
    else if (totals.samples == 0)
        monitor_warn(monitor,
                     "no allocation was sampled: %s allocated little beside the interval of %s, or "
                     "has an allocator of its own",
                     program, units_format(UNIT_BYTES, (double)recorder->interval_bytes).text);
    return true;
}

bool host_record_heap(Arena *arena, const HostHeapOptions *options, Monitor *monitor,
                      HostResult *result, Error *err)
{
    HeapRecorder recorder = {.arena = arena_new(arena), .options = options};
    recorder.interval_bytes = options->interval_bytes ? options->interval_bytes : DEFAULT_INTERVAL;
    recorder.memory.arena = recorder.arena;
    bool ok = check_options(options, err) && start(&recorder, monitor, err);
    if (ok) {
        run(&recorder);
        ok = finish(&recorder, result, err);
    }
    arena_free(recorder.arena);
    return ok;
}
