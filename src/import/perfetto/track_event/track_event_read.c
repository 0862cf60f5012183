#include <stdio.h>

#include "base/clock.h"
#include "import/message.h"
#include "import/perfetto/track_event/track_event.h"
#include "model/stats.h"

enum { PARTS_AHEAD = 128 };

static const Stat stat_unusable = {"track_event_parser_errors", SEVERITY_ERROR,
                                   "track events without the time, track, thread or id they need"};

static const Stat stat_bad_time = {"track_event_invalid_timestamp", SEVERITY_ERROR,
                                   "track events whose time is negative or too large"};

/* An event with its parts looked up by number. Of those that repeat, the last. */
typedef struct {
    const EventHead *head;
    const EventPart *parts;
    uint64_t present; /* A bit for each field. */
    const EventPart *last[EVENT_PART_LIMIT];
    size_t category_count;
} EventFields;

void track_event_count_unusable(const TrackEvents *events)
{
    stats_add(events->trace->model, &stat_unusable, 1);
}

static inline bool has(const EventFields *fields, uint32_t field)
{
    return fields->present & EVENT_BIT(field);
}

static inline uint64_t value_of(const EventFields *fields, uint32_t field)
{
    return has(fields, field) ? fields->last[field]->field.value : 0;
}

static void look_up_parts(EventFields *fields, const EventHead *head, const EventPart *parts)
{
    fields->head = head;
    fields->parts = parts;
    fields->present = 0;
    fields->category_count = head->category_iid != 0;
    for (size_t i = 0; i < head->part_count; i++) {
        uint32_t number = parts[i].field.number;
        fields->present |= EVENT_BIT(number);
        fields->last[number] = &parts[i];
        fields->category_count += number == EVENT_CATEGORY_IIDS || number == EVENT_CATEGORIES;
    }
}

/* `message` is an event or a writer's defaults. */
static void list_counter_tracks(TrackEvents *events, Bytes message, bool is_real,
                                CounterTracks *tracks)
{
    tracks->len = 0;
    MessageInts uuids =
        message_ints(message, is_real ? EVENT_EXTRA_REAL_TRACKS : EVENT_EXTRA_TRACKS);
    /* One too many, so that the excess is counted. */
    for (uint64_t uuid; tracks->len <= EVENT_MAX_COUNTERS && message_next_int(&uuids, &uuid);)
        VEC_PUSH(events->trace->arena, tracks, track_descriptors_get(events->tracks, uuid));
}

static inline uint32_t track_number(TrackEvents *events, uint64_t uuid)
{
    return uuid ? track_descriptors_get(events->tracks, uuid)->number : 0;
}

EventWriter *track_event_writer(TrackEvents *events, Sequence *sequence)
{
    EventWriter *writer = sequence_state(sequence, events, sizeof *writer);
    if (UNLIKELY(!writer->is_set_up)) {
        writer->is_set_up = true;
        const EventWriter *before = sequence->previous
                                        ? sequence_state(sequence->previous, events, sizeof *writer)
                                        : writer;
        writer->has_thread = before->has_thread;
        writer->thread = before->thread;
    }
    if (UNLIKELY(writer->parsed_defaults != sequence->defaults.ptr)) {
        writer->parsed_defaults = sequence->defaults.ptr;
        Bytes defaults = proto_find(sequence->defaults, DEFAULTS_TRACK_EVENT).bytes;
        writer->default_track = track_number(events, proto_find(defaults, EVENT_TRACK).value);
        list_counter_tracks(events, defaults, false, &writer->default_counters[0]);
        list_counter_tracks(events, defaults, true, &writer->default_counters[1]);
    }
    return writer;
}

int64_t track_event_ns(uint64_t microseconds)
{
    int64_t ns;
    if (__builtin_mul_overflow((int64_t)microseconds, NS_PER_US, &ns))
        return (int64_t)microseconds < 0 ? INT64_MIN : INT64_MAX;
    return ns;
}

