/* What the tracing service and the kernel counted, above all what they dropped. */
#include "codec/perfetto/ftrace_fields.h"
#include "import/message.h"
#include "import/perfetto/kernel/ftrace.h"
#include "import/perfetto/writer_losses.h"
#include "model/notes.h"
#include "model/stats.h"

enum { MAX_BUFFERS = 256 };

typedef struct {
    uint32_t field;
    Stat stat;
} CountedField;

#define FACT(name, description)                                                                    \
    {                                                                                              \
        name, SEVERITY_INFO, description, true                                                     \
    }
#define LOSS(name, description)                                                                    \
    {                                                                                              \
        name, SEVERITY_DATA_LOSS, description, true                                                \
    }

enum { BUFFER_OVERWRITTEN = 3, BUFFER_BYTES_OVERWRITTEN = 13, BUFFER_DISCARDED = 18 };

static const CountedField buffer_fields[] = {
    {12, FACT("traced_buf_buffer_size", "bytes in the trace buffer")},
    {1, FACT("traced_buf_bytes_written", "bytes written to the trace buffer")},
    {14, FACT("traced_buf_bytes_read", "bytes read from the trace buffer")},
    {BUFFER_BYTES_OVERWRITTEN,
     FACT("traced_buf_bytes_overwritten", "bytes overwritten in the ring buffer")},
    {2, FACT("traced_buf_chunks_written", "chunks written to the trace buffer")},
    {4, FACT("traced_buf_write_wrap_count", "times that the ring buffer wrapped")},
    {BUFFER_OVERWRITTEN,
     LOSS("traced_buf_chunks_overwritten", "chunks of older data overwritten in the ring buffer")},
    {BUFFER_DISCARDED,
     LOSS("traced_buf_chunks_discarded", "chunks dropped because the trace buffer was full")},
    {6,
     LOSS("traced_buf_patches_failed", "packets whose chunk was gone before they were complete")},
    {9, LOSS("traced_buf_abi_violations", "malformed chunks that a producer wrote")},
    {19, LOSS("traced_buf_trace_writer_packet_loss",
              "times that a producer dropped packets because its shared memory was full")},
};

static const CountedField service_fields[] = {
    {2, FACT("traced_producers_connected", "producers connected to the tracing service")},
    {4, FACT("traced_data_sources_registered", "data sources known to the tracing service")},
    {6, FACT("traced_tracing_sessions", "tracing sessions active at once")},
    {7, FACT("traced_total_buffers", "buffers of all sessions")},
    {8, FACT("traced_chunks_discarded", "chunks of any session that had no buffer")},
    {9, FACT("traced_patches_discarded", "patches of any session that had no buffer")},
    {12, FACT("traced_flushes_requested", "flushes that the service asked for")},
    {13, FACT("traced_flushes_succeeded", "flushes that every producer answered")},
    {14, LOSS("traced_flushes_failed", "flushes that a producer did not answer in time")},
};

static const CountedField filter_fields[] = {
    {1, FACT("filter_input_packets", "packets that went through the trace filter")},
    {2, FACT("filter_input_bytes", "bytes that went into the trace filter")},
    {3, FACT("filter_output_bytes", "bytes that the trace filter let through")},
    {4, LOSS("filter_errors", "packets that the trace filter could not parse")},
    {5, FACT("filter_time_taken_ns", "time spent in the trace filter")},
};

/* The kernel counts from boot, so only the change over the trace means anything. */
static const struct {
    uint32_t field;
    const Stat *stat;
} kernel_fields[] = {
    {CPU_STATS_OVERRUN, &stat_kernel_overrun},
    {CPU_STATS_COMMIT_OVERRUN, &(const Stat)LOSS("ftrace_cpu_commit_overrun_delta",
                                                 "kernel events lost to nested interrupts")},
    {CPU_STATS_DROPPED, &(const Stat)LOSS("ftrace_cpu_dropped_events_delta",
                                          "kernel events dropped because the buffer was full")},
    {CPU_STATS_READ, &(const Stat)FACT("ftrace_cpu_read_events_delta", "kernel events read")},
};

static const Stat stat_final_flush =
    LOSS("traced_final_flush_failed",
         "final flushes that failed, so a producer's last data may be missing");
