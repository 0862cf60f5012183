/* StackSample packets, which any profiler can write: a stack, who ran it, and what it weighs. */
#include "import/message.h"
#include "import/perfetto/samples/callstacks.h"

enum { DEFAULTS_COUNTER = 2 };
/* Each of these is followed by the field that gives the same by iid. */
enum {
    SAMPLE_TASK = 1,
    SAMPLE_PLACE = 3,
    SAMPLE_CALLSTACK = 5,
    SAMPLE_UNWIND_ERROR = 7,
    SAMPLE_COUNTER = 9
};
enum { SAMPLE_WEIGHT = 11 };
enum { COUNTER_NAME = 2, COUNTER_UNIT = 3, COUNTER_MULTIPLIER = 5 };
enum { UNIT_NANOSECONDS = 1, UNIT_CYCLES = 2, UNIT_OF_BYTES = 4 };

typedef struct {
    TraceContext *trace;
    IntMap events; /* By name and unit. */
} StackSamples;

static void *start(TraceContext *trace)
{
    StackSamples *samples = ARENA_NEW(trace->arena, StackSamples);
    samples->trace = trace;
    return samples;
}

/* A part of the sample that is either inside it or interned. A NULL pointer if it is neither. */
static Bytes part_of(const Message *sample, uint32_t field, const Sequence *sequence,
                     uint32_t interned)
{
    if (!message_has(sample, field + 1))
        return message_bytes(sample, field);
    const Interned *entry = sequence_find(sequence, interned, message_uint(sample, field + 1));
    return entry ? entry->message : (Bytes){0};
}

static RowId event_of(StackSamples *samples, const Message *counter)
{
    Model *model = samples->trace->model;
    Bytes text = message_bytes(counter, COUNTER_NAME);
    StrId name = model_intern(model, text.len ? text : BYTES("samples"));
    uint32_t unit = message_u32(counter, COUNTER_UNIT);
    bool is_new;
    uint64_t *event = intmap_slot(samples->trace->arena, &samples->events,
                                  intmap_pair(name.index, unit), &is_new);
    if (is_new) {
        PerfEventRow row = perf_event_blank();
        row.name = name;
        row.unit = model_intern_cstring(model, unit == UNIT_NANOSECONDS ? "ns"
                                               : unit == UNIT_OF_BYTES  ? "bytes"
                                                                        : "count");
        row.kind = unit <= UNIT_CYCLES ? EVENT_ON_CPU : EVENT_OTHER;
        *event = perf_event_append(model, &row);
    }
    return (RowId)*event;
}

static Utid thread_of(Threads *threads, Bytes bytes)
{
    enum { PID = 2, TID = 3 };
    Message task;
    message_read(&task, bytes);
    uint32_t pid = message_u32(&task, PID),
             tid = message_has(&task, TID) ? message_u32(&task, TID) : pid;
    return message_has(&task, PID) ? threads_get_in(threads, tid, pid) : threads_get(threads, tid);
}

static void replay(void *state, const Queued *queued)
{
    enum { CPU = 2, MODE = 3 };
    static const char *const modes[] = {"unknown",    "user",       "kernel",
                                        "hypervisor", "guest_user", "guest_kernel"};
    TraceContext *trace = ((StackSamples *)state)->trace;
    Sequence *sequence = queued->sequence;
    Message sample, place, counter;
    message_read(&sample, queued->payload);
    message_read(&place, part_of(&sample, SAMPLE_PLACE, sequence, INTERNED_PLACES));
    Bytes descriptor = part_of(&sample, SAMPLE_COUNTER, sequence, INTERNED_COUNTERS);
    if (!descriptor.ptr)
        descriptor = proto_find(proto_find(sequence->defaults, DEFAULTS_STACK_SAMPLE).bytes,
                                DEFAULTS_COUNTER)
                         .bytes;
    message_read(&counter, descriptor);

    PerfSampleRow row = perf_sample_blank();
    row.ts = queued->ts;
    row.utid = thread_of(trace->trackers->threads,
                         part_of(&sample, SAMPLE_TASK, sequence, INTERNED_TASKS));
    row.cpu = message_has(&place, CPU) ? message_u32(&place, CPU) : CELL_NULL;
    row.cpu_mode = message_name(trace->model, message_uint(&place, MODE), modes, COUNT_OF(modes));
    row.callsite_id =
        message_has(&sample, SAMPLE_CALLSTACK + 1)
            ? callstacks_find(trace, sequence, message_uint(&sample, SAMPLE_CALLSTACK + 1))
            : callstacks_read_inline(trace, message_bytes(&sample, SAMPLE_CALLSTACK));
    if (message_has(&sample, SAMPLE_UNWIND_ERROR))
        row.unwind_error = model_intern(trace->model, message_bytes(&sample, SAMPLE_UNWIND_ERROR));
    else if (message_has(&sample, SAMPLE_UNWIND_ERROR + 1))
        row.unwind_error = model_intern(trace->model, BYTES("unknown"));
    row.perf_session_id = event_of(state, &counter);
    uint64_t weight =
        message_has(&sample, SAMPLE_WEIGHT) ? message_uint(&sample, SAMPLE_WEIGHT) : 1;
    row.weight =
        (int64_t)(weight * MAX_OF(message_uint(&counter, COUNTER_MULTIPLIER), 1) & INT64_MAX);
    callstacks_add_sample(trace->model, &row);
}

const PacketModule stack_sample_module = {
    .fields = {PACKET_STACK_SAMPLE},
    .start = start,
    .replay = replay,
};