/* Old traces have no snapshots, and then the monotonic clock is the trace's. */
static int64_t from_monotonic(TrackEvents *events, int64_t ns)
{
    int64_t ts;
    if (ns < 0 || ns == INT64_MAX)
        return -1;
    return clocks_convert(events->trace->clocks, TRACE_CLOCK_MONOTONIC, ns, &ts) ? ts : ns;
}

int64_t track_event_advance(TrackEvents *events, EventWriter *writer, uint64_t delta_us)
{
    int64_t delta = track_event_ns(delta_us);
    if (__builtin_add_overflow(writer->time_ns, delta, &writer->time_ns))
        writer->time_ns = delta < 0 ? INT64_MIN : INT64_MAX;
    return from_monotonic(events, writer->time_ns);
}

static bool find_time(TrackEvents *events, EventWriter *writer, const Packet *packet,
                      const EventFields *fields, int64_t *ts)
{
    *ts = packet->ts;
    if (has(fields, EVENT_TIME_DELTA_US)) {
        *ts = track_event_advance(events, writer, value_of(fields, EVENT_TIME_DELTA_US));
        return writer->has_reference && packet->sequence->is_valid;
    }
    if (value_of(fields, EVENT_TIME_US)) {
        *ts = from_monotonic(events, track_event_ns(value_of(fields, EVENT_TIME_US)));
        return true;
    }
    return packet->has_timestamp;
}

static StrId remember_text(TrackEvents *events, const Sequence *sequence, TextsByIid *known,
                           InternedField field, uint64_t iid)
{
    enum { SLOTS_A_MISS = 16 }; /* So a writer with sparse iids wastes little. */
    StrId text = sequence_text(sequence, events->trace->model, field, iid);
    if (iid <= SLOTS_A_MISS * ++known->misses) {
        VEC_EXTEND_TO(events->trace->arena, &known->texts, iid + 1);
        known->texts.items[iid] = iid ? text : NO_STR;
    }
    return iid ? text : NO_STR;
}

/* An iid of zero gives NO_STR. That is common and cannot be predicted, so it takes no branch. */
static inline StrId text_by_iid(TrackEvents *events, const Sequence *sequence, TextsByIid *known,
                                InternedField field, uint64_t iid)
{
    if (LIKELY(iid < known->texts.len && (known->texts.items[iid].index != 0) == (iid != 0)))
        return known->texts.items[iid];
    return remember_text(events, sequence, known, field, iid);
}

static StrId text_of(Model *model, const EventPart *part)
{
    return strpool_intern_hashed(model->store.strings, part->field.bytes, part->text_hash);
}

/* For an event whose categories are not just the one in its head. */
static StrId category_of(TrackEvents *events, const Sequence *sequence, const EventFields *fields)
{
    Model *model = events->trace->model;
    if (fields->category_count == 1 && has(fields, EVENT_CATEGORIES))
        return text_of(model, fields->last[EVENT_CATEGORIES]);
    Out *joined = events->text;
    joined->len = 0;
    uint64_t iid;
    for (MessageInts iids = message_ints(fields->head->bytes, EVENT_CATEGORY_IIDS);
         joined->len < EVENT_ARGS_MAX_KEY && message_next_int(&iids, &iid);)
        out_printf(joined, ",%s",
                   model_cstring(model, sequence_text(sequence, model, INTERNED_CATEGORIES, iid)));
    Bytes name;
    for (ProtoReader all = proto_reader(fields->head->bytes);
         message_next_bytes(&all, EVENT_CATEGORIES, &name);)
        out_printf(joined, ",%.*s", BYTES_ARG(name));
    return model_intern(model, bytes_skip(out_contents(joined), 1));
}

/* For an event whose head has no name. */
static StrId name_of(Model *model, const Sequence *sequence, const EventFields *fields)
{
    uint64_t iid = has(fields, EVENT_LEGACY)
                       ? proto_find(fields->last[EVENT_LEGACY]->field.bytes, LEGACY_NAME_IID).value
                       : 0;
    if (iid)
        return sequence_text(sequence, model, INTERNED_EVENT_NAMES, iid);
    return has(fields, EVENT_NAME) ? text_of(model, fields->last[EVENT_NAME]) : NO_STR;
}

