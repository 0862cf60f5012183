#include "import/perfetto/track_event/event_drafts.h"

#include "codec/varints.h"
#include "import/message.h"

/* The fields that nearly every event has, and that most have alone. */
typedef struct {
    uint64_t type;
    EventLabel label;
} EventHead;

/* An event with other fields, while it is read. */
typedef struct {
    EventDrafts *drafts;
    Bytes bytes;
    EventHead head;
    EventExtras *extras;
    uint64_t track;
    size_t category_count; /* Besides the one in its head. */
    bool has_typed;
    uint64_t present, repeated;       /* A bit for each field. */
    ProtoField last[EVENT_BIT_LIMIT]; /* Of those that repeat, the last. */
} FullEvent;

static void clear_texts(DraftTexts *texts)
{
    texts->list.len = texts->first_readable = 0;
    memset(texts->recent, 0, sizeof texts->recent);
}

void event_drafts_clear(EventDrafts *drafts)
{
    drafts->times.len = drafts->kinds.len = drafts->labels.len = drafts->extras.len = 0;
    drafts->tracks.len = drafts->args.len = drafts->counters.len = drafts->own_times.len = 0;
    drafts->open_fields.len = drafts->rests.len = drafts->listed_args.len = 0;
    drafts->flows.len = drafts->interned_texts = 0;
    clear_texts(&drafts->texts);
    clear_texts(&drafts->arg_names);
}

DraftMarks event_drafts_mark(const EventDrafts *drafts)
{
    return (DraftMarks){.events = drafts->times.len,
                        .labels = drafts->labels.len,
                        .extras = drafts->extras.len,
                        .tracks = drafts->tracks.len,
                        .args = drafts->args.len,
                        .counters = drafts->counters.len,
                        .flows = drafts->flows.len,
                        .own_times = drafts->own_times.len,
                        .open_fields = drafts->open_fields.len};
}

size_t event_drafts_size(const EventDrafts *drafts)
{
    return drafts->times.len * (sizeof(int64_t) + sizeof(EventLabel)) +
           drafts->extras.len * sizeof(EventExtras) + drafts->args.len * sizeof(ArgDraft) +
           drafts->counters.len * sizeof(CounterDraft) + drafts->flows.len * sizeof(EventFlow) +
           drafts->listed_args.len * sizeof(Arg) + drafts->rests.len;
}

/* Returns its place. */
static size_t add_text(Arena *arena, DraftTexts *texts, Bytes text)
{
    uint32_t hash = strpool_hash(text), *recent = &texts->recent[hash % DRAFT_RECENT_TEXTS];
    if (*recent > texts->first_readable) {
        const StrRequest *known = &texts->list.items[*recent - 1];
        if (known->hash == hash && bytes_equal(known->text, text))
            return *recent - 1;
    }
    VEC_PUSH(arena, &texts->list, (StrRequest){.text = text, .hash = hash});
    *recent = (uint32_t)texts->list.len;
    return texts->list.len - 1;
}

void event_drafts_intern_texts(EventDrafts *drafts, StrPool *strings)
{
    size_t first = drafts->interned_texts, end = drafts->texts.list.len;
    if (first < end)
        strpool_intern_all(strings, drafts->texts.list.items + first, end - first);
    drafts->interned_texts = end;
}

static void add_rest(EventDrafts *drafts, EventExtras *extras, Bytes bytes)
{
    VEC_RESERVE(drafts->arena, &drafts->rests, bytes.len);
    memcpy(drafts->rests.items + drafts->rests.len, bytes.ptr, bytes.len);
    drafts->rests.len += bytes.len;
    extras->rest_size += (uint32_t)bytes.len;
}

size_t event_drafts_wait_for_schema(EventDrafts *drafts, size_t extras, Bytes event)
{
    EventExtras *own = &drafts->extras.items[extras];
    if (own->args_wait_for_schema)
        return 0;
    own->args_wait_for_schema = true;
    own->rest_start = drafts->rests.len;
    own->rest_size = 0;
    add_rest(drafts, own, event);
    return packed_more_size(0, 0, event.len);
}

static inline bool has(const FullEvent *event, uint32_t field)
{
    return event->present & EVENT_BIT(field);
}

static void leave_open(const FullEvent *event, const ProtoField *field, size_t target)
{
    EventDrafts *drafts = event->drafts;
    OpenField open = {.field = *field,
                      .bytes = event->bytes,
                      .event = drafts->times.len,
                      .extras = drafts->extras.len - 1,
                      .target = target};
    VEC_PUSH(drafts->arena, &drafts->open_fields, open);
}

