#include "import/perfetto/bundle.h"

#include "import/perfetto/message.h"

enum { EVENT_TIMESTAMP = 1, EVENT_TID = 2 };

enum {
    SWITCH_TS = 1,
    SWITCH_PREV_STATE = 2,
    SWITCH_TID = 3,
    SWITCH_PRIORITY = 4,
    COMPACT_COMMS = 5,
    SWITCH_COMM = 6,
    WAKING_TS = 7,
    WAKING_TID = 8,
    WAKING_TARGET_CPU = 9,
    WAKING_PRIORITY = 10,
    WAKING_COMM = 11,
    WAKING_FLAGS = 12,
    COMPACT_FIELD_LIMIT,
};

static inline void cover(BundleSurvey *survey, int64_t ts)
{
    survey->first_ts = MIN_OF(survey->first_ts, ts);
    survey->last_ts = MAX_OF(survey->last_ts, ts);
}

/* Joins the low seven bits of each byte. */
static inline uint64_t squeeze_varint(uint64_t word)
{
    word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1;
    word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2;
    return (word & 0x000000000fffffffU) | (word & 0x0fffffff00000000U) >> 4;
}

/* For varints of unpredictable length, where proto_varint's loop mispredicts. `limit` is the end
 * of the readable memory that holds the reader's bytes. */
static inline uint64_t long_varint(ProtoReader *reader, const uint8_t *limit)
{
    if (LIKELY(limit - reader->at >= (ptrdiff_t)sizeof(uint64_t))) {
        uint64_t word = load_le64(reader->at), stops = ~word & 0x8080808080808080U;
        if (LIKELY(stops)) {
            ptrdiff_t size = __builtin_ctzll(stops) / 8 + 1;
            if (LIKELY(size <= reader->end - reader->at)) {
                reader->at += size;
                return squeeze_varint(word & (stops ^ (stops - 1)));
            }
        }
    }
    return proto_varint(reader);
}

static inline bool eat_tag(ProtoReader *reader, uint32_t number, ProtoType type)
{
    bool found = reader->at != reader->end && *reader->at == (number << 3 | type);
    reader->at += found;
    return found;
}

static void survey_compact(Bytes compact, BundleSurvey *survey)
{
    ProtoReader reader = proto_reader(compact);
    for (ProtoField field; proto_next(&reader, &field);) {
        if ((field.number != SWITCH_TS && field.number != WAKING_TS) || field.bytes.len == 0)
            continue;
        survey->has_lane[field.number == SWITCH_TS ? LANE_SWITCHES : LANE_WAKINGS] = true;
        uint64_t ts = 0;
        for (ProtoReader deltas = proto_reader(field.bytes); deltas.at != deltas.end;) {
            ts += long_varint(&deltas, reader.end);
            cover(survey, (int64_t)ts);
        }
    }
}

static inline void survey_event(Bytes event, BundleSurvey *survey)
{
    ProtoReader reader = proto_reader(event);
    ProtoField ts = {.number = EVENT_TIMESTAMP};
    if (LIKELY(eat_tag(&reader, EVENT_TIMESTAMP, PROTO_VARINT)))
        ts.value = long_varint(&reader, reader.end);
    else
        ts = proto_find(event, EVENT_TIMESTAMP);
    if (LIKELY(ts.number)) {
        survey->has_lane[LANE_EVENTS] = true;
        cover(survey, (int64_t)ts.value);
    }
}

void bundle_survey(Bytes bundle, BundleSurvey *survey)
{
    *survey = (BundleSurvey){INT64_MAX, INT64_MIN};
    ProtoReader reader = proto_reader(bundle);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (LIKELY(field.number == BUNDLE_EVENT)) {
            survey_event(field.bytes, survey);
        } else if (field.number == BUNDLE_COMPACT_SCHED) {
            survey_compact(field.bytes, survey);
        } else if (field.number < COUNT_OF(survey->values)) {
            survey->has_field |= UINT32_C(1) << field.number;
            survey->values[field.number] = (int64_t)field.value;
        }
    }
}

static inline bool decode_event(Bytes event, Item *item)
{
    ProtoReader reader = proto_reader(event);
    bool has_ts = eat_tag(&reader, EVENT_TIMESTAMP, PROTO_VARINT);
    if (LIKELY(has_ts))
        item->ts = (int64_t)long_varint(&reader, reader.end);
    if (LIKELY(eat_tag(&reader, EVENT_TID, PROTO_VARINT)))
        item->tid = (uint32_t)long_varint(&reader, reader.end);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (LIKELY(field.type == PROTO_BYTES)) {
            item->id = MIN_OF(field.number, ITEM_MAX_ID);
            item->message.ptr = field.bytes.ptr;
            item->message.len = (uint32_t)field.bytes.len;
        } else if (field.number == EVENT_TID) {
            item->tid = (uint32_t)field.value;
        } else if (field.number == EVENT_TIMESTAMP && !has_ts) {
            item->ts = (int64_t)field.value;
            has_ts = true;
        }
    }
    return has_ts && item->id != 0;
}