static void add_counter(TrackEvents *events, EventWriter *writer, EventRecord *record,
                        TrackDescriptor *track, double value)
{
    if (!track || !track->is_counter || record->counter_count == EVENT_MAX_COUNTERS) {
        track_event_count_unusable(events);
        return;
    }
    if (track->details->multiplier > 0)
        value *= (double)track->details->multiplier;
    if (track->is_incremental) {
        uint64_t *bits =
            intmap_slot(events->trace->arena, &writer->counter_totals, track->uuid, NULL);
        double total;
        memcpy(&total, bits, sizeof total);
        value += total;
        memcpy(bits, &value, sizeof value);
    }
    record->counters[record->counter_count++] = (EventCounter){track, value};
}

static double real_of(uint64_t bits)
{
    return proto_real(&(ProtoField){.type = PROTO_FIXED64, .value = bits});
}

static void add_extra_counters(TrackEvents *events, EventWriter *writer, const EventFields *fields,
                               bool is_real, EventRecord *record)
{
    CounterTracks *tracks = &writer->default_counters[is_real];
    if (has(fields, is_real ? EVENT_EXTRA_REAL_TRACKS : EVENT_EXTRA_TRACKS)) {
        tracks = &events->counter_tracks;
        list_counter_tracks(events, fields->head->bytes, is_real, tracks);
    }
    for (size_t i = 0, used = 0; i < fields->head->part_count; i++) {
        const ProtoField *field = &fields->parts[i].field;
        if (field->number != (is_real ? EVENT_EXTRA_REAL_VALUES : EVENT_EXTRA_VALUES))
            continue;
        ProtoList values = proto_list(field, is_real ? PROTO_FIXED64 : PROTO_VARINT);
        for (uint64_t value; used < tracks->len && proto_list_next(&values, &value);)
            add_counter(events, writer, record, tracks->items[used++],
                        is_real ? real_of(value) : (double)(int64_t)value);
    }
}

static void read_counters(TrackEvents *events, EventWriter *writer, const EventFields *fields,
                          EventRecord *record)
{
    TrackDescriptor *own = events->tracks->by_number.items[record->track];
    if (has(fields, EVENT_THREAD_TIME_DELTA_US)) {
        writer->thread_time_ns = wrapping_add(
            writer->thread_time_ns, track_event_ns(value_of(fields, EVENT_THREAD_TIME_DELTA_US)));
        record->counters[record->counter_count++] =
            (EventCounter){events->thread_time, (double)writer->thread_time_ns};
    } else if (has(fields, EVENT_THREAD_TIME_US)) {
        record->counters[record->counter_count++] = (EventCounter){
            events->thread_time, (double)track_event_ns(value_of(fields, EVENT_THREAD_TIME_US))};
    }
    if (has(fields, EVENT_INSTRUCTIONS_DELTA)) {
        writer->instructions =
            wrapping_add(writer->instructions, (int64_t)value_of(fields, EVENT_INSTRUCTIONS_DELTA));
        record->counters[record->counter_count++] =
            (EventCounter){events->instructions, (double)writer->instructions};
    } else if (has(fields, EVENT_INSTRUCTIONS)) {
        record->counters[record->counter_count++] = (EventCounter){
            events->instructions, (double)(int64_t)value_of(fields, EVENT_INSTRUCTIONS)};
    }
    if (record->type == TYPE_COUNTER && has(fields, EVENT_VALUE))
        add_counter(events, writer, record, own, (double)(int64_t)value_of(fields, EVENT_VALUE));
    else if (record->type == TYPE_COUNTER && has(fields, EVENT_REAL_VALUE))
        add_counter(events, writer, record, own, real_of(value_of(fields, EVENT_REAL_VALUE)));
    if (has(fields, EVENT_EXTRA_VALUES))
        add_extra_counters(events, writer, fields, false, record);
    if (has(fields, EVENT_EXTRA_REAL_VALUES))
        add_extra_counters(events, writer, fields, true, record);
}

static void add_location(EventArgs *args, const Sequence *sequence, const char *prefix,
                         uint64_t iid)
{
    const Interned *location = sequence_find(sequence, INTERNED_SOURCE_LOCATIONS, iid);
    if (location)
        event_args_add_location(args, prefix, location->message, true);
}

