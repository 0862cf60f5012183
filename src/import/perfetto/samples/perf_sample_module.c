/* Call stacks that traced_perf sampled, and the counters that it read with them. */
#include "base/clock.h"
#include "import/message.h"
#include "import/perfetto/samples/callstacks.h"
#include "model/stats.h"

enum {
    SAMPLE_CPU = 1,
    SAMPLE_PID = 2,
    SAMPLE_TID = 3,
    SAMPLE_CALLSTACK = 4,
    SAMPLE_MODE = 5,
    SAMPLE_COUNT = 6,
    SAMPLE_FOLLOWER_COUNTS = 7,
    SAMPLE_UNWIND_ERROR = 16,
    SAMPLE_RECORDS_LOST = 17,
    SAMPLE_SKIP_REASON = 18,
    SAMPLE_PRODUCER_EVENT = 19,
};
enum { COUNTER_CPU_CLOCK = 1, COUNTER_TASK_CLOCK = 3, COUNTER_CYCLES = 10 };
enum { SKIP_OVERLOAD = 3, SKIP_OUT_OF_SCOPE = 4, MAX_FOLLOWERS = 64 };

static const TrackKind counter_kind = {"perf_cpu_counter", "%s", TRACK_OF_CPU, true, "name",
                                       "perf_session_id"};

static const Stat stat_lost = {"perf_cpu_lost_records", SEVERITY_DATA_LOSS,
                               "samples dropped by the kernel", true};
static const Stat stat_skipped = {"perf_samples_skipped", SEVERITY_INFO,
                                  "samples whose process could not be unwound", true};
static const Stat stat_overload = {"perf_samples_skipped_dataloss", SEVERITY_DATA_LOSS,
                                   "samples not unwound because the profiler fell behind", true};
static const Stat stat_stopped = {"perf_guardrail_stop_ts", SEVERITY_DATA_LOSS,
                                  "when the profiler stopped itself for using too much memory",
                                  true};

/* One profiler's configuration. */
typedef struct {
    RowId event;
    StrId name;
    int64_t period; /* Zero if each sample stands for what its counter gained. */
    VEC(StrId) followers;
    IntMap counts; /* The latest on each CPU. */
} Session;

typedef struct {
    TraceContext *trace;
    IntMap sessions; /* By sequence id. */
} PerfSamples;

/* The fields of the two messages that name a counter. */
typedef struct {
    uint8_t name, counter, tracepoint, raw;
} CounterFields;

static void *start(TraceContext *trace)
{
    PerfSamples *samples = ARENA_NEW(trace->arena, PerfSamples);
    samples->trace = trace;
    return samples;
}

static StrId counter_name(TraceContext *trace, const Message *counter, CounterFields fields)
{
    enum { TRACEPOINT_NAME = 1 };
    enum { RAW_TYPE = 1, RAW_CONFIG, RAW_CONFIG1, RAW_CONFIG2 };
    static const char *const names[] = {
        "cpu-clock",
        "cpu-clock",
        "page-faults",
        "task-clock",
        "context-switches",
        "cpu-migrations",
        "minor-faults",
        "major-faults",
        "alignment-faults",
        "emulation-faults",
        "cpu-cycles",
        "instructions",
        "cache-references",
        "cache-misses",
        "branch-instructions",
        "branch-misses",
        "bus-cycles",
        "stalled-cycles-frontend",
        "stalled-cycles-backend",
        "ref-cycles",
        "dummy",
    };
    Bytes name = message_bytes(counter, fields.name);
    if (!name.len)
        name = proto_find(message_bytes(counter, fields.tracepoint), TRACEPOINT_NAME).bytes;
    if (!name.len && message_has(counter, fields.raw)) {
        Message raw;
        message_read(&raw, message_bytes(counter, fields.raw));
        name = bytes_of(arena_printf(trace->arena, "raw.0x%x.0x%llx.0x%llx.0x%llx",
                                     message_u32(&raw, RAW_TYPE),
                                     (unsigned long long)message_uint(&raw, RAW_CONFIG),
                                     (unsigned long long)message_uint(&raw, RAW_CONFIG1),
                                     (unsigned long long)message_uint(&raw, RAW_CONFIG2)));
    }
    uint64_t number = message_uint(counter, fields.counter);
    if (!name.len)
        name = bytes_of(number < COUNT_OF(names) ? names[number] : "unknown");
    return model_intern(trace->model, name);
}

