#include "import/perfetto/bundle.h"

#include "codec/proto.h"
#include "import/perfetto/ftrace_catalog.h"
#include "model/atrace.h"

enum { EVENT_TIMESTAMP = 1, EVENT_TID = 2, PRINT_TEXT = 2 };
/* Past this many, names are too varied for a second copy of each to pay. */
enum { MAX_MARKER_NAMES = 1 << 18 };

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

/* Takes the parsing and hashing of most markers off the core that fills the tables. */
static inline bool decode_marker(BundleDecoder *decoder, Bytes print, Item *item)
{
    AtraceMarker marker;
    if (decoder->keeps_markers_whole ||
        !atrace_parse(proto_find(print, PRINT_TEXT).bytes, &marker) || !atrace_is_plain(&marker))
        return false;
    StrId name = NO_STR;
    if (marker.phase == 'B') {
        name = strpool_id_limit(decoder->names) < MAX_MARKER_NAMES
                   ? strpool_intern(decoder->names, marker.name)
                   : strpool_find(decoder->names, marker.name);
        if (!name.index)
            return false;
    }
    item->compact.name = strpool_get(decoder->names, name).ptr;
    item->compact.name_id = name;
    item->compact.pid = marker.pid;
    return true;
}

static inline bool decode_event(BundleDecoder *decoder, Bytes event, const Item *place, Item *item)
{
    ProtoReader reader = proto_reader(event);
    bool has_ts = eat_tag(&reader, EVENT_TIMESTAMP, PROTO_VARINT);
    uint64_t ts = LIKELY(has_ts) ? long_varint(&reader, reader.end) : 0;
    uint64_t tid =
        LIKELY(eat_tag(&reader, EVENT_TID, PROTO_VARINT)) ? long_varint(&reader, reader.end) : 0;
    uint32_t id = 0;
    Bytes message = {0};
    for (ProtoField field; proto_next(&reader, &field);) {
        if (LIKELY(field.type == PROTO_BYTES)) {
            id = MIN_OF(field.number, ITEM_MAX_ID);
            message = field.bytes;
        } else if (field.number == EVENT_TID) {
            tid = field.value;
        } else if (field.number == EVENT_TIMESTAMP && !has_ts) {
            ts = field.value;
            has_ts = true;
        }
    }
    *item = (Item){.ts = (int64_t)ts,
                   .tid = (uint32_t)tid,
                   .form = ITEM_KERNEL_EVENT,
                   .cpu = place->cpu,
                   .id = id,
                   .message = {message.ptr, (uint32_t)message.len, place->bundle.sequence}};
    /* A marker also ends the system call that wrote it, which only its handler knows. */
    if (UNLIKELY(id == FTRACE_SYS_ENTER))
        decoder->keeps_markers_whole = true;
    if (id == FTRACE_PRINT && decode_marker(decoder, message, item))
        item->form = ITEM_PLAIN_MARKER;
    return has_ts && id != 0;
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

__attribute__((always_inline)) static inline void
decode_compact_lists(BundleDecoder *decoder, CompactLists lists, const uint8_t *limit,
                     ItemForm form, unsigned cpu, ItemList *lane)
{
    if (lists.ts.at == lists.ts.end)
        return;
    /* One spare item gives the lane an address even when a damaged list is empty. */
    VEC_RESERVE(decoder->arena, lane, (size_t)(lists.comm.end - lists.comm.at) + 1);
    Item *next = lane->items + lane->len;
    const bool is_switch = form == ITEM_COMPACT_SWITCH;
    for (uint64_t ts = 0; all_go_on(&lists);) {
        ts += long_varint(&lists.ts, limit);
        uint64_t tid = long_varint(&lists.tid, limit), priority = proto_varint(&lists.priority);
        uint64_t detail =
            is_switch ? long_varint(&lists.detail, limit) : proto_varint(&lists.detail);
        uint64_t bits = is_switch ? detail : proto_varint(&lists.flags);
        uint64_t comm = proto_varint(&lists.comm);
        if (UNLIKELY(comm >= decoder->bundle_comms.len)) {
            decoder->damaged_events++;
            continue;
        }
        StrId name = decoder->bundle_comms.items[comm];
        *next++ = (Item){.ts = (int64_t)ts,
                         .tid = (uint32_t)tid,
                         .form = form,
                         .cpu = cpu,
                         .id = is_switch ? 0 : detail & ITEM_MAX_ID,
                         .compact = {strpool_get(decoder->names, name).ptr, name,
                                     .priority = (int16_t)priority, .bits = (uint16_t)bits}};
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
                     strpool_intern(decoder->names, field.bytes));
        else if (field.number < COMPACT_FIELD_LIMIT)
            lists[field.number] = proto_reader(field.bytes);
    }
    CompactLists switches = {lists[SWITCH_TS], lists[SWITCH_TID], lists[SWITCH_PRIORITY],
                             lists[SWITCH_COMM], lists[SWITCH_PREV_STATE]};
    decode_compact_lists(decoder, switches, reader.end, ITEM_COMPACT_SWITCH, place->cpu,
                         lanes[LANE_SWITCHES]);
    CompactLists wakings = {lists[WAKING_TS],   lists[WAKING_TID],        lists[WAKING_PRIORITY],
                            lists[WAKING_COMM], lists[WAKING_TARGET_CPU], lists[WAKING_FLAGS]};
    decode_compact_lists(decoder, wakings, reader.end, ITEM_COMPACT_WAKING, place->cpu,
                         lanes[LANE_WAKINGS]);
}

void bundle_decode(BundleDecoder *decoder, Bytes bundle, const Item *place,
                   ItemList *const lanes[LANE_COUNT])
{
    ProtoReader reader = proto_reader(bundle);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (LIKELY(field.number == BUNDLE_EVENT)) {
            ItemList *events = lanes[LANE_EVENTS];
            VEC_RESERVE(decoder->arena, events, 1);
            bool is_whole = decode_event(decoder, field.bytes, place, &events->items[events->len]);
            events->len += is_whole;
            decoder->damaged_events += !is_whole;
        } else if (field.number == BUNDLE_COMPACT_SCHED) {
            decode_compact(decoder, field.bytes, place, lanes);
        }
    }
    decoder->damaged_events += reader.failed;
}