static StrId correlation_of(Model *model, const Sequence *sequence, const ProtoField *field)
{
    if (field->number == EVENT_CORRELATION_IID)
        return sequence_text(sequence, model, INTERNED_CORRELATION_IDS, field->value);
    char number[32];
    snprintf(number, sizeof number, "tp:#%llu", (unsigned long long)field->value);
    return model_intern(model,
                        field->number == EVENT_CORRELATION ? bytes_of(number) : field->bytes);
}

static void add_args_of_part(EventArgs *args, const Sequence *sequence, const EventPart *part)
{
    enum { TASK_LOCATION = 1, LOG_LOCATION = 1, LOG_TEXT = 2 };
    const ProtoField *field = &part->field;
    if (field->number == EVENT_ANNOTATIONS) {
        event_args_add_annotation(args, sequence, part);
    } else if (field->number == EVENT_TASK) {
        add_location(args, sequence, "task.posted_from",
                     proto_find(field->bytes, TASK_LOCATION).value);
    } else if (field->number == EVENT_LOCATION_IID) {
        add_location(args, sequence, "source", field->value);
    } else if (field->number == EVENT_LOCATION) {
        event_args_add_location(args, "source_location", field->bytes, false);
    } else if (field->number == EVENT_LOG) {
        StrId text = sequence_text(sequence, args->model, INTERNED_LOG_TEXTS,
                                   proto_find(field->bytes, LOG_TEXT).value);
        event_args_add(args, "track_event.log_message.message", arg_text(NO_STR, text));
        add_location(args, sequence, "track_event.log_message",
                     proto_find(field->bytes, LOG_LOCATION).value);
    } else if (field->number >= EVENT_CORRELATION && field->number <= EVENT_CORRELATION_IID) {
        event_args_add(args, "correlation_id",
                       arg_text(NO_STR, correlation_of(args->model, sequence, field)));
    }
}

/* Without a schema, this may set `needs_schema`. */
static void list_args(EventArgs *args, const Sequence *sequence, const EventPart *parts,
                      size_t count)
{
    args->list.len = 0;
    args->needs_schema = false;
    for (size_t i = 0; i < count; i++)
        add_args_of_part(args, sequence, &parts[i]);
}

ArgSetId track_event_typed_args(TrackEvents *events, const Sequence *sequence, Bytes event)
{
    EventArgs *args = &events->args;
    EventHead head;
    events->parts.len = 0;
    event_fields_read(args->arena, event, proto_reader(event).end, &head, &events->parts);
    list_args(args, sequence, events->parts.items, head.part_count);
    event_args_add_fields(args, sequence,
                          proto_schema_type(args->schema, BYTES(".perfetto.protos.TrackEvent")),
                          event, event_fields_is_typed);
    return args_store(args->model, args->list.items, args->list.len);
}

static Bytes second_pass_fields(TrackEvents *events, const EventFields *fields)
{
    events->text->len = 0;
    for (size_t i = 0; i < fields->head->part_count; i++)
        if (EVENT_BIT(fields->parts[i].field.number) & EVENT_SECOND_PASS_FIELDS)
            out_bytes(events->text, fields->parts[i].whole);
    return out_contents(events->text);
}

__attribute__((always_inline)) static inline PackedEvent *
queue_record(const Packet *packet, int64_t ts, const EventRecord *record)
{
    PackedEvent *packed = event_queue_add(packet->timeline->events, ts, packet->sequence->index,
                                          event_record_size(record));
    event_record_pack(record, packed);
    return packed;
}

__attribute__((always_inline)) static inline EventRecord record_of_head(TrackEvents *events,
                                                                        EventWriter *writer,
                                                                        const Sequence *sequence,
                                                                        const EventHead *head)
{
    return (EventRecord){
        .track = head->has_track ? track_number(events, head->track) : writer->default_track,
        .name = text_by_iid(events, sequence, &writer->names, INTERNED_EVENT_NAMES, head->name_iid),
        .category = text_by_iid(events, sequence, &writer->categories, INTERNED_CATEGORIES,
                                head->category_iid),
        .args = NO_ROW,
        .type = head->type,
        .is_global = head->has_track && head->track == 0 && head->type != 0,
    };
}

