#include "import/perfetto/reader.h"

#include <assert.h>

#include "base/stages.h"
#include "import/message.h"
#include "import/perfetto/packet_stream.h"
#include "import/perfetto/read_ahead.h"
#include "import/perfetto/replay.h"
#include "import/perfetto/writer_losses.h"
#include "model/notes.h"
#include "model/whole.h"

/* The first of this many shares of the file hints at how many arg sets it has. */
enum { FORESIGHT = 8 };
#define NOT_IN_FILE UINT64_MAX

static const Stat stat_unknown = {"packets_unknown", SEVERITY_INFO,
                                  "packets of a kind that Sonde does not read, by field number"};
static const Stat stat_corrupt = {"packet_bytes_corrupt", SEVERITY_DATA_LOSS,
                                  "bytes of the file that are not valid packets"};
static const Stat stat_compressed = {"compressed_packets_damaged", SEVERITY_DATA_LOSS,
                                     "groups of compressed packets that could not be read in full"};
static const Stat stat_needs_state = {"packet_skipped_seq_needs_incremental_state_invalid",
                                      SEVERITY_DATA_LOSS,
                                      "packets that depend on earlier ones that were lost"};
static const Stat stat_clock = {"clock_sync_failure", SEVERITY_DATA_LOSS,
                                "events on a clock that no snapshot relates to the trace's"};

typedef struct {
    Bytes bytes;
    Sequence *sequence;
} Postponed;

typedef struct {
    ReadAhead ahead;
    EventBatch events; /* In the arena of `ahead`. */
} Part;

typedef struct {
    TraceContext trace;
    Timeline *timeline;
    Ftrace *ftrace;
    TrackEvents *track_events;
    VEC(void *) module_states;
    uint8_t module_of_field[PACKET_FIELD_LIMIT]; /* Counted from 1. */
    VEC(Sequence *) sequences;
    IntMap sequence_of_id;
    /* Packets whose clock was still unknown. */
    VEC(Postponed) postponed;
    bool at_end_of_file;
    int64_t machine; /* -1 until the first packet. */
    bool has_own_packets;
    uint64_t packet_count;
    PacketStream stream;
    ReadyPacket *ready;  /* What was prepared of the packet being read, or NULL. */
    size_t run_overhang; /* How many bytes after that packet were read with it, as a run. */
    Out *inflated;
    uint64_t inflated_size; /* Of all compressed packets so far. */
} Reader;

bool trace_convert_time(TraceContext *trace, ClockId clock, int64_t value, int64_t *ts)
{
    bool known = clocks_convert(trace->clocks, clock, value, ts);
    if (!known)
        stats_add(trace->model, &stat_clock, 1);
    return known;
}

static Sequence *begin_sequence(Reader *reader, uint32_t id, Sequence *previous)
{
    Arena *arena = reader->trace.arena;
    Sequence *sequence = ARENA_NEW(arena, Sequence);
    *sequence = (Sequence){
        .id = id,
        .index = (uint32_t)reader->sequences.len,
        .last_ts = previous ? previous->last_ts : CELL_NULL,
        .has_first_packet = previous && previous->has_first_packet,
        .previous = previous,
        .arena = arena,
    };
    VEC_PUSH(arena, &reader->sequences, sequence);
    intmap_put(arena, &reader->sequence_of_id, id, sequence->index);
    return sequence;
}

/* Applies the packet to its writer's incremental state. */
static Sequence *update_sequence(Reader *reader, Envelope *envelope)
{
    const uint64_t *index = intmap_find(&reader->sequence_of_id, envelope->sequence_id);
    Sequence *sequence = index ? reader->sequences.items[*index] : NULL;
    /* The service says this of every writer's first packet. */
    if (!sequence)
        envelope->follows_loss = false;
    if (!sequence || envelope->flags & SEQUENCE_STATE_CLEARED) {
        sequence = begin_sequence(reader, envelope->sequence_id, sequence);
        sequence->is_valid = envelope->flags & SEQUENCE_STATE_CLEARED;
        if (sequence->is_valid)
            writer_losses_add_start(reader->trace.writers, sequence->id);
    } else if (envelope->follows_loss) {
        sequence->is_valid = false;
    }
    if (envelope->follows_loss)
        writer_losses_add_gap(reader->trace.writers, sequence->id,
                              proto_find(envelope->bytes, PACKET_PREVIOUS_DROPPED).value);
    sequence->has_first_packet |= envelope->is_first;
    if (envelope->has_defaults)
        sequence_set_defaults(sequence, envelope->defaults);
    if (envelope->interned.len && sequence->is_valid)
        sequence_add_interned(sequence, envelope->interned);
    return sequence;
}