static const Stat stat_filtered =
    FACT("traced_buf_bytes_filtered_out", "bytes of the buffer that the trace filter removed");
static const Stat stat_not_drained =
    FACT("long_trace_mode_bytes_overwritten",
         "bytes overwritten because the buffer was written to the file too seldom");
static const Stat stat_entries_at_start =
    FACT("ftrace_cpu_entries_begin", "kernel events in the buffer when tracing started");
static const Stat stat_entries_at_end =
    FACT("ftrace_cpu_entries_end", "kernel events left in the buffer when tracing ended");
static const Stat stat_setup = {"ftrace_setup_errors", SEVERITY_INFO,
                                "kernel events or atrace categories that could not be enabled",
                                true};

typedef struct {
    TraceContext *trace;
    bool was_overwritten, was_discarded, has_setup_errors;
    /* By CPU and field: the count when tracing started. */
    IntMap at_start;
} RecorderStats;

static void *start(TraceContext *trace)
{
    RecorderStats *recorder = ARENA_NEW(trace->arena, RecorderStats);
    recorder->trace = trace;
    return recorder;
}

static void set_counts(Model *model, const Message *message, const CountedField *fields,
                       size_t count, int64_t index)
{
    for (size_t i = 0; i < count; i++)
        stats_set_at(model, &fields[i].stat, index, message_int(message, fields[i].field));
}

static void read_filter_stats(Model *model, Bytes bytes)
{
    enum { REMOVED_BY_BUFFER = 20 };
    Message message;
    message_read(&message, bytes);
    set_counts(model, &message, filter_fields, COUNT_OF(filter_fields), STAT_NO_INDEX);
    MessageInts removed = message_ints(bytes, REMOVED_BY_BUFFER);
    uint64_t size;
    for (int64_t buffer = 0; buffer < MAX_BUFFERS && message_next_int(&removed, &size); buffer++)
        stats_set_at(model, &stat_filtered, buffer, (int64_t)size);
}

/* A period of a day or more is how a configuration asks for one write, at the end. */
static bool drains_periodically(Bytes config)
{
    enum { WRITE_INTO_FILE = 8, PERIOD_MS = 9, MS_PER_DAY = 24 * 60 * 60 * 1000 };
    return proto_find(config, WRITE_INTO_FILE).value &&
           proto_find(config, PERIOD_MS).value < MS_PER_DAY;
}

static void read_trace_stats(RecorderStats *recorder, Bytes bytes)
{
    enum { BUFFERS = 1, FILTER = 11, FINAL_FLUSH = 15, FLUSH_FAILED = 2 };
    enum { WRITERS = 18, WRITER_SEQUENCE = 1, WRITER_BUFFER = 4 };
    Model *model = recorder->trace->model;
    Message message;
    message_read(&message, bytes);
    set_counts(model, &message, service_fields, COUNT_OF(service_fields), STAT_NO_INDEX);
    if (message_uint(&message, FINAL_FLUSH) == FLUSH_FAILED)
        stats_set_at(model, &stat_final_flush, STAT_NO_INDEX, 1);
    if (message_has(&message, FILTER))
        read_filter_stats(model, message_bytes(&message, FILTER));
    for (ProtoReader writers = proto_reader(bytes); message_next(&writers, WRITERS, &message);)
        writer_losses_place(recorder->trace->writers, message_u32(&message, WRITER_SEQUENCE),
                            message_u32(&message, WRITER_BUFFER));
    bool drains = drains_periodically(recorder->trace->config);
    ProtoReader all = proto_reader(bytes);
    for (int64_t buffer = 0; buffer < MAX_BUFFERS && message_next(&all, BUFFERS, &message);
         buffer++) {
        set_counts(model, &message, buffer_fields, COUNT_OF(buffer_fields), buffer);
        if (drains && message_uint(&message, BUFFER_BYTES_OVERWRITTEN))
            stats_set_at(model, &stat_not_drained, buffer,
                         message_int(&message, BUFFER_BYTES_OVERWRITTEN));
        recorder->was_overwritten |= message_uint(&message, BUFFER_OVERWRITTEN) != 0;
        recorder->was_discarded |= message_uint(&message, BUFFER_DISCARDED) != 0;
    }
}