static inline void add_arg(const FullEvent *event, const ProtoField *field)
{
    EventDrafts *drafts = event->drafts;
    ScalarAnnotation scalar;
    ArgDraft arg = {0};
    if (field->number == EVENT_ANNOTATIONS && event_fields_open_scalar(field->bytes, &scalar)) {
        arg.scalar = (uint8_t)scalar.field;
        arg.has_inline_name = scalar.name.ptr != NULL;
        arg.key = scalar.name.ptr ? add_text(drafts->arena, &drafts->arg_names, scalar.name)
                                  : scalar.name_iid;
        arg.value = scalar.field == ANNOTATION_TEXT
                        ? add_text(drafts->arena, &drafts->texts, scalar.text)
                        : scalar.value;
    } else {
        leave_open(event, field, drafts->args.len);
    }
    VEC_PUSH(drafts->arena, &drafts->args, arg);
    event->extras->arg_count++;
}

static inline void add_flows(const FullEvent *event, const ProtoField *field)
{
    bool is_old = field->number == EVENT_OLD_FLOWS || field->number == EVENT_OLD_ENDING_FLOWS;
    bool ends = field->number == EVENT_ENDING_FLOWS || field->number == EVENT_OLD_ENDING_FLOWS;
    ProtoList ids = proto_list(field, is_old ? PROTO_VARINT : PROTO_FIXED64);
    for (uint64_t id; proto_list_next(&ids, &id); event->extras->flow_count++)
        VEC_PUSH(event->drafts->arena, &event->drafts->flows, (EventFlow){id, ends});
}

/* False if the next field is not one of the head's. */
__attribute__((always_inline)) static inline bool
read_head_field(ProtoReader *reader, const uint8_t *limit, EventHead *head)
{
    const uint8_t *start = reader->at;
    uint64_t tag = proto_varint(reader);
    if (tag == EVENT_TYPE << 3) {
        head->type = proto_varint(reader);
    } else if (tag == EVENT_NAME_IID << 3) {
        head->label.name = varints_next(reader, limit);
    } else if (tag == EVENT_CATEGORY_IIDS << 3 && !head->label.category) {
        head->label.category = proto_varint(reader);
    } else {
        reader->at = start;
        reader->failed = false;
        return false;
    }
    return true;
}

static inline void read_other_field(FullEvent *event, ProtoReader *reader)
{
    const uint8_t *start = reader->at;
    ProtoField field;
    if (!proto_next(reader, &field))
        return;
    bool is_typed = event_fields_is_typed(field.number);
    event->has_typed |= is_typed;
    if (is_typed || field.number >= EVENT_BIT_LIMIT)
        return;
    uint64_t bit = EVENT_BIT(field.number);
    if (field.number == EVENT_TRACK) {
        event->extras->has_track |= field.type == PROTO_VARINT;
        event->track = field.type == PROTO_VARINT ? field.value : event->track;
    } else if (bit & EVENT_ARG_FIELDS) {
        add_arg(event, &field);
    } else if (bit & EVENT_FLOW_FIELDS) {
        add_flows(event, &field);
    } else {
        event->repeated |= event->present & bit;
        event->present |= bit;
        /* Member by member: a copy by way of the stack would stall. */
        ProtoField *last = &event->last[field.number];
        last->number = field.number;
        last->type = field.type;
        last->value = field.value;
        last->bytes.ptr = field.bytes.ptr;
        last->bytes.len = field.bytes.len;
        event->category_count +=
            field.number == EVENT_CATEGORY_IIDS || field.number == EVENT_CATEGORIES;
    }
    if (bit & EVENT_SECOND_PASS_FIELDS)
        add_rest(event->drafts, event->extras, (Bytes){start, (size_t)(reader->at - start)});
}

static void add_own_time(const FullEvent *event)
{
    EventDrafts *drafts = event->drafts;
    bool is_delta = has(event, EVENT_TIME_DELTA_US);
    OwnTime time = {.event = drafts->times.len,
                    .microseconds =
                        event->last[is_delta ? EVENT_TIME_DELTA_US : EVENT_TIME_US].value,
                    .is_delta = is_delta};
    if (is_delta || time.microseconds)
        VEC_PUSH(drafts->arena, &drafts->own_times, time);
}