static Session *begin_session(TraceContext *trace, Bytes defaults)
{
    enum { TIMEBASE = 1, FOLLOWERS = 4 };
    enum { PERIOD = 1, FREQUENCY = 2 };
    const CounterFields timebase_fields = {.name = 10, .counter = 4, .tracepoint = 3, .raw = 5};
    const CounterFields follower_fields = {.name = 4, .counter = 1, .tracepoint = 2, .raw = 3};
    Session *session = ARENA_NEW(trace->arena, Session);
    Message timebase, follower;
    message_read(&timebase, proto_find(defaults, TIMEBASE).bytes);
    session->name = counter_name(trace, &timebase, timebase_fields);
    for (ProtoReader all = proto_reader(defaults);
         session->followers.len < MAX_FOLLOWERS && message_next(&all, FOLLOWERS, &follower);)
        VEC_PUSH(trace->arena, &session->followers,
                 counter_name(trace, &follower, follower_fields));

    uint64_t counter = message_uint(&timebase, timebase_fields.counter);
    bool is_time = !message_has(&timebase, timebase_fields.tracepoint) &&
                   !message_has(&timebase, timebase_fields.raw) &&
                   (counter <= COUNTER_CPU_CLOCK || counter == COUNTER_TASK_CLOCK);
    session->period = MAX_OF(message_int(&timebase, PERIOD), 0);
    if (is_time && message_int(&timebase, FREQUENCY) > 0)
        session->period = NS_PER_SECOND / message_int(&timebase, FREQUENCY);
    /* Old profilers name no timebase, and then only the number of samples is known. */
    if (defaults.len == 0)
        session->period = 1;
    PerfEventRow row = perf_event_blank();
    row.name = session->name;
    row.unit = model_intern_cstring(trace->model, is_time && defaults.len ? "ns" : "count");
    row.kind = is_time || counter == COUNTER_CYCLES ? EVENT_ON_CPU : EVENT_OTHER;
    session->event = perf_event_append(trace->model, &row);
    return session;
}

static Session *session_of(PerfSamples *samples, const Sequence *sequence)
{
    uint64_t *slot = intmap_slot(samples->trace->arena, &samples->sessions, sequence->id, NULL);
    if (*slot == 0)
        *slot = (uintptr_t)begin_session(
            samples->trace, proto_find(sequence->defaults, DEFAULTS_PERF_SAMPLE).bytes);
    return (Session *)(uintptr_t)*slot;
}

static void count(TraceContext *trace, int64_t ts, TrackKey key, bool is_timebase, uint64_t value)
{
    Model *model = trace->model;
    RowId track = tracks_get(trace->trackers->tracks, key);
    if (track_source_arg_set_id(model, track) == NO_ROW) {
        Arg role = arg_bool(model_intern(model, BYTES("is_timebase")), is_timebase);
        track_set_source_arg_set_id(model, track, args_store(model, &role, 1));
    }
    callstacks_add_counter(model, ts, track, value);
}