static void read_setup_errors(RecorderStats *recorder, Bytes bytes)
{
    static const char *const names[] = {
        [KERNEL_STATS_ATRACE_ERRORS] = "ftrace_atrace_errors",
        [KERNEL_STATS_UNKNOWN_EVENTS] = "ftrace_unknown_event",
        [KERNEL_STATS_FAILED_EVENTS] = "ftrace_failed_event",
    };
    Model *model = recorder->trace->model;
    ProtoReader reader = proto_reader(bytes);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number < COUNT_OF(names) && names[field.number] && field.bytes.len) {
            notes_append_text(model, names[field.number], field.bytes);
            stats_add(model, &stat_setup, 1);
            recorder->has_setup_errors = true;
        }
    }
}

/* The recorder lists each kind of trouble once. Others cost events, and the bundles tell of them.
 */
static void note_padded_pages(Model *model, Bytes bytes)
{
    enum { PARSE_ERRORS = 9, ZERO_PADDED_PAGE = 12 };
    static const Stat stat_padded =
        FACT("ftrace_abi_errors_skipped_zero_data_length",
             "1 if the kernel padded pages with zeros, which is harmless");
    uint64_t error;
    for (MessageInts errors = message_ints(bytes, PARSE_ERRORS); message_next_int(&errors, &error);)
        if (error == ZERO_PADDED_PAGE)
            stats_set_at(model, &stat_padded, STAT_NO_INDEX, 1);
}

static void read_ftrace_stats(RecorderStats *recorder, Bytes bytes)
{
    enum { ENTRIES = 2 };
    Model *model = recorder->trace->model;
    bool is_start = proto_find(bytes, KERNEL_STATS_PHASE).value == KERNEL_STATS_AT_START;
    if (is_start && proto_find(bytes, KERNEL_STATS_PRESERVE_BUFFER).value)
        notes_set_int(model, METADATA_PRESERVE_BUFFER, 1);
    /* Every flush repeats them. */
    if (is_start && !recorder->has_setup_errors)
        read_setup_errors(recorder, bytes);
    note_padded_pages(model, bytes);
    Message counts;
    for (ProtoReader all = proto_reader(bytes); message_next(&all, KERNEL_STATS_CPUS, &counts);) {
        uint32_t cpu = message_u32(&counts, CPU_STATS_CPU);
        if (cpu < SCHED_MAX_CPUS && message_has(&counts, ENTRIES))
            stats_set_at(model, is_start ? &stat_entries_at_start : &stat_entries_at_end, cpu,
                         message_int(&counts, ENTRIES));
        for (size_t i = 0; i < COUNT_OF(kernel_fields) && cpu < SCHED_MAX_CPUS; i++) {
            uint64_t key = intmap_pair(cpu, kernel_fields[i].field);
            uint64_t count = message_uint(&counts, kernel_fields[i].field);
            if (is_start)
                intmap_put(recorder->trace->arena, &recorder->at_start, key, count);
            else if (intmap_find(&recorder->at_start, key))
                stats_set_at(model, kernel_fields[i].stat, cpu,
                             (int64_t)(count - intmap_get(&recorder->at_start, key, 0)));
        }
    }
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    (void)packet;
    (field == PACKET_TRACE_STATS ? read_trace_stats : read_ftrace_stats)(state, contents);
}

/* A full buffer costs the start of the session or its end, by its policy. */
static void finish(void *state)
{
    const RecorderStats *recorder = state;
    Model *model = recorder->trace->model;
    Losses *losses = recorder->trace->trackers->losses;
    if (recorder->was_overwritten)
        losses_note_trace_wrap(losses,
                               (TimeSpan){notes_int(model, METADATA_TRACING_STARTED, CELL_NULL),
                                          notes_int(model, METADATA_FTRACE_START, CELL_NULL)});
    if (recorder->was_discarded)
        losses_note_trace_full(losses, notes_int(model, "tracing_disabled_ns", CELL_NULL));
}

const PacketModule recorder_stats_module = {
    .fields = {PACKET_FTRACE_STATS, PACKET_TRACE_STATS},
    .start = start,
    .read = read_field,
    .finish = finish,
};
