#include "import/perfetto/kernel/bundle_header.h"

#include "codec/varints.h"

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

/* Goes past events in the form that recorders write. With their continuation bits cleared, varints
 * compare as their values do, so only the least and the greatest time need decoding. */
static void cover_usual_events(ProtoReader *reader, BundleHeader *header)
{
    enum {
        TIME_AT = 3,
        EVENT_TAG = BUNDLE_EVENT << 3 | PROTO_BYTES,
        TIME_TAG = KERNEL_EVENT_TIMESTAMP << 3
    };
    const uint8_t *at = reader->at;
    uint64_t least = UINT64_MAX, most = 0;
    while (reader->end - at >= TIME_AT + (ptrdiff_t)sizeof(uint64_t) &&
           (load_le32(at) & 0xff80ff) == (TIME_TAG << 16 | EVENT_TAG)) {
        uint64_t word = load_le64(at + TIME_AT), stops = ~word & 0x8080808080808080U;
        const uint8_t *next = at + 2;
        if (UNLIKELY(!stops || at[1] <= sizeof word || at[1] > reader->end - next))
            break;
        uint64_t digits = word & (stops ^ (stops - 1)) & 0x7f7f7f7f7f7f7f7fU;
        least = MIN_OF(least, digits);
        most = MAX_OF(most, digits);
        at = next + at[1];
    }
    if (at == reader->at)
        return;
    reader->at = at;
    cover(header, (int64_t)varints_squeeze(least));
    cover(header, (int64_t)varints_squeeze(most));
    header->has_lane[LANE_EVENTS] = true;
}

void bundle_read_header(Bytes bundle, BundleHeader *header)
{
    *header = (BundleHeader){INT64_MAX, INT64_MIN};
    ProtoReader reader = proto_reader(bundle);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (LIKELY(field.number == BUNDLE_EVENT)) {
            cover_event(field.bytes, header);
            cover_usual_events(&reader, header);
        } else if (field.number == BUNDLE_COMPACT_SCHED) {
            cover_compact(field.bytes, header);
        } else if (field.number < COUNT_OF(header->values)) {
            header->has_field |= UINT32_C(1) << field.number;
            header->values[field.number] = (int64_t)field.value;
        }
    }
}