static size_t inline_text(const FullEvent *event, uint32_t field)
{
    return 1 + add_text(event->drafts->arena, &event->drafts->texts, event->last[field].bytes);
}

/* Returns whether the event needs a label, whatever its head says. */
static bool read_names(FullEvent *event)
{
    EventLabel *label = &event->head.label;
    if (!label->name && has(event, EVENT_LEGACY))
        label->name = proto_find(event->last[EVENT_LEGACY].bytes, LEGACY_NAME_IID).value;
    if (!label->name && has(event, EVENT_NAME))
        event->extras->name = inline_text(event, EVENT_NAME);
    if (event->category_count == 1 && !label->category && has(event, EVENT_CATEGORIES))
        event->extras->category = inline_text(event, EVENT_CATEGORIES);
    else if (event->category_count)
        leave_open(event, &(ProtoField){.number = EVENT_CATEGORIES}, event->drafts->labels.len);
    return event->extras->name || event->category_count;
}

/* Filled in place: a copy by way of the stack would stall. */
static inline CounterDraft *add_counter(const FullEvent *event, CounterSource source,
                                        uint64_t track, uint64_t bits)
{
    EventDrafts *drafts = event->drafts;
    VEC_RESERVE(drafts->arena, &drafts->counters, 1);
    CounterDraft *counter = &drafts->counters.items[drafts->counters.len++];
    counter->event = drafts->times.len;
    counter->track = track;
    counter->bits = bits;
    counter->source = (uint8_t)source;
    counter->is_real = counter->is_delta = false;
    event->extras->counter_count++;
    return counter;
}

static inline void add_legacy_counter(const FullEvent *event, CounterSource source,
                                      uint32_t delta_field, uint32_t field)
{
    bool is_delta = has(event, delta_field);
    if (is_delta || has(event, field))
        add_counter(event, source, 0, event->last[is_delta ? delta_field : field].value)->is_delta =
            is_delta;
}

static void add_own_counter(const FullEvent *event)
{
    bool is_real = !has(event, EVENT_VALUE);
    CounterSource source = !event->extras->has_track ? COUNTER_OF_DEFAULT_TRACK
                           : event->track            ? COUNTER_NAMED
                                                     : COUNTER_OF_NO_TRACK;
    uint64_t bits = event->last[is_real ? EVENT_REAL_VALUE : EVENT_VALUE].value;
    add_counter(event, source, event->track, bits)->is_real = is_real;
}

/* `uuids` is NULL if the event names no tracks for its values. `*used` counts the values. */
static inline void add_extra_values(const FullEvent *event, const ProtoField *field,
                                    MessageInts *uuids, size_t *used)
{
    bool is_real = field->number == EVENT_EXTRA_REAL_VALUES;
    ProtoList values = proto_list(field, is_real ? PROTO_FIXED64 : PROTO_VARINT);
    for (uint64_t bits; *used < DRAFT_MAX_EXTRA_VALUES && proto_list_next(&values, &bits);) {
        uint64_t track = (*used)++;
        if (uuids && !message_next_int(uuids, &track))
            break;
        add_counter(event, uuids ? COUNTER_NAMED : COUNTER_OF_DEFAULTS, track, bits)->is_real =
            is_real;
    }
}

static void add_extra_counters(const FullEvent *event, uint32_t values_field, uint32_t tracks_field)
{
    MessageInts named, *uuids = NULL;
    if (has(event, tracks_field)) {
        named = message_ints(event->bytes, tracks_field);
        uuids = &named;
    }
    size_t used = 0;
    if (!(event->repeated & EVENT_BIT(values_field))) {
        add_extra_values(event, &event->last[values_field], uuids, &used);
        return;
    }
    ProtoReader reader = proto_reader(event->bytes);
    for (ProtoField field; proto_next(&reader, &field);)
        if (field.number == values_field)
            add_extra_values(event, &field, uuids, &used);
}

static void read_counters(const FullEvent *event)
{
    add_legacy_counter(event, COUNTER_THREAD_TIME, EVENT_THREAD_TIME_DELTA_US,
                       EVENT_THREAD_TIME_US);
    add_legacy_counter(event, COUNTER_INSTRUCTIONS, EVENT_INSTRUCTIONS_DELTA, EVENT_INSTRUCTIONS);
    if (event->head.type == TYPE_COUNTER &&
        (has(event, EVENT_VALUE) || has(event, EVENT_REAL_VALUE)))
        add_own_counter(event);
    if (has(event, EVENT_EXTRA_VALUES))
        add_extra_counters(event, EVENT_EXTRA_VALUES, EVENT_EXTRA_TRACKS);
    if (has(event, EVENT_EXTRA_REAL_VALUES))
        add_extra_counters(event, EVENT_EXTRA_REAL_VALUES, EVENT_EXTRA_REAL_TRACKS);
}

