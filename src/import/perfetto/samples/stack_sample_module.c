/* StackSample packets, which any profiler can write: a stack, who ran it, and what it weighs. */
#include "import/message.h"
#include "import/perfetto/samples/callstacks.h"

enum { DEFAULTS_SOURCE = 1, DEFAULTS_COUNTER, DEFAULTS_FOLLOWERS };
/* Each of these is followed by the field that gives the same by iid. */
enum {
    SAMPLE_TASK = 1,
    SAMPLE_PLACE = 3,
    SAMPLE_CALLSTACK = 5,
    SAMPLE_UNWIND_ERROR = 7,
    SAMPLE_COUNTER = 9
};
enum { SAMPLE_WEIGHT = 11, SAMPLE_FOLLOWERS, SAMPLE_FOLLOWER_IIDS, SAMPLE_FOLLOWER_WEIGHTS };
enum { TASK_PID = 2, TASK_TID, TASK_ASYNC_ID };
enum {
    COUNTER_NAME = 2,
    COUNTER_UNIT,
    COUNTER_UNIT_TEXT,
    COUNTER_MULTIPLIER,
    COUNTER_DESCRIPTION,
    COUNTER_SCOPE
};
enum { UNIT_NANOSECONDS = 1, UNIT_CYCLES = 2, UNIT_OF_BYTES = 4 };
enum { SCOPE_CPU = 2 };

static const TrackKind session_counter_kind = {.type = "stack_sample_session_counter",
                                               .name = "%s",
                                               .scope = TRACK_GLOBAL,
                                               .is_counter = true,
                                               .label_key = "counter_name",
                                               .number_key = "session_id"};
static const TrackKind cpu_counter_kind = {.type = "stack_sample_cpu_counter",
                                           .name = "%s",
                                           .scope = TRACK_OF_CPU,
                                           .is_counter = true,
                                           .label_key = "counter_name",
                                           .number_key = "session_id"};

typedef struct {
    TraceContext *trace;
    StrPool *events;       /* Their keys. */
    VEC(RowId) event_rows; /* By key. */
} StackSamples;

