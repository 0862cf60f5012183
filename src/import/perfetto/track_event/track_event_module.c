/* Track events, which the Perfetto SDK and Chrome write, and the packets that explain them. */
#include "codec/compress.h"
#include "codec/perfetto/track_fields.h"
#include "import/message.h"
#include "import/perfetto/samples/callstacks.h"
#include "import/perfetto/track_event/task_descriptors.h"
#include "import/perfetto/track_event/track_event.h"
#include "model/notes.h"
#include "model/sampled_event.h"
#include "model/stats.h"

enum { MAX_SCHEMA_SIZE = 64 * 1024 * 1024 };

static const Stat stat_bad_sample_time = {"streaming_profile_invalid_timestamp", SEVERITY_ERROR,
                                          "packets of samples whose time is negative or too large"};

typedef struct {
    TrackEvents events; /* First: the reader takes the module's state for this. */
    RowId sample_event; /* NO_ROW before the first streamed sample. */
} Module;

static void *start(TraceContext *trace)
{
    Module *module = ARENA_NEW(trace->arena, Module);
    module->events = (TrackEvents){
        .trace = trace,
        .tracks = track_descriptors_new(trace),
        .schema = proto_schema_new(trace->arena),
        .args = event_args_new(trace->arena, trace->model),
        .late_drafts = {.arena = trace->arena},
        .arg_sets = strpool_new(arena_new(trace->model->arena)),
        .thread_time = ARENA_NEW(trace->arena, TrackDescriptor),
        .instructions = ARENA_NEW(trace->arena, TrackDescriptor),
        .text = out_to_memory(trace->arena),
    };
    module->events.thread_time->is_thread_time = true;
    module->sample_event = NO_ROW;
    return module;
}

static TaskIds ids_of(Bytes descriptor)
{
    return (TaskIds){(uint32_t)proto_find(descriptor, TASK_PID).value,
                     (int64_t)proto_find(descriptor, TASK_TID).value};
}

/* Events without a track are then that thread's, and their deltas count from its times. */
static void set_writers_thread(TrackEvents *events, Sequence *sequence, Bytes descriptor,
                               TaskIds ids)
{
    enum { TIME_US = 6, THREAD_TIME_US = 7, INSTRUCTIONS = 8 };
    if (!sequence->is_valid)
        return;
    EventWriter *writer = track_event_writer(events, sequence);
    writer->has_thread = writer->has_reference = true;
    writer->thread = ids;
    writer->time_ns = track_event_ns(proto_find(descriptor, TIME_US).value);
    writer->thread_time_ns = track_event_ns(proto_find(descriptor, THREAD_TIME_US).value);
    writer->instructions = (int64_t)proto_find(descriptor, INSTRUCTIONS).value;
}

static void read_track_descriptor(TrackEvents *events, const Packet *packet, Bytes bytes)
{
    DescribedTask task =
        track_descriptors_read(events->tracks, bytes, (uint32_t)packet->trusted_pid);
    if (task.has_tid)
        set_writers_thread(events, packet->sequence, proto_find(bytes, TRACK_THREAD).bytes,
                           task.ids);
    if (task.is_kept && task.has_pid)
        packet_queue(packet, packet->ts, PACKET_TRACK_DESCRIPTOR, bytes);
}

static void read_extensions(TrackEvents *events, Bytes bytes)
{
    enum { PLAIN = 1, GZIPPED = 2 };
    Arena *scratch = arena_new(events->trace->arena);
    Out *inflated = out_to_memory(scratch);
    Error ignored;
    Bytes gzipped = proto_find(bytes, GZIPPED).bytes;
    if (gzipped.len && !inflater_feed(inflater_new(scratch, COMPRESSION_GZIP, MAX_SCHEMA_SIZE),
                                      gzipped, inflated, &ignored))
        track_event_count_unusable(events);
    proto_schema_add(events->schema,
                     gzipped.len ? out_contents(inflated) : proto_find(bytes, PLAIN).bytes);
    arena_free(scratch);
}