static void read_clock_snapshot(Reader *reader, Bytes snapshot, uint32_t sequence_id)
{
    ClockReading readings[CLOCKS_MAX_IN_SNAPSHOT];
    size_t count = 0;
    Message clock;
    for (ProtoReader all = proto_reader(snapshot);
         count < COUNT_OF(readings) && message_next(&all, SNAPSHOT_CLOCKS, &clock);)
        readings[count++] =
            (ClockReading){clocks_id(message_u32(&clock, READING_CLOCK), sequence_id),
                           message_int(&clock, READING_VALUE), message_int(&clock, READING_UNIT_NS),
                           message_uint(&clock, READING_IS_INCREMENTAL) != 0};
    uint32_t primary = (uint32_t)proto_find(snapshot, SNAPSHOT_PRIMARY).value;
    if (primary)
        clocks_set_own(reader->trace.clocks, primary);
    clocks_add_snapshot(reader->trace.clocks, readings, count);
}

static bool find_time(Reader *reader, const Envelope *envelope, Packet *packet)
{
    Sequence *sequence = packet->sequence;
    uint32_t clock = envelope->clock ? envelope->clock : sequence->default_clock;
    packet->ts = envelope->has_timestamp ? envelope->timestamp : reader->timeline->latest_ts;
    if (!envelope->has_timestamp || clock == 0)
        return true;
    ClockId id = clocks_id(clock, sequence->id);
    if (reader->at_end_of_file)
        return trace_convert_time(&reader->trace, id, envelope->timestamp, &packet->ts);
    if (LIKELY(clocks_convert(reader->trace.clocks, id, envelope->timestamp, &packet->ts)))
        return true;
    Postponed postponed = {arena_copy(reader->trace.arena, envelope->bytes), sequence};
    VEC_PUSH(reader->trace.arena, &reader->postponed, postponed);
    return false;
}

static void give_to_module(Reader *reader, Packet *packet, const ProtoField *field)
{
    uint32_t number = MIN_OF(field->number, PACKET_FIELD_LIMIT - 1);
    if (reader->module_of_field[number] == 0 || field->type != PROTO_BYTES) {
        stats_add_at(reader->trace.model, &stat_unknown, number, 1);
        return;
    }
    packet->module = reader->module_of_field[number] - 1U;
    const PacketModule *module = all_packet_modules[packet->module];
    if (module->read)
        module->read(reader->module_states.items[packet->module], packet, number, field->bytes);
    else
        packet_queue(packet, packet->ts, number, field->bytes);
}

/* `offset` is where the packet lies in the file. */
static void deliver(Reader *reader, const Envelope *envelope, Sequence *sequence, uint64_t offset)
{
    Packet packet = {envelope->bytes,       0,        envelope->has_timestamp,
                     envelope->trusted_pid, sequence, reader->timeline};
    if (!find_time(reader, envelope, &packet))
        return;
    if (envelope->follows_loss && envelope->has_timestamp && sequence->last_ts != CELL_NULL)
        losses_add_packet_gap(reader->trace.trackers->losses,
                              (TimeSpan){sequence->last_ts, packet.ts});
    if (envelope->has_timestamp)
        sequence->last_ts = packet.ts;
    /* The service writes of the end of tracing at the start of the file. */
    if (envelope->data_count && envelope->data[0].number != PACKET_SERVICE_EVENT)
        reader->timeline->latest_ts = MAX_OF(reader->timeline->latest_ts, packet.ts);

    for (size_t i = 0; i < envelope->data_count; i++) {
        const ProtoField *field = &envelope->data[i];
        if (field->number != PACKET_FTRACE_EVENTS || field->type != PROTO_BYTES) {
            give_to_module(reader, &packet, field);
            continue;
        }
        uint64_t inside = (uint64_t)(field->bytes.ptr - envelope->bytes.ptr);
        BundlePlace place = {.offset = offset + inside,
                             .is_in_file = offset != NOT_IN_FILE,
                             .follows_loss = envelope->follows_loss,
                             .header = read_ahead_take_header(reader->ready, field->bytes)};
        ftrace_index_bundle(reader->ftrace, field->bytes, place, sequence);
    }
}