static void read_event(TrackEvents *events, EventWriter *writer, const Packet *packet,
                       const EventHead *head, const EventPart *parts)
{
    const Sequence *sequence = packet->sequence;
    EventFields fields;
    look_up_parts(&fields, head, parts);
    int64_t ts;
    if (!find_time(events, writer, packet, &fields, &ts)) {
        track_event_count_unusable(events);
        return;
    }
    if (ts < 0) {
        stats_add(events->trace->model, &stat_bad_time, 1);
        return;
    }
    packet->timeline->latest_ts = MAX_OF(packet->timeline->latest_ts, ts);

    EventRecord record = record_of_head(events, writer, sequence, head);
    if (!head->name_iid)
        record.name = name_of(events->trace->model, sequence, &fields);
    if (has(&fields, EVENT_CATEGORY_IIDS) || has(&fields, EVENT_CATEGORIES))
        record.category = category_of(events, sequence, &fields);
    EventCounter counters[EVENT_MAX_COUNTERS];
    record.counters = counters;
    read_counters(events, writer, &fields, &record);

    const ArgList *args = &events->args.list;
    list_args(&events->args, sequence, parts,
              fields.present & EVENT_ARG_FIELDS && !head->has_typed ? head->part_count : 0);
    record.args_wait_for_schema = head->has_typed || events->args.needs_schema;
    if (record.args_wait_for_schema)
        record.rest = head->bytes;
    else if (fields.present & EVENT_SECOND_PASS_FIELDS)
        record.rest = second_pass_fields(events, &fields);
    if (args->len && !record.args_wait_for_schema)
        record.args = 0; /* Keeps a place for them. */
    PackedEvent *packed = queue_record(packet, ts, &record);
    if (record.args != NO_ROW)
        args_in_flight_add(events->args_in_flight, args->items, args->len,
                           packed_event_args(packed));
}

void track_event_read(TrackEvents *events, const Packet *packet, Bytes event)
{
    EventHead head;
    events->parts.len = 0;
    event_fields_read(events->trace->arena, event, proto_reader(event).end, &head, &events->parts);
    read_event(events, track_event_writer(events, packet->sequence), packet, &head,
               events->parts.items);
}

/* Brings into the cache what interning the texts of some parts will read. */
static void prefetch_texts(const StrPool *strings, const EventPart *parts, size_t count)
{
    uint32_t hashes[PARTS_AHEAD];
    size_t hash_count = 0;
    for (size_t i = 0; i < count; i++) {
        hashes[hash_count] = parts[i].text_hash;
        hash_count += parts[i].text_hash != 0;
    }
    strpool_prefetch_all(strings, hashes, hash_count);
}

/* Other writers' runs have pushed this one's names out of the cache. */
static void prefetch_names(const TextsByIid *names, const EventRun *run)
{
    for (size_t i = 0; names->texts.len && i < run->count; i++)
        __builtin_prefetch(
            &names->texts.items[MIN_OF(run->heads[i].name_iid, names->texts.len - 1)]);
}

void track_event_read_run(TrackEvents *events, const Packet *packet, const EventRun *run)
{
    EventWriter *writer = track_event_writer(events, packet->sequence);
    prefetch_names(&writer->names, run);
    Packet own = *packet;
    size_t part = 0, fetched = 0;
    for (size_t i = 0; i < run->count; i++) {
        const EventHead *head = &run->heads[i];
        if (!head->part_count && !head->has_typed && run->times[i] >= 0) {
            EventRecord record = record_of_head(events, writer, packet->sequence, head);
            queue_record(packet, run->times[i], &record);
            continue;
        }
        if (part >= fetched) {
            fetched = MIN_OF(part + PARTS_AHEAD, run->part_count);
            prefetch_texts(events->trace->model->store.strings, run->parts + part, fetched - part);
        }
        own.ts = run->times[i];
        read_event(events, writer, &own, head, run->parts + part);
        part += head->part_count;
    }
}
