#include "import/perfetto/track_event/event_fields.h"

#include "store/strpool.h"

#define COUNTER_FIELDS                                                                             \
    (EVENT_BIT(EVENT_VALUE) | EVENT_BIT(EVENT_EXTRA_TRACKS) | EVENT_BIT(EVENT_REAL_VALUE) |        \
     EVENT_BIT(EVENT_EXTRA_REAL_TRACKS) | EVENT_BIT(EVENT_EXTRA_REAL_VALUES))
#define SCALAR_FIELDS                                                                              \
    (EVENT_BIT(ANNOTATION_BOOL) | EVENT_BIT(ANNOTATION_UINT) | EVENT_BIT(ANNOTATION_INT) |         \
     EVENT_BIT(ANNOTATION_REAL) | EVENT_BIT(ANNOTATION_TEXT) | EVENT_BIT(ANNOTATION_POINTER) |     \
     EVENT_BIT(ANNOTATION_TEXT_IID))

static inline bool is_typed(uint32_t field)
{
    if (field > EVENT_LAST_TYPED)
        return field >= EVENT_FIRST_EXTENSION;
    uint64_t known = EVENT_ARG_FIELDS | EVENT_SECOND_PASS_FIELDS | COUNTER_FIELDS;
    return field >= EVENT_FIRST_TYPED && !(EVENT_BIT(field) & known);
}

bool event_fields_is_typed(uint32_t field)
{
    return is_typed(field);
}

/* Leaves the part as it is unless the annotation is a name and a scalar, and nothing else. */
static void open_annotation(EventPart *part)
{
    Bytes name = {0}, text = {0};
    uint64_t name_iid = 0, value = 0;
    uint32_t scalar = 0;
    size_t name_count = 0;
    ProtoReader reader = proto_reader(part->field.bytes);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == ANNOTATION_NAME_IID) {
            name_iid = field.value;
            name_count++;
        } else if (field.number == ANNOTATION_NAME && field.type == PROTO_BYTES) {
            name = field.bytes;
            name_count++;
        } else if (!scalar && field.number < EVENT_PART_LIMIT &&
                   EVENT_BIT(field.number) & SCALAR_FIELDS) {
            scalar = field.number;
            value = field.value;
            text = field.bytes;
        } else {
            return;
        }
    }
    if (!scalar || name_count != 1)
        return;
    part->scalar = (uint8_t)scalar;
    part->name = name;
    part->name_iid = name_iid;
    part->field.value = value;
    part->field.bytes = text;
    if (scalar == ANNOTATION_TEXT)
        part->text_hash = strpool_hash(text);
}

static inline void add_part(Arena *arena, EventParts *parts, const ProtoField *field, Bytes whole)
{
    VEC_RESERVE(arena, parts, 1);
    EventPart *part = &parts->items[parts->len++];
    /* Member by member, so that the caller's field can stay in registers. */
    part->field.number = field->number;
    part->field.type = field->type;
    part->field.value = field->value;
    part->field.bytes = field->bytes;
    part->whole = whole;
    part->scalar = 0;
    part->text_hash = 0;
    if (field->number == EVENT_ANNOTATIONS)
        open_annotation(part);
    else if (field->number == EVENT_NAME || field->number == EVENT_CATEGORIES)
        part->text_hash = strpool_hash(field->bytes);
}

void event_fields_read(Arena *arena, Bytes event, EventHead *head, EventParts *parts)
{
    *head = (EventHead){.bytes = event};
    ProtoReader reader = proto_reader(event);
    const uint8_t *start = reader.at;
    for (ProtoField field; proto_next(&reader, &field); start = reader.at) {
        if (field.number == EVENT_TYPE) {
            head->type = (uint8_t)MIN_OF(field.value, TYPE_UNKNOWN);
        } else if (field.number == EVENT_NAME_IID) {
            head->name_iid = field.value;
        } else if (field.number == EVENT_CATEGORY_IIDS && field.value && !head->category_iid) {
            head->category_iid = field.value;
        } else if (field.number == EVENT_TRACK) {
            head->track = field.value;
            head->has_track = true;
        } else if (is_typed(field.number)) {
            head->has_typed = true;
        } else if (field.number < EVENT_PART_LIMIT) {
            add_part(arena, parts, &field, (Bytes){start, (size_t)(reader.at - start)});
            head->part_count++;
        }
    }
}