/* False if the packet starts no run, or if its packets must be looked at one by one. */
static bool deliver_run(Reader *reader, const Envelope *envelope, Sequence *sequence)
{
    const EventRun *run = read_ahead_take_run(reader->ready, envelope->bytes);
    uint32_t clock = envelope->clock ? envelope->clock : sequence->default_clock;
    Packet packet = {.has_timestamp = true, .sequence = sequence, .timeline = reader->timeline};
    if (!run || (run->needs_state && !sequence->is_valid) ||
        !track_event_read_run(reader->track_events, &packet, clocks_id(clock, sequence->id), run))
        return false;
    reader->run_overhang = (size_t)(run->end - (envelope->bytes.ptr + envelope->bytes.len));
    return true;
}

/* A model holds one machine; see model/whole.h. */
static bool is_from_own_machine(Reader *reader, const Envelope *envelope)
{
    if (reader->machine < 0 && envelope->data_count)
        reader->machine = envelope->machine;
    if (LIKELY(reader->machine < 0 || reader->machine == envelope->machine)) {
        reader->has_own_packets = true;
        return true;
    }
    if (envelope->data_count)
        stats_add_at(reader->trace.model, &stat_other_machines, envelope->machine, 1);
    return false;
}

static void skip_packet(Reader *reader, const Sequence *sequence)
{
    stats_add(reader->trace.model, &stat_needs_state, 1);
    writer_losses_add_skip(reader->trace.writers, sequence->id);
}

static void read_packet(Reader *reader, Envelope *envelope, uint64_t offset)
{
    reader->packet_count++;
    reader->run_overhang = 0;
    if (!is_from_own_machine(reader, envelope))
        return;
    Sequence *sequence = update_sequence(reader, envelope);
    if (envelope->data_count && envelope->data[0].number == PACKET_CLOCK_SNAPSHOT)
        read_clock_snapshot(reader, envelope->data[0].bytes, sequence->id);
    else if (envelope->flags & SEQUENCE_NEEDS_STATE && !sequence->is_valid)
        skip_packet(reader, sequence);
    else if (!deliver_run(reader, envelope, sequence))
        deliver(reader, envelope, sequence, offset);
}

/* Fills `inflated` with all that can be read, and says whether that is everything. */
static bool inflate_packets(Reader *reader, const ProtoField *field, Error *err)
{
    reader->inflated->len = 0;
    Compression compression = field->number == PACKET_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB;
    if (compression == COMPRESSION_ZLIB && reader->inflated->cap <= PACKET_MAX_SIZE &&
        compress_try_inflate(field->bytes, reader->inflated))
        return true;
    if (compress_detect(field->bytes) == COMPRESSION_GZIP)
        compression = COMPRESSION_GZIP;
    Arena *scratch = arena_new(reader->trace.arena);
    Inflater *inflater = inflater_new(scratch, compression, PACKET_MAX_SIZE);
    bool whole = inflater_feed(inflater, field->bytes, reader->inflated, err) &&
                 inflater_is_complete(inflater);
    arena_free(scratch);
    return whole;
}

