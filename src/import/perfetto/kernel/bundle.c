#include "import/perfetto/kernel/bundle.h"

#include "codec/perfetto/ftrace_catalog.h"
#include "codec/varints.h"
#include "model/atrace.h"

/* Past this many, markers are too varied for a copy of each to pay. */
enum { MAX_MARKERS = 1 << 18 };

static inline void cover(BundleHeader *header, int64_t ts)
{
    header->first_ts = MIN_OF(header->first_ts, ts);
    header->last_ts = MAX_OF(header->last_ts, ts);
}

static inline bool eat_tag(ProtoReader *reader, uint32_t number, ProtoType type)
{
    bool found = reader->at != reader->end && *reader->at == (number << 3 | type);
    reader->at += found;
    return found;
}

/* The first time is whole, and each later one the distance from the one before. */
static void cover_times(Bytes times, BundleHeader *header)
{
    ProtoReader deltas = proto_reader(times);
    uint64_t ts = proto_varint(&deltas), span;
    cover(header, (int64_t)ts);
    Bytes rest = {deltas.at, (size_t)(deltas.end - deltas.at)};
    if (LIKELY(varints_sum_short(rest, &span) && ts <= INT64_MAX - span)) {
        cover(header, (int64_t)(ts + span));
        return;
    }
    while (deltas.at != deltas.end) {
        ts += varints_next(&deltas, deltas.end);
        cover(header, (int64_t)ts);
    }
}

static void cover_compact(Bytes compact, BundleHeader *header)
{
    ProtoReader reader = proto_reader(compact);
    for (ProtoField field; proto_next(&reader, &field);) {
        if ((field.number != COMPACT_SWITCH_TS && field.number != COMPACT_WAKING_TS) ||
            field.bytes.len == 0)
            continue;
        header->has_lane[field.number == COMPACT_SWITCH_TS ? LANE_SWITCHES : LANE_WAKINGS] = true;
        cover_times(field.bytes, header);
    }
}

static inline void cover_event(Bytes event, BundleHeader *header)
{
    ProtoReader reader = proto_reader(event);
    ProtoField ts = {.number = KERNEL_EVENT_TIMESTAMP};
    if (LIKELY(eat_tag(&reader, KERNEL_EVENT_TIMESTAMP, PROTO_VARINT)))
        ts.value = varints_next(&reader, reader.end);
    else
        ts = proto_find(event, KERNEL_EVENT_TIMESTAMP);
    if (LIKELY(ts.number)) {
        header->has_lane[LANE_EVENTS] = true;
        cover(header, (int64_t)ts.value);
    }
}

void bundle_read_header(Bytes bundle, BundleHeader *header)
{
    *header = (BundleHeader){INT64_MAX, INT64_MIN};
    ProtoReader reader = proto_reader(bundle);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (LIKELY(field.number == BUNDLE_EVENT)) {
            cover_event(field.bytes, header);
        } else if (field.number == BUNDLE_COMPACT_SCHED) {
            cover_compact(field.bytes, header);
        } else if (field.number < COUNT_OF(header->values)) {
            header->has_field |= UINT32_C(1) << field.number;
            header->values[field.number] = (int64_t)field.value;
        }
    }
}

/* Markers repeat, so most are known by their stem, and neither core has to parse them. */
static inline bool decode_marker(BundleDecoder *decoder, Bytes print, Item *item)
{
    Bytes stem;
    int32_t value;
    if (decoder->keeps_markers_whole ||
        !atrace_split(proto_find(print, PRINT_TEXT).bytes, &stem, &value))
        return false;
    StrId id = strpool_find(decoder->markers, stem);
    if (UNLIKELY(!id.index)) {
        if (strpool_id_limit(decoder->markers) >= MAX_MARKERS || !atrace_is_plain(stem))
            return false;
        id = strpool_intern(decoder->markers, stem);
    }
    item->compact.name = strpool_get(decoder->markers, id).ptr;
    item->compact.name_id = id;
    item->compact.value = value;
    return true;
}

static inline ItemIrq irq_of_flags(uint64_t flags)
{
    enum { IN_HARD_IRQ = 0x08, IN_SOFT_IRQ = 0x10 };
    return flags & (IN_HARD_IRQ | IN_SOFT_IRQ) ? IRQ_INSIDE : IRQ_OUTSIDE;
}

static inline bool decode_event(BundleDecoder *decoder, Bytes event, const Item *place, Item *item)
{
    ProtoReader reader = proto_reader(event);
    bool has_ts = eat_tag(&reader, KERNEL_EVENT_TIMESTAMP, PROTO_VARINT);
    uint64_t ts = LIKELY(has_ts) ? varints_next(&reader, reader.end) : 0;
    uint64_t tid = LIKELY(eat_tag(&reader, KERNEL_EVENT_TID, PROTO_VARINT))
                       ? varints_next(&reader, reader.end)
                       : 0;
    uint32_t id = 0;
    ItemIrq irq = IRQ_UNRECORDED;
    Bytes message = {0};
    for (ProtoField field; proto_next(&reader, &field);) {
        if (LIKELY(field.type == PROTO_BYTES)) {
            id = MIN_OF(field.number, ITEM_MAX_ID);
            message = field.bytes;
        } else if (field.number == KERNEL_EVENT_TID) {
            tid = field.value;
        } else if (field.number == KERNEL_EVENT_FLAGS) {
            irq = irq_of_flags(field.value);
        } else if (field.number == KERNEL_EVENT_TIMESTAMP && !has_ts) {
            ts = field.value;
            has_ts = true;
        }
    }
    *item = (Item){.ts = (int64_t)ts,
                   .tid = (uint32_t)tid,
                   .form = ITEM_KERNEL_EVENT,
                   .irq = irq,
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
    const bool has_flags = !is_switch && lists.flags.at != lists.flags.end;
    for (uint64_t ts = 0; all_go_on(&lists);) {
        ts += varints_next(&lists.ts, limit);
        uint64_t tid = varints_next(&lists.tid, limit), priority = proto_varint(&lists.priority);
        uint64_t detail =
            is_switch ? varints_next(&lists.detail, limit) : proto_varint(&lists.detail);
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
                         .irq = has_flags ? irq_of_flags(bits) : IRQ_UNRECORDED,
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
    CompactLists switches = {lists[COMPACT_SWITCH_TS], lists[COMPACT_SWITCH_TID],
                             lists[COMPACT_SWITCH_PRIORITY], lists[COMPACT_SWITCH_COMM],
                             lists[COMPACT_SWITCH_PREV_STATE]};
    decode_compact_lists(decoder, switches, reader.end, ITEM_COMPACT_SWITCH, place->cpu,
                         lanes[LANE_SWITCHES]);
    CompactLists wakings = {lists[COMPACT_WAKING_TS],         lists[COMPACT_WAKING_TID],
                            lists[COMPACT_WAKING_PRIORITY],   lists[COMPACT_WAKING_COMM],
                            lists[COMPACT_WAKING_TARGET_CPU], lists[COMPACT_WAKING_FLAGS]};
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
