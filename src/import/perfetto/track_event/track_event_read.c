#include <stdio.h>

#include "base/clock.h"
#include "import/message.h"
#include "import/perfetto/track_event/track_event.h"
#include "model/stats.h"

static const Stat stat_unusable = {"track_event_parser_errors", SEVERITY_ERROR,
                                   "track events without the time, track, thread or id they need"};

static const Stat stat_bad_time = {"track_event_invalid_timestamp", SEVERITY_ERROR,
                                   "track events whose time is negative or too large"};

/* The fields of one event. Of those that repeat, the last. */
typedef struct {
    Bytes bytes;
    uint64_t present; /* A bit for each field below 64. */
    uint64_t values[64];
    Bytes name, category, legacy;
    size_t category_count;
    bool has_typed;
} EventFields;

#define BIT(field) (UINT64_C(1) << (field))
#define ARG_FIELDS                                                                                 \
    (BIT(EVENT_ANNOTATIONS) | BIT(EVENT_TASK) | BIT(EVENT_LOG) | BIT(EVENT_LOCATION) |             \
     BIT(EVENT_LOCATION_IID) | BIT(EVENT_CORRELATION) | BIT(EVENT_CORRELATION_TEXT) |              \
     BIT(EVENT_CORRELATION_IID))
#define SECOND_PASS_FIELDS                                                                         \
    (BIT(EVENT_LEGACY) | BIT(EVENT_LOG) | BIT(EVENT_OLD_FLOWS) | BIT(EVENT_OLD_ENDING_FLOWS) |     \
     BIT(EVENT_FLOWS) | BIT(EVENT_ENDING_FLOWS))
#define COUNTER_FIELDS                                                                             \
    (BIT(EVENT_VALUE) | BIT(EVENT_EXTRA_TRACKS) | BIT(EVENT_REAL_VALUE) |                          \
     BIT(EVENT_EXTRA_REAL_TRACKS) | BIT(EVENT_EXTRA_REAL_VALUES))

void track_event_count_unusable(const TrackEvents *events)
{
    stats_add(events->trace->model, &stat_unusable, 1);
}

/* Whether only a schema can tell what the field holds. */
static bool is_typed(uint32_t field)
{
    if (field > EVENT_LAST_TYPED)
        return field >= EVENT_FIRST_EXTENSION;
    uint64_t known = ARG_FIELDS | COUNTER_FIELDS;
    return field >= EVENT_FIRST_TYPED && !(BIT(field) & (known | SECOND_PASS_FIELDS));
}

static inline bool has(const EventFields *fields, uint32_t field)
{
    return fields->present & BIT(field);
}

static void read_fields(EventFields *fields, Bytes event)
{
    fields->bytes = event;
    fields->present = fields->category_count = 0;
    fields->legacy = (Bytes){0};
    fields->has_typed = false;
    ProtoReader reader = proto_reader(event);
    for (ProtoField field; proto_next(&reader, &field);) {
        fields->has_typed |= field.number >= EVENT_FIRST_TYPED && is_typed(field.number);
        if (field.number >= COUNT_OF(fields->values))
            continue;
        fields->present |= BIT(field.number);
        fields->values[field.number] = field.value;
        if (field.number == EVENT_CATEGORY_IIDS) {
            /* A packed list is left to the general path. */
            fields->category_count += field.type == PROTO_BYTES ? 2 : 1;
        } else if (field.number == EVENT_CATEGORIES) {
            fields->category_count++;
            fields->category = field.bytes;
        } else if (field.number == EVENT_NAME) {
            fields->name = field.bytes;
        } else if (field.number == EVENT_LEGACY) {
            fields->legacy = field.bytes;
        }
    }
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
        writer->defaults = proto_find(sequence->defaults, DEFAULTS_TRACK_EVENT).bytes;
        uint64_t uuid = proto_find(writer->defaults, EVENT_TRACK).value;
        writer->default_track = uuid ? track_descriptors_get(events->tracks, uuid) : NULL;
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
        *ts = track_event_advance(events, writer, fields->values[EVENT_TIME_DELTA_US]);
        return writer->has_reference && packet->sequence->is_valid;
    }
    if (has(fields, EVENT_TIME_US) && fields->values[EVENT_TIME_US]) {
        *ts = from_monotonic(events, track_event_ns(fields->values[EVENT_TIME_US]));
        return true;
    }
    return packet->has_timestamp;
}