static bool read_compressed(Reader *reader, const ProtoField *field, Error *err)
{
    err->kind = ERROR_NONE;
    Bytes inflated = reader->ready ? reader->ready->inflated : (Bytes){0};
    bool whole = true;
    if (!inflated.ptr) {
        whole = inflate_packets(reader, field, err);
        inflated = out_contents(reader->inflated);
    }
    if (err->kind == ERROR_LIMIT)
        return error_wrap(err, "a compressed packet");
    reader->inflated_size += inflated.len;
    if (!compress_check_growth(reader->trace.import->input.size, reader->inflated_size, err))
        return false;

    ProtoReader packets = proto_reader(inflated);
    for (Bytes packet; message_next_bytes(&packets, TRACE_PACKET, &packet);) {
        Envelope envelope;
        if (envelope_open(packet, &envelope)) {
            read_packet(reader, &envelope, NOT_IN_FILE);
            packets.at += reader->run_overhang;
        } else {
            whole = false;
        }
    }
    if (!whole || packets.failed)
        stats_add(reader->trace.model, &stat_compressed, 1);
    return true;
}

static void report_damage(Reader *reader, const PacketStream *stream)
{
    Model *model = reader->trace.model;
    if (stream->skipped_bytes) {
        stats_add(model, &stat_corrupt, (int64_t)stream->skipped_bytes);
        notes_warn(model, "the trace is corrupt at byte %llu: %llu bytes in all were skipped",
                   (unsigned long long)stream->first_skip,
                   (unsigned long long)stream->skipped_bytes);
    }
    if (stream->truncated_bytes) {
        stats_add(model, &stat_truncated_bytes, (int64_t)stream->truncated_bytes);
        notes_warn(model,
                   "the trace is truncated: its last %llu bytes are not a whole packet, and "
                   "whatever followed them is missing",
                   (unsigned long long)stream->truncated_bytes);
    }
    if (stats_total(model, stat_compressed.name))
        notes_warn(model, "some compressed packets are corrupt and were skipped");
    if (reader->machine > 0 || !reader->has_own_packets)
        notes_set_int(model, METADATA_MACHINE_ID, reader->has_own_packets ? reader->machine : -1);
}

static bool read_outer_packet(Reader *reader, Envelope *envelope, Error *err)
{
    if (envelope_is_compressed(envelope))
        return read_compressed(reader, &envelope->data[0], err);
    read_packet(reader, envelope, reader->stream.offset);
    reader->stream.next += reader->run_overhang;
    return true;
}

/* For what was not read ahead: damage, and very long packets. */
static bool read_from_stream(Reader *reader, Error *err)
{
    Bytes packet;
    Envelope envelope;
    if (!packet_stream_next(&reader->stream, &packet, err))
        return err->kind == ERROR_NONE;
    return envelope_open(packet, &envelope) ? read_outer_packet(reader, &envelope, err)
                                            : packet_stream_reject(&reader->stream, err);
}

static bool prepare_part(const StageWork *work, Error *err)
{
    const Reader *reader = work->context;
    Part *part = work->batch;
    return read_ahead(work->arena, &part->ahead, reader->stream.input, work->number, err);
}

static bool read_part(const StageWork *work, Error *err)
{
    Reader *reader = work->context;
    Part *batch = work->batch;
    ReadAhead *part = &batch->ahead;
    track_event_open_batch(reader->track_events, &batch->events, &part->runs.drafts);
    PacketStream *stream = &reader->stream;
    bool ok = true;
    while (ok && stream->next < part->end) {
        ReadyPacket *ready = reader->ready = read_ahead_packet_at(part, stream->next);
        if (LIKELY(ready))
            packet_stream_pass(stream, ready->offset, ready->envelope.bytes.len);
        ok = ready ? read_outer_packet(reader, &ready->envelope, err)
                   : read_from_stream(reader, err);
    }
    reader->ready = NULL;
    track_event_close_batch(reader->track_events);
    return ok && import_progress(reader->trace.import, part->end / FIRST_PASS_DIVISOR, err);
}

static bool pack_events(const StageWork *work, Error *err)
{
    (void)err;
    event_batch_pack(&((Part *)work->batch)->events);
    return true;
}

static bool queue_events(const StageWork *work, Error *err)
{
    (void)err;
    const Reader *reader = work->context;
    Part *part = work->batch;
    track_event_queue_batch(reader->track_events, &part->events);
    if (event_batch_is_oversized(&part->events)) {
        arena_free(part->ahead.arena);
        *part = (Part){0};
    }
    if (work->number == read_ahead_part_count(reader->stream.input) / FORESIGHT)
        track_event_expect_more(reader->track_events, FORESIGHT);
    return true;
}