/* Whether an event has a label cannot be predicted, so that takes no branch. */
__attribute__((always_inline)) static inline size_t add_head(EventDrafts *drafts, int64_t time,
                                                             EventHead head, unsigned flags)
{
    flags |= (head.label.name | head.label.category) ? DRAFT_HAS_LABEL : 0;
    size_t label_count = (flags & DRAFT_HAS_LABEL) != 0;
    VEC_RESERVE(drafts->arena, &drafts->labels, 1);
    drafts->labels.items[drafts->labels.len].name = head.label.name;
    drafts->labels.items[drafts->labels.len].category = head.label.category;
    drafts->labels.len += label_count;
    VEC_PUSH(drafts->arena, &drafts->times, time);
    VEC_PUSH(drafts->arena, &drafts->kinds, (uint8_t)(MIN_OF(head.type, TYPE_UNKNOWN) | flags));
    return sizeof(PackedEvent) + label_count * PACKED_NAMES_SIZE;
}

static size_t size_of_extras(const FullEvent *event)
{
    const EventExtras *extras = event->extras;
    bool has_more = extras->flow_count || extras->counter_count || extras->rest_size ||
                    (extras->has_track && !event->track);
    return (extras->arg_count ? sizeof(ArgSetId) : 0) +
           (has_more
                ? packed_more_size(extras->flow_count, extras->counter_count, extras->rest_size)
                : 0);
}

static inline void read_fields(FullEvent *event, const uint8_t *at)
{
    ProtoReader reader = {.at = at, .end = event->bytes.ptr + event->bytes.len};
    do {
        read_other_field(event, &reader);
        while (reader.at != reader.end && read_head_field(&reader, reader.end, &event->head))
            continue;
    } while (reader.at != reader.end);
}

/* `at` is the first field that is not the head's. */
__attribute__((noinline)) static size_t add_full_event(FullEvent *event, int64_t time,
                                                       const uint8_t *at)
{
    EventDrafts *drafts = event->drafts;
    size_t earlier_open_fields = drafts->open_fields.len;
    VEC_PUSH(drafts->arena, &drafts->extras, (EventExtras){.rest_start = drafts->rests.len});
    event->extras = &VEC_LAST(&drafts->extras);
    event->track = event->present = event->repeated = event->category_count = 0;
    event->has_typed = false;
    read_fields(event, at);
    if (event->has_typed) {
        drafts->open_fields.len = earlier_open_fields;
        drafts->args.len -= event->extras->arg_count;
        event->extras->arg_count = 0;
        event_drafts_wait_for_schema(drafts, drafts->extras.len - 1, event->bytes);
    }
    if (event->extras->has_track)
        VEC_PUSH(drafts->arena, &drafts->tracks, event->track);
    if (has(event, EVENT_TIME_DELTA_US) || has(event, EVENT_TIME_US))
        add_own_time(event);
    if (event->present & EVENT_VALUE_FIELDS)
        read_counters(event);
    unsigned flags = DRAFT_HAS_EXTRAS | (read_names(event) ? DRAFT_HAS_LABEL : 0);
    return size_of_extras(event) + add_head(drafts, time, event->head, flags);
}

size_t event_drafts_add(EventDrafts *drafts, int64_t time, Bytes event, const uint8_t *limit)
{
    EventHead head = {0};
    for (ProtoReader reader = proto_reader(event); reader.at != reader.end;) {
        if (read_head_field(&reader, limit, &head))
            continue;
        FullEvent full; /* Not cleared, since `last` is large. */
        full.drafts = drafts;
        full.bytes = event;
        full.head = head;
        return add_full_event(&full, time, reader.at);
    }
    return add_head(drafts, time, head, 0);
}

DraftRun event_drafts_add_lone(EventDrafts *drafts, int64_t time, Bytes event)
{
    drafts->texts.first_readable = drafts->texts.list.len;
    drafts->arg_names.first_readable = drafts->arg_names.list.len;
    DraftRun run = {.first = event_drafts_mark(drafts)};
    run.size = event_drafts_add(drafts, time, event, proto_reader(event).end);
    run.end = event_drafts_mark(drafts);
    return run;
}