static void *start(TraceContext *trace)
{
    StackSamples *samples = ARENA_NEW(trace->arena, StackSamples);
    samples->trace = trace;
    samples->events = strpool_new(trace->arena);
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

static StrId unit_of(Model *model, const Message *counter)
{
    static const char *const units[] = {
        NULL,          "ns",           "cycles",           "instructions",  "bytes",
        "page-faults", "cache-misses", "cache-references", "branch-misses", "count"};
    StrId unit = message_name(model, message_uint(counter, COUNTER_UNIT), units, COUNT_OF(units));
    return unit.index ? unit : message_text(model, counter, COUNTER_UNIT_TEXT);
}

static RowId event_of(StackSamples *samples, const Message *counter, Bytes source)
{
    Model *model = samples->trace->model;
    Bytes name = message_bytes(counter, COUNTER_NAME);
    uint32_t unit = message_u32(counter, COUNTER_UNIT);
    PerfEventRow row = perf_event_blank();
    row.name = model_intern(model, name.len ? name : BYTES("samples"));
    row.source = source.len ? model_intern(model, source) : NO_STR;
    row.stated_unit = unit_of(model, counter);
    const StrId key[] = {row.name, row.source, row.stated_unit};
    size_t index =
        strpool_intern(samples->events, (Bytes){(const uint8_t *)key, sizeof key}).index - 1;
    if (index == samples->event_rows.len) {
        row.unit = model_intern_cstring(model, unit == UNIT_NANOSECONDS ? "ns"
                                               : unit == UNIT_OF_BYTES  ? "bytes"
                                                                        : "count");
        row.kind = unit <= UNIT_CYCLES ? EVENT_ON_CPU : EVENT_OTHER;
        VEC_PUSH(samples->trace->arena, &samples->event_rows, perf_event_append(model, &row));
    }
    return samples->event_rows.items[index];
}

/* Adds it and any new ancestors. An entry's `cached` is its row plus one. */
static RowId async_context_of(Model *model, const Sequence *sequence, uint64_t iid)
{
    enum { NAME = 2, KIND, PARENT };
    RowId first_new = stack_sample_async_context_row_count(model), child = NO_ROW;
    Interned *start = sequence_find(sequence, INTERNED_ASYNC_CONTEXTS, iid), *entry = start;
    while (entry && entry->cached == 0) {
        Message context;
        message_read(&context, entry->message);
        RowId row = stack_sample_async_context_append(
            model, &(AsyncContextRow){.name = message_text(model, &context, NAME),
                                      .kind = message_text(model, &context, KIND),
                                      .parent_id = NO_ROW});
        entry->cached = (uint64_t)row + 1;
        if (child != NO_ROW)
            stack_sample_async_context_set_parent_id(model, child, row);
        child = row;
        entry = sequence_find(sequence, INTERNED_ASYNC_CONTEXTS, message_uint(&context, PARENT));
    }
    /* One that was added just now would close a cycle. */
    if (child != NO_ROW && entry && entry->cached <= first_new)
        stack_sample_async_context_set_parent_id(model, child, (RowId)entry->cached - 1);
    return start ? (RowId)start->cached - 1 : NO_ROW;
}

/* perf_sample needs a thread, so a process stands as its main thread. sample_task has the truth. */
static Utid read_task(TraceContext *trace, const Sequence *sequence, Bytes bytes)
{
    Threads *threads = trace->trackers->threads;
    Message task;
    message_read(&task, bytes);
    bool has_process = message_has(&task, TASK_PID), has_thread = message_has(&task, TASK_TID);
    uint32_t pid = message_u32(&task, TASK_PID),
             tid = has_thread ? message_u32(&task, TASK_TID) : pid;
    Utid utid = has_process ? threads_get_in(threads, tid, pid) : threads_get(threads, tid);
    RowId async = async_context_of(trace->model, sequence, message_uint(&task, TASK_ASYNC_ID));
    if (!has_thread || async != NO_ROW)
        sample_task_append(
            trace->model,
            &(SampleTaskRow){.sample_id = perf_sample_row_count(trace->model),
                             .upid = has_process ? threads_get_process(threads, pid) : NO_ROW,
                             .utid = has_thread ? utid : NO_ROW,
                             .async_context_id = async});
    return utid;
}

static void describe_counter(Model *model, RowId track, const Message *counter, bool is_timebase)
{
    Arg args[3] = {arg_bool(model_intern(model, BYTES("is_timebase")), is_timebase)};
    size_t count = 1;
    if (message_has(counter, COUNTER_MULTIPLIER))
        args[count++] = arg_int(model_intern(model, BYTES("unit_multiplier")),
                                message_int(counter, COUNTER_MULTIPLIER));
    StrId description = message_text(model, counter, COUNTER_DESCRIPTION);
    if (description.index)
        args[count++] = arg_text(model_intern(model, BYTES("description")), description);
    track_set_source_arg_set_id(model, track, args_store(model, args, count));
    track_set_unit(model, track, unit_of(model, counter));
}

static void count(TraceContext *trace, const PerfSampleRow *sample, Bytes descriptor,
                  bool is_timebase, uint64_t value)
{
    Model *model = trace->model;
    Message counter;
    message_read(&counter, descriptor);
    bool is_of_cpu = message_uint(&counter, COUNTER_SCOPE) == SCOPE_CPU;
    if (!descriptor.ptr || (is_of_cpu && sample->cpu == CELL_NULL))
        return;
    RowId track =
        tracks_get(trace->trackers->tracks,
                   (TrackKey){.kind = is_of_cpu ? &cpu_counter_kind : &session_counter_kind,
                              .owner = is_of_cpu ? (uint32_t)sample->cpu : 0,
                              .label = model_intern(model, message_bytes(&counter, COUNTER_NAME)),
                              .number = sample->perf_session_id});
    if (track_source_arg_set_id(model, track) == NO_ROW)
        describe_counter(model, track, &counter, is_timebase);
    callstacks_add_counter(model, sample->ts, track, value);
}

/* Their descriptors are interned, or else inside the sample, or else in the defaults. */
static void count_followers(TraceContext *trace, const PerfSampleRow *sample, const Queued *queued,
                            Bytes defaults)
{
    bool are_inside = proto_find(queued->payload, SAMPLE_FOLLOWERS).number != 0;
    bool are_interned = proto_find(queued->payload, SAMPLE_FOLLOWER_IIDS).number != 0;
    ProtoReader listed = proto_reader(are_inside ? queued->payload : defaults);
    MessageInts iids = message_ints(queued->payload, SAMPLE_FOLLOWER_IIDS);
    uint64_t weight, iid;
    for (MessageInts weights = message_ints(queued->payload, SAMPLE_FOLLOWER_WEIGHTS);
         message_next_int(&weights, &weight);) {
        Bytes descriptor = {0};
        if (are_interned && message_next_int(&iids, &iid)) {
            const Interned *entry = sequence_find(queued->sequence, INTERNED_COUNTERS, iid);
            descriptor = entry ? entry->message : descriptor;
        } else if (are_interned ||
                   !message_next_bytes(&listed, are_inside ? SAMPLE_FOLLOWERS : DEFAULTS_FOLLOWERS,
                                       &descriptor)) {
            return;
        }
        count(trace, sample, descriptor, false, weight);
    }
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
    Bytes defaults = proto_find(sequence->defaults, DEFAULTS_STACK_SAMPLE).bytes;
    if (!descriptor.ptr)
        descriptor = proto_find(defaults, DEFAULTS_COUNTER).bytes;
    message_read(&counter, descriptor);

    PerfSampleRow row = perf_sample_blank();
    row.ts = queued->ts;
    row.utid = read_task(trace, sequence, part_of(&sample, SAMPLE_TASK, sequence, INTERNED_TASKS));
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
    row.perf_session_id = event_of(state, &counter, proto_find(defaults, DEFAULTS_SOURCE).bytes);
    uint64_t weight =
        message_has(&sample, SAMPLE_WEIGHT) ? message_uint(&sample, SAMPLE_WEIGHT) : 1;
    row.weight =
        (int64_t)(weight * MAX_OF(message_uint(&counter, COUNTER_MULTIPLIER), 1) & INT64_MAX);
    if (message_has(&sample, SAMPLE_WEIGHT))
        count(trace, &row, descriptor, true, weight);
    count_followers(trace, &row, queued, defaults);
    callstacks_add_sample(trace->model, &row);
}

const PacketModule stack_sample_module = {
    .fields = {PACKET_STACK_SAMPLE},
    .start = start,
    .replay = replay,
};