static bool read_file(Reader *reader, Error *err)
{
    const Input *input = &reader->trace.import->input;
    reader->stream = packet_stream_open(reader->trace.arena, input);
    Stages first_pass = {.stages = {{STAGE_PARALLEL, prepare_part},
                                    {STAGE_ORDERED, read_part},
                                    {STAGE_PARALLEL, pack_events},
                                    {STAGE_ORDERED, queue_events}},
                         .context = reader,
                         .batch_count = read_ahead_part_count(input),
                         .batch_size = sizeof(Part)};
    if (!stages_run(reader->trace.arena, &first_pass, err))
        return false;
    if (reader->packet_count == 0) {
        error_set(err, ERROR_CORRUPT, "the trace ends before its first whole packet");
        return error_hint(err, "Copy it from the device again, after the recording has ended.");
    }
    VEC_RELEASE(reader->stream.arena, &reader->stream.window);
    report_damage(reader, &reader->stream);
    return true;
}

static void end_file(Reader *reader)
{
    reader->at_end_of_file = true;
    writer_losses_finish(reader->trace.writers, reader->trace.model);
    for (size_t i = 0; i < reader->postponed.len; i++) {
        Envelope envelope;
        envelope_open(reader->postponed.items[i].bytes, &envelope);
        envelope.follows_loss = false;
        deliver(reader, &envelope, reader->postponed.items[i].sequence, NOT_IN_FILE);
    }
    for (size_t i = 0; all_packet_modules[i]; i++)
        if (all_packet_modules[i]->end_of_file)
            all_packet_modules[i]->end_of_file(reader->module_states.items[i]);
}

static Reader *reader_new(Import *import, Model *raw_events)
{
    Arena *arena = import->scratch;
    Model *model = import->model;
    Reader *reader = ARENA_NEW(arena, Reader);
    reader->trace = (TraceContext){import, arena, model};
    reader->trace.trackers = trackers_new(arena, model);
    reader->trace.clocks = clocks_new(arena, model);
    reader->trace.stacks = stacks_new(arena, model);
    reader->timeline = timeline_new(arena, &import->input);
    reader->ftrace = ftrace_new(&reader->trace, reader->timeline, raw_events);
    reader->trace.writers = writer_losses_new(arena);
    reader->machine = import->names_machine ? (int64_t)import->machine : -1;
    reader->inflated = out_to_memory(arena);
    for (size_t i = 0; all_packet_modules[i]; i++) {
        const PacketModule *module = all_packet_modules[i];
        void *state = module->start ? module->start(&reader->trace) : &reader->trace;
        VEC_PUSH(arena, &reader->module_states, state);
        for (size_t at = 0; at < MODULE_MAX_FIELDS && module->fields[at]; at++) {
            assert(reader->module_of_field[module->fields[at]] == 0);
            reader->module_of_field[module->fields[at]] = (uint8_t)(i + 1);
        }
    }
    reader->track_events =
        reader->module_states.items[reader->module_of_field[PACKET_TRACK_EVENT] - 1];
    reader->track_events->queue = reader->timeline->events;
    return reader;
}

bool reader_run(Import *import, Model *raw_events, Error *err)
{
    Reader *reader = reader_new(import, raw_events);
    if (!read_file(reader, err))
        return false;
    end_file(reader);
    IndexedTrace indexed = {.trace = &reader->trace,
                            .timeline = reader->timeline,
                            .ftrace = reader->ftrace,
                            .track_events = reader->track_events,
                            .module_states = reader->module_states.items,
                            .sequences = reader->sequences.items};
    if (!ftrace_end_of_file(reader->ftrace, reader->sequences.items, err) ||
        !replay_run(&indexed, err))
        return false;
    ftrace_finish(reader->ftrace);
    for (size_t i = 0; all_packet_modules[i]; i++)
        if (all_packet_modules[i]->finish)
            all_packet_modules[i]->finish(reader->module_states.items[i]);
    trackers_finish(reader->trace.trackers);
    return true;
}