/* The parallel lists that describe one kind of compact event. */
typedef struct {
    ProtoReader ts, tid, priority, comm;
    ProtoReader detail; /* The previous state, or the target CPU. */
    ProtoReader flags;  /* May be empty. */
} CompactLists;

static inline bool all_go_on(const CompactLists *lists)
{
    return (lists->ts.at != lists->ts.end) & (lists->tid.at != lists->tid.end) &
           (lists->priority.at != lists->priority.end) & (lists->comm.at != lists->comm.end) &
           (lists->detail.at != lists->detail.end);
}

__attribute__((always_inline)) static inline void decode_compact_lists(BundleDecoder *decoder,
                                                                       CompactLists lists,
                                                                       const uint8_t *limit,
                                                                       Item item, ItemList *lane)
{
    if (lists.ts.at == lists.ts.end)
        return;
    VEC_RESERVE(decoder->arena, lane, (size_t)(lists.comm.end - lists.comm.at));
    Item *next = lane->items + lane->len;
    while (all_go_on(&lists)) {
        item.ts = wrapping_add(item.ts, (int64_t)long_varint(&lists.ts, limit));
        item.tid = (uint32_t)long_varint(&lists.tid, limit);
        item.compact.priority = (int16_t)proto_varint(&lists.priority);
        if (item.form == ITEM_COMPACT_SWITCH) {
            item.compact.bits = (uint16_t)long_varint(&lists.detail, limit);
        } else {
            item.id = proto_varint(&lists.detail) & ITEM_MAX_ID;
            item.compact.bits = (uint16_t)proto_varint(&lists.flags);
        }
        uint64_t comm = proto_varint(&lists.comm);
        if (UNLIKELY(comm >= decoder->bundle_comms.len)) {
            decoder->damaged_events++;
            continue;
        }
        StrId name = decoder->bundle_comms.items[comm];
        item.compact.comm_index = name.index;
        item.compact.comm = (const char *)strpool_get(decoder->comms, name).ptr;
        *next++ = item;
    }
    lane->len = (size_t)(next - lane->items);
    decoder->damaged_events += lists.ts.at != lists.ts.end || lists.comm.at != lists.comm.end;
}

static void decode_compact(BundleDecoder *decoder, Bytes compact, const Item *place,
                           ItemList *const lanes[LANE_COUNT])
{
    ProtoReader lists[COMPACT_FIELD_LIMIT] = {0};
    ProtoReader reader = proto_reader(compact);
    decoder->bundle_comms.len = 0;
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == COMPACT_COMMS)
            VEC_PUSH(decoder->arena, &decoder->bundle_comms,
                     strpool_intern(decoder->comms, field.bytes));
        else if (field.number < COMPACT_FIELD_LIMIT)
            lists[field.number] = proto_reader(field.bytes);
    }
    CompactLists switches = {lists[SWITCH_TS], lists[SWITCH_TID], lists[SWITCH_PRIORITY],
                             lists[SWITCH_COMM], lists[SWITCH_PREV_STATE]};
    decode_compact_lists(decoder, switches, reader.end,
                         (Item){.form = ITEM_COMPACT_SWITCH, .cpu = place->cpu},
                         lanes[LANE_SWITCHES]);
    CompactLists wakings = {lists[WAKING_TS],   lists[WAKING_TID],        lists[WAKING_PRIORITY],
                            lists[WAKING_COMM], lists[WAKING_TARGET_CPU], lists[WAKING_FLAGS]};
    decode_compact_lists(decoder, wakings, reader.end,
                         (Item){.form = ITEM_COMPACT_WAKING, .cpu = place->cpu},
                         lanes[LANE_WAKINGS]);
}

void bundle_decode(BundleDecoder *decoder, Bytes bundle, const Item *place,
                   ItemList *const lanes[LANE_COUNT])
{
    ProtoReader reader = proto_reader(bundle);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (LIKELY(field.number == BUNDLE_EVENT)) {
            Item item = {.form = ITEM_KERNEL_EVENT, .cpu = place->cpu};
            item.message.sequence = place->bundle.sequence;
            if (LIKELY(decode_event(field.bytes, &item)))
                VEC_PUSH(decoder->arena, lanes[LANE_EVENTS], item);
            else
                decoder->damaged_events++;
        } else if (field.number == BUNDLE_COMPACT_SCHED) {
            decode_compact(decoder, field.bytes, place, lanes);
        }
    }
    decoder->damaged_events += reader.failed;
}