static StrId category_of(TrackEvents *events, const Sequence *sequence, const EventFields *fields)
{
    Model *model = events->trace->model;
    if (fields->category_count == 0)
        return NO_STR;
    if (fields->category_count == 1 && has(fields, EVENT_CATEGORIES))
        return model_intern(model, fields->category);
    if (fields->category_count == 1)
        return sequence_text(sequence, model, INTERNED_CATEGORIES,
                             fields->values[EVENT_CATEGORY_IIDS]);
    Out *joined = events->text;
    joined->len = 0;
    uint64_t iid;
    for (MessageInts iids = message_ints(fields->bytes, EVENT_CATEGORY_IIDS);
         joined->len < EVENT_ARGS_MAX_KEY && message_next_int(&iids, &iid);)
        out_printf(joined, ",%s",
                   model_cstring(model, sequence_text(sequence, model, INTERNED_CATEGORIES, iid)));
    Bytes name;
    for (ProtoReader all = proto_reader(fields->bytes);
         message_next_bytes(&all, EVENT_CATEGORIES, &name);)
        out_printf(joined, ",%.*s", BYTES_ARG(name));
    return model_intern(model, bytes_skip(out_contents(joined), 1));
}

static StrId name_of(Model *model, const Sequence *sequence, const EventFields *fields)
{
    uint64_t iid = has(fields, EVENT_NAME_IID) ? fields->values[EVENT_NAME_IID]
                                               : proto_find(fields->legacy, LEGACY_NAME_IID).value;
    if (iid)
        return sequence_text(sequence, model, INTERNED_EVENT_NAMES, iid);
    return has(fields, EVENT_NAME) ? model_intern(model, fields->name) : NO_STR;
}

typedef struct {
    EventCounter items[EVENT_MAX_COUNTERS];
    size_t len;
} EventCounters;

static void add_counter(TrackEvents *events, EventWriter *writer, EventCounters *counters,
                        TrackDescriptor *track, double value)
{
    if (!track || !track->is_counter || counters->len == EVENT_MAX_COUNTERS) {
        track_event_count_unusable(events);
        return;
    }
    if (track->multiplier > 0)
        value *= (double)track->multiplier;
    if (track->is_incremental) {
        uint64_t *bits =
            intmap_slot(events->trace->arena, &writer->counter_totals, track->uuid, NULL);
        double total;
        memcpy(&total, bits, sizeof total);
        value += total;
        memcpy(bits, &value, sizeof value);
    }
    counters->items[counters->len++] = (EventCounter){track, value};
}

static double real_of(uint64_t bits)
{
    return proto_real(&(ProtoField){.type = PROTO_FIXED64, .value = bits});
}

static void add_extra_counters(TrackEvents *events, EventWriter *writer, const EventFields *fields,
                               bool is_real, EventCounters *counters)
{
    uint32_t tracks_field = is_real ? EVENT_EXTRA_REAL_TRACKS : EVENT_EXTRA_TRACKS;
    MessageInts uuids =
        message_ints(has(fields, tracks_field) ? fields->bytes : writer->defaults, tracks_field);
    MessageInts values =
        message_ints(fields->bytes, is_real ? EVENT_EXTRA_REAL_VALUES : EVENT_EXTRA_VALUES);
    values.item_type = is_real ? PROTO_FIXED64 : PROTO_VARINT;
    for (uint64_t uuid, value;
         message_next_int(&values, &value) && message_next_int(&uuids, &uuid);)
        add_counter(events, writer, counters, track_descriptors_get(events->tracks, uuid),
                    is_real ? real_of(value) : (double)(int64_t)value);
}

static void read_counters(TrackEvents *events, EventWriter *writer, const EventFields *fields,
                          const EventRecord *record, EventCounters *counters)
{
    counters->len = 0;
    if (has(fields, EVENT_THREAD_TIME_DELTA_US)) {
        writer->thread_time_ns = wrapping_add(
            writer->thread_time_ns, track_event_ns(fields->values[EVENT_THREAD_TIME_DELTA_US]));
        counters->items[counters->len++] =
            (EventCounter){events->thread_time, (double)writer->thread_time_ns};
    } else if (has(fields, EVENT_THREAD_TIME_US)) {
        counters->items[counters->len++] = (EventCounter){
            events->thread_time, (double)track_event_ns(fields->values[EVENT_THREAD_TIME_US])};
    }
    if (has(fields, EVENT_INSTRUCTIONS_DELTA)) {
        writer->instructions =
            wrapping_add(writer->instructions, (int64_t)fields->values[EVENT_INSTRUCTIONS_DELTA]);
        counters->items[counters->len++] =
            (EventCounter){events->instructions, (double)writer->instructions};
    } else if (has(fields, EVENT_INSTRUCTIONS)) {
        counters->items[counters->len++] = (EventCounter){
            events->instructions, (double)(int64_t)fields->values[EVENT_INSTRUCTIONS]};
    }
    if (record->type == TYPE_COUNTER && has(fields, EVENT_VALUE))
        add_counter(events, writer, counters, record->track,
                    (double)(int64_t)fields->values[EVENT_VALUE]);
    else if (record->type == TYPE_COUNTER && has(fields, EVENT_REAL_VALUE))
        add_counter(events, writer, counters, record->track,
                    real_of(fields->values[EVENT_REAL_VALUE]));
    if (has(fields, EVENT_EXTRA_VALUES))
        add_extra_counters(events, writer, fields, false, counters);
    if (has(fields, EVENT_EXTRA_REAL_VALUES))
        add_extra_counters(events, writer, fields, true, counters);
}