/* Chrome's own sampler writes stacks on the sequence of the thread that it samples. */
static void read_samples(TrackEvents *events, const Packet *packet, Bytes bytes)
{
    enum { CALLSTACKS = 1, DELTAS_US = 2 };
    EventWriter *writer = track_event_writer(events, packet->sequence);
    MessageInts stacks = message_ints(bytes, CALLSTACKS), deltas = message_ints(bytes, DELTAS_US);
    for (uint64_t iid, delta; message_next_int(&deltas, &delta);) {
        if (!writer->has_reference) {
            track_event_count_unusable(events);
            continue;
        }
        int64_t ts = track_event_advance(events, writer, delta);
        if (ts < 0) {
            stats_add(events->trace->model, &stat_bad_sample_time, 1);
            return;
        }
        if (message_next_int(&stacks, &iid))
            packet_queue(packet, ts, PACKET_STREAMED_SAMPLES,
                         (Bytes){(const uint8_t *)&iid, sizeof iid});
    }
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    TrackEvents *events = &((Module *)state)->events;
    if (LIKELY(field == PACKET_TRACK_EVENT)) {
        track_event_read(events, packet, contents);
    } else if (field == PACKET_TRACK_DESCRIPTOR) {
        read_track_descriptor(events, packet, contents);
    } else if (field == PACKET_EXTENSIONS) {
        read_extensions(events, contents);
    } else if (field == PACKET_STREAMED_SAMPLES) {
        read_samples(events, packet, contents);
    } else if (field == PACKET_RANGE_OF_INTEREST) {
        enum { START_US = 1 };
        notes_set_int(events->trace->model, "range_of_interest_start_us",
                      (int64_t)proto_find(contents, START_US).value);
    } else {
        if (field == PACKET_THREAD_DESCRIPTOR)
            set_writers_thread(events, packet->sequence, contents, ids_of(contents));
        packet_queue(packet, packet->ts, field, contents);
    }
}

static void end_of_file(void *state)
{
    TrackEvents *events = &((Module *)state)->events;
    track_event_end_reading(events);
    proto_schema_add_gpu_fields(events->schema);
    events->args.schema = events->schema;
}

static void replay_track_descriptor(TrackEvents *events, Bytes bytes)
{
    Trackers *trackers = events->trace->trackers;
    Message fields;
    message_read(&fields, bytes);
    TrackDescriptor *track =
        track_descriptors_get(events->tracks, message_uint(&fields, TRACK_UUID));
    if (!track_descriptors_resolve(events->tracks, track))
        return;
    if (track->has_tid)
        task_descriptors_apply_thread(trackers, track->owner, message_bytes(&fields, TRACK_THREAD),
                                      message_bytes(&fields, TRACK_CHROME_THREAD));
    else
        task_descriptors_apply_process(trackers, track->owner,
                                       message_bytes(&fields, TRACK_PROCESS),
                                       message_bytes(&fields, TRACK_CHROME_PROCESS));
}

static void replay_sample(Module *module, const Queued *queued)
{
    TraceContext *trace = module->events.trace;
    TaskIds ids = track_descriptors_outer_ids(
        trace->trackers->threads, track_event_writer(&module->events, queued->sequence)->thread);
    if (module->sample_event == NO_ROW)
        module->sample_event = sampled_event_add(trace->model, BYTES("samples"));
    PerfSampleRow row = perf_sample_blank();
    row.ts = queued->ts;
    row.utid = threads_get_in(trace->trackers->threads, ids.tid, ids.pid);
    row.callsite_id = callstacks_find(trace, queued->sequence, load_le64(queued->payload.ptr));
    row.perf_session_id = module->sample_event;
    row.weight = 1;
    callstacks_add_sample(trace->model, &row);
}

static void replay(void *state, const Queued *queued)
{
    Module *module = state;
    Trackers *trackers = module->events.trace->trackers;
    if (queued->tag == PACKET_TRACK_DESCRIPTOR) {
        replay_track_descriptor(&module->events, queued->payload);
    } else if (queued->tag == PACKET_STREAMED_SAMPLES) {
        replay_sample(module, queued);
    } else if (queued->tag == PACKET_THREAD_DESCRIPTOR) {
        TaskIds ids = ids_of(queued->payload);
        task_descriptors_apply_thread(trackers, threads_get_in(trackers->threads, ids.tid, ids.pid),
                                      queued->payload, (Bytes){0});
    } else {
        task_descriptors_apply_process(
            trackers, threads_get_process(trackers->threads, ids_of(queued->payload).pid),
            queued->payload, (Bytes){0});
    }
}

const PacketModule track_event_module = {
    .fields = {PACKET_TRACK_EVENT, PACKET_PROCESS_DESCRIPTOR, PACKET_THREAD_DESCRIPTOR,
               PACKET_STREAMED_SAMPLES, PACKET_TRACK_DESCRIPTOR, PACKET_EXTENSIONS,
               PACKET_RANGE_OF_INTEREST},
    .start = start,
    .read = read_field,
    .end_of_file = end_of_file,
    .replay = replay,
};