/* Returns the sample's weight. */
static int64_t read_counts(TraceContext *trace, Session *session, const Queued *queued,
                           const Message *sample)
{
    TrackKey key = {&counter_kind, message_u32(sample, SAMPLE_CPU), session->name, session->event};
    uint64_t value = message_uint(sample, SAMPLE_COUNT);
    uint64_t *previous = intmap_slot(trace->arena, &session->counts, key.owner, NULL);
    int64_t gain = (int64_t)(value - *previous);
    if (message_has(sample, SAMPLE_COUNT)) {
        *previous = value;
        count(trace, queued->ts, key, true, value);
    }
    MessageInts values = message_ints(queued->payload, SAMPLE_FOLLOWER_COUNTS);
    for (size_t i = 0; i < session->followers.len && message_next_int(&values, &value); i++) {
        key.label = session->followers.items[i];
        count(trace, queued->ts, key, false, value);
    }
    return session->period ? session->period : MAX_OF(gain, 1);
}

/* False if the packet only reports a loss. */
static bool note_losses(Model *model, const Session *session, int64_t ts, const Message *sample)
{
    enum { STOP_REASON = 1, STOPPED_BY_GUARDRAIL = 1 };
    int64_t lost = message_int(sample, SAMPLE_RECORDS_LOST);
    if (lost > 0) {
        stats_add_at(model, &stat_lost, message_u32(sample, SAMPLE_CPU), lost);
        perf_event_set_lost_samples(
            model, session->event,
            wrapping_add(perf_event_lost_samples(model, session->event), lost));
        return false;
    }
    if (proto_find(message_bytes(sample, SAMPLE_PRODUCER_EVENT), STOP_REASON).value ==
        STOPPED_BY_GUARDRAIL)
        stats_set_at(model, &stat_stopped, session->event, ts);
    uint64_t reason = message_uint(sample, SAMPLE_SKIP_REASON);
    if (reason != 0 && reason != SKIP_OUT_OF_SCOPE)
        stats_add(model, reason == SKIP_OVERLOAD ? &stat_overload : &stat_skipped, 1);
    return !message_has(sample, SAMPLE_PRODUCER_EVENT);
}

static void replay(void *state, const Queued *queued)
{
    static const char *const modes[] = {"unknown",    "kernel",       "user",
                                        "hypervisor", "guest_kernel", "guest_user"};
    static const char *const unwind_errors[] = {
        "unknown",     "none",        "memory_invalid",      "unwind_info",
        "unsupported", "invalid_map", "max_frames_exceeded", "repeated_frame",
        "invalid_elf", "system_call", "thread_timeout",      "thread_does_not_exist",
        "bad_arch",    "maps_parse",  "invalid_parameter",   "ptrace_call",
    };
    TraceContext *trace = ((PerfSamples *)state)->trace;
    Model *model = trace->model;
    Session *session = session_of(state, queued->sequence);
    Message sample;
    message_read(&sample, queued->payload);
    if (!note_losses(model, session, queued->ts, &sample))
        return;
    PerfSampleRow row = perf_sample_blank();
    row.ts = queued->ts;
    row.utid = threads_get_in(trace->trackers->threads, message_u32(&sample, SAMPLE_TID),
                              message_u32(&sample, SAMPLE_PID));
    row.cpu = message_has(&sample, SAMPLE_CPU) ? message_u32(&sample, SAMPLE_CPU) : CELL_NULL;
    row.cpu_mode = message_name(model, message_uint(&sample, SAMPLE_MODE), modes, COUNT_OF(modes));
    if (message_has(&sample, SAMPLE_UNWIND_ERROR))
        row.unwind_error = message_name(model, message_uint(&sample, SAMPLE_UNWIND_ERROR),
                                        unwind_errors, COUNT_OF(unwind_errors));
    if (message_has(&sample, SAMPLE_CALLSTACK))
        row.callsite_id =
            callstacks_find(trace, queued->sequence, message_uint(&sample, SAMPLE_CALLSTACK));
    row.perf_session_id = session->event;
    row.weight = read_counts(trace, session, queued, &sample);
    callstacks_add_sample(model, &row);
}

const PacketModule perf_sample_module = {
    .fields = {PACKET_PERF_SAMPLE},
    .start = start,
    .replay = replay,
};