static void add_location(EventArgs *args, const Sequence *sequence, const char *prefix,
                         uint64_t iid)
{
    const Interned *location = sequence_find(sequence, INTERNED_SOURCE_LOCATIONS, iid);
    if (location)
        event_args_add_location(args, prefix, location->message);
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

ArgSetId track_event_args(TrackEvents *events, const Sequence *sequence, Bytes event)
{
    enum { TASK_LOCATION = 1, LOG_LOCATION = 1, LOG_TEXT = 2 };
    EventArgs *args = &events->args;
    args->list.len = 0;
    args->needs_schema = false;
    ProtoReader reader = proto_reader(event);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == EVENT_ANNOTATIONS) {
            event_args_add_annotation(args, sequence, field.bytes);
        } else if (field.number == EVENT_TASK) {
            add_location(args, sequence, "task.posted_from",
                         proto_find(field.bytes, TASK_LOCATION).value);
        } else if (field.number == EVENT_LOCATION_IID) {
            add_location(args, sequence, "source", field.value);
        } else if (field.number == EVENT_LOCATION) {
            event_args_add_location(args, "source_location", field.bytes);
        } else if (field.number == EVENT_LOG) {
            StrId text = sequence_text(sequence, args->model, INTERNED_LOG_TEXTS,
                                       proto_find(field.bytes, LOG_TEXT).value);
            event_args_add(args, "track_event.log_message.message", arg_text(NO_STR, text));
            add_location(args, sequence, "track_event.log_message",
                         proto_find(field.bytes, LOG_LOCATION).value);
        } else if (field.number >= EVENT_CORRELATION && field.number <= EVENT_CORRELATION_IID) {
            event_args_add(args, "correlation_id",
                           arg_text(NO_STR, correlation_of(args->model, sequence, &field)));
        }
    }
    if (args->schema)
        event_args_add_fields(args, sequence,
                              proto_schema_type(args->schema, BYTES(".perfetto.protos.TrackEvent")),
                              event, is_typed);
    return args->needs_schema ? NO_ROW : args_store(args->model, args->list.items, args->list.len);
}

void track_event_read(TrackEvents *events, const Packet *packet, Bytes event)
{
    EventWriter *writer = track_event_writer(events, packet->sequence);
    EventFields fields;
    read_fields(&fields, event);
    int64_t ts;
    if (!find_time(events, writer, packet, &fields, &ts)) {
        track_event_count_unusable(events);
        return;
    }
    if (ts < 0) {
        stats_add(events->trace->model, &stat_bad_time, 1);
        return;
    }
    EventRecord record = {
        .track = writer->default_track,
        .name = name_of(events->trace->model, packet->sequence, &fields),
        .category = category_of(events, packet->sequence, &fields),
        .args = NO_ROW,
        .type =
            has(&fields, EVENT_TYPE) ? (uint8_t)MIN_OF(fields.values[EVENT_TYPE], UINT8_MAX) : 0,
        .args_wait_for_schema = fields.has_typed,
    };
    if (has(&fields, EVENT_TRACK)) {
        uint64_t uuid = fields.values[EVENT_TRACK];
        record.track = uuid ? track_descriptors_get(events->tracks, uuid) : NULL;
        record.is_global = uuid == 0 && record.type != 0;
    }
    if (fields.present & ARG_FIELDS && !fields.has_typed) {
        record.args = track_event_args(events, packet->sequence, event);
        record.args_wait_for_schema = events->args.needs_schema;
    }
    EventCounters counters;
    read_counters(events, writer, &fields, &record, &counters);
    record.counter_count = (uint8_t)counters.len;

    size_t counters_size = counters.len * sizeof(EventCounter);
    size_t rest_size =
        record.args_wait_for_schema || fields.present & SECOND_PASS_FIELDS ? event.len : 0;
    EventRecord *queued = packet_queue_space(packet, ts, TAG_EVENT_RECORD,
                                             sizeof record + counters_size + rest_size, true);
    *queued = record;
    for (size_t i = 0; i < counters.len; i++)
        queued->counters[i] = counters.items[i];
    if (rest_size)
        memcpy(queued->counters + counters.len, event.ptr, rest_size);
}
