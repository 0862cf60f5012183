#include "import/perfetto/track_event/event_fields.h"

#include "codec/varints.h"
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
    uint64_t known = EVENT_ARG_FIELDS | COUNTER_FIELDS;
    return field >= EVENT_FIRST_TYPED && !(EVENT_BIT(field) & (known | EVENT_SECOND_PASS_FIELDS));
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

/* Returns where the field ends, or `end` if it is malformed. */
__attribute__((noinline)) static const uint8_t *read_other_field(Arena *arena, const uint8_t *start,
                                                                 const uint8_t *end,
                                                                 EventHead *head, EventParts *parts)
{
    VEC_RESERVE(arena, parts, 1);
    EventPart *part = &parts->items[parts->len];
    ProtoReader reader = {.at = start, .end = end};
    if (!proto_next(&reader, &part->field))
        return end;
    uint32_t number = part->field.number;
    head->has_typed |= is_typed(number);
    if (is_typed(number) || number >= EVENT_PART_LIMIT)
        return reader.at;
    parts->len++;
    head->part_count++;
    part->whole = (Bytes){start, (size_t)(reader.at - start)};
    part->scalar = 0;
    part->text_hash = 0;
    if (number == EVENT_ANNOTATIONS)
        open_annotation(part);
    else if (number == EVENT_NAME || number == EVENT_CATEGORIES)
        part->text_hash = strpool_hash(part->field.bytes);
    return reader.at;
}

void event_fields_read(Arena *arena, Bytes event, const uint8_t *limit, EventHead *head,
                       EventParts *parts)
{
    *head = (EventHead){.bytes = event};
    for (ProtoReader reader = proto_reader(event); reader.at != reader.end;) {
        const uint8_t *start = reader.at;
        uint64_t tag = proto_varint(&reader);
        if (tag == EVENT_TYPE << 3) {
            uint64_t type = proto_varint(&reader);
            head->type = (uint8_t)MIN_OF(type, TYPE_UNKNOWN);
        } else if (tag == EVENT_NAME_IID << 3) {
            head->name_iid = varints_next(&reader, limit);
        } else if (tag == EVENT_CATEGORY_IIDS << 3 && !head->category_iid) {
            head->category_iid = proto_varint(&reader);
        } else if (tag == EVENT_TRACK << 3) {
            head->track = proto_varint(&reader);
            head->has_track = !reader.failed;
        } else {
            reader.at = read_other_field(arena, start, reader.end, head, parts);
        }
    }
}
