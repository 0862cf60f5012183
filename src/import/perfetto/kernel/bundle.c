/* Each kind of event has a quick reader for the form that recorders write, which leans on the
 * padding instead of checking every byte. Whatever that declines is read again field by field. */
#include "import/perfetto/kernel/bundle.h"

#include "codec/perfetto/ftrace_fields.h"
#include "codec/varints.h"
#include "model/atrace_plain.h"

/* Past this many, markers' names are too varied for a copy of each to pay. */
enum { MAX_MARKER_NAMES = 1 << 15 };
/* Events are read this many at a time, and then their markers are looked up together. */
enum { EVENT_GROUP = 64 };

#define TAG(number, type) ((number) << 3 | (type))

BundleDecoder bundle_decoder_new(Arena *arena, bool keeps_events_whole)
{
    return (BundleDecoder){.arena = arena,
                           .comms = known_texts_new(arena),
                           .marker_names = known_texts_new(arena),
                           .keeps_events_whole = keeps_events_whole};
}

__attribute__((noinline)) static ItemText *learn_name(KnownTexts *names, Bytes name)
{
    bool is_wanted = names->count < MAX_MARKER_NAMES && atrace_is_plain_name(name);
    return is_wanted ? known_texts_add(names, name) : NULL;
}

static inline Bytes marker_text(Bytes print)
{
    if (LIKELY(print.len >= 2 && print.ptr[0] == TAG(PRINT_TEXT, PROTO_BYTES) &&
               print.ptr[1] < 0x80 && print.ptr[1] == print.len - 2))
        return (Bytes){print.ptr + 2, print.len - 2};
    return proto_find(print, PRINT_TEXT).bytes;
}

/* False unless an item can hold the marker. */
static inline bool parse_marker(const Item *print, AtraceMarker *marker)
{
    Bytes text = marker_text((Bytes){print->message.ptr, print->message.len});
    return atrace_parse_plain(text, marker) && marker->value == (int32_t)marker->value;
}

static inline void make_plain(Item *print, const AtraceMarker *marker, ItemText *name)
{
    item_set_kind(print, ITEM_PLAIN_MARKER, print->irq, print->cpu, (unsigned)marker->phase);
    print->marker.name = name;
    print->marker.pid = marker->pid;
    print->marker.value = (int32_t)marker->value;
}

/* The replay, which only one core can do, is left with few markers to parse or names to intern. */
static void read_markers(KnownTexts *names, Item **prints, size_t count)
{
    static ItemText no_name; /* The replay prefetches it, which for NULL would be slow. */
    AtraceMarker markers[EVENT_GROUP];
    TextSearch searches[EVENT_GROUP];
    size_t named = 0;
    for (size_t i = 0; i < count; i++) {
        AtraceMarker *marker = &markers[named];
        if (UNLIKELY(!parse_marker(prints[i], marker)))
            continue;
        if (marker->phase == 'E') {
            make_plain(prints[i], marker, &no_name);
        } else {
            known_texts_begin(names, marker->name, &searches[named]);
            prints[named++] = prints[i];
        }
    }
    for (size_t i = 0; i < named; i++)
        known_texts_prefetch(names, &searches[i]);
    for (size_t i = 0; i < named; i++) {
        ItemText *name = known_texts_end(names, &searches[i]);
        if (LIKELY(name) || (name = learn_name(names, markers[i].name)))
            make_plain(prints[i], &markers[i], name);
    }
}

static inline ItemIrq irq_of_flags(uint64_t flags)
{
    enum { IN_HARD_IRQ = 0x08, IN_SOFT_IRQ = 0x10 };
    return flags & (IN_HARD_IRQ | IN_SOFT_IRQ) ? IRQ_INSIDE : IRQ_OUTSIDE;
}

/* For a number that nearly always takes one byte. */
static inline bool take_small(const uint8_t **at, uint32_t *value)
{
    if (UNLIKELY(**at >= 0x80))
        return varints_take_4(at, value);
    *value = *(*at)++;
    return true;
}

/* `item` has its kind and sequence already. This leaves it as it was if it gives false. */
static inline bool read_usual_event(const uint8_t *at, const uint8_t *end, Item *item)
{
    uint64_t ts;
    uint32_t tid, tag, size, flags;
    ItemIrq irq = IRQ_UNRECORDED;
    if (UNLIKELY(*at++ != TAG(KERNEL_EVENT_TIMESTAMP, PROTO_VARINT) || !varints_take_8(&at, &ts) ||
                 *at++ != TAG(KERNEL_EVENT_TID, PROTO_VARINT) || !varints_take_4(&at, &tid)))
        return false;
    if (*at == TAG(KERNEL_EVENT_FLAGS, PROTO_VARINT)) {
        at++;
        if (UNLIKELY(!varints_take_2(&at, &flags)))
            return false;
        irq = irq_of_flags(flags);
    }
    if (UNLIKELY(!varints_take_2(&at, &tag) || (tag & 7) != PROTO_BYTES ||
                 !take_small(&at, &size) || end - at != (ptrdiff_t)size))
        return false;
    item->ts = (int64_t)ts;
    item->tid = tid;
    item->irq = irq;
    item->id = tag >> 3;
    item->message.ptr = at;
    item->message.len = size;
    return true;
}

/* Leaves the id zero if the event lacks a time. */
__attribute__((noinline)) static void read_any_event(Bytes event, Item *item)
{
    bool has_ts = false;
    item->tid = 0;
    ProtoReader reader = proto_reader(event);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.type == PROTO_BYTES) {
            item->id = MIN_OF(field.number, ITEM_MAX_ID);
            item->message.ptr = field.bytes.ptr;
            item->message.len = (uint32_t)field.bytes.len;
        } else if (field.number == KERNEL_EVENT_TID) {
            item->tid = (uint32_t)field.value;
        } else if (field.number == KERNEL_EVENT_FLAGS) {
            item->irq = irq_of_flags(field.value);
        } else if (field.number == KERNEL_EVENT_TIMESTAMP && !has_ts) {
            item->ts = (int64_t)field.value;
            has_ts = true;
        }
    }
    item->id = has_ts ? item->id : 0;
}

/* Leaves the event as it is unless it has just these fields, in order. */
static inline void make_small(Item *event, size_t count)
{
    uint32_t fields[ITEM_MAX_SMALL_FIELDS] = {0};
    const uint8_t *at = event->message.ptr, *end = at + event->message.len;
    for (size_t i = 0; i < count; i++) {
        uint64_t value;
        if (UNLIKELY(at >= end || *at++ != TAG(i + 1, PROTO_VARINT) ||
                     !varints_take_8(&at, &value) || value > UINT32_MAX))
            return;
        fields[i] = (uint32_t)value;
    }
    if (UNLIKELY(at != end))
        return;
    _Static_assert(offsetof(Item, small.sequence) == offsetof(Item, message.sequence), "it stays");
    event->form = ITEM_SMALL_EVENT;
    for (size_t i = 0; i < ITEM_MAX_SMALL_FIELDS; i++)
        event->small.fields[i] = fields[i];
}

/* Decodes `event`, and a group of those that directly follow it in `bundle`. */
static void decode_events(BundleDecoder *decoder, Bytes event, ProtoReader *bundle,
                          const Item *place, ItemLanes *lanes)
{
    ItemList *lane = &lanes->lists[LANE_EVENTS];
    VEC_RESERVE(lanes->arena, lane, EVENT_GROUP);
    Item *item = lane->items + lane->len, *prints[EVENT_GROUP], *others[EVENT_GROUP];
    const Item *last = item + EVENT_GROUP;
    const unsigned cpu = place->cpu;
    const uint8_t *at = bundle->at, *end = bundle->end;
    size_t print_count = 0, other_count = 0;
    for (uint32_t size;;) {
        item_set_kind(item, ITEM_KERNEL_EVENT, IRQ_UNRECORDED, cpu, 0);
        item->message.sequence = place->bundle.sequence;
        if (UNLIKELY(event.len == 0 || !read_usual_event(event.ptr, event.ptr + event.len, item)))
            read_any_event(event, item);
        prints[print_count] = item;
        print_count += item->id == FTRACE_PRINT;
        others[other_count] = item;
        if (LIKELY(item->id))
            other_count += item++->id != FTRACE_PRINT;
        else
            decoder->damaged_events++;

        const uint8_t *next = at + 1;
        if (item == last || *at != TAG(BUNDLE_EVENT, PROTO_BYTES) || !take_small(&next, &size) ||
            end - next < (ptrdiff_t)size)
            break;
        event = (Bytes){next, size};
        at = next + size;
    }
    bundle->at = at;
    lane->len = (size_t)(item - lane->items);
    if (decoder->keeps_events_whole)
        return;
    read_markers(&decoder->marker_names, prints, print_count);
    for (size_t i = 0; i < other_count; i++)
        if (bundle_small_field_count(others[i]->id))
            make_small(others[i], bundle_small_field_count(others[i]->id));
}

/* The parallel lists that describe one kind of compact event. */
typedef struct {
    ProtoReader ts, tid, priority, comm;
    ProtoReader detail; /* The previous state, or the target CPU. */
    ProtoReader flags;  /* May be empty. */
} CompactLists;

typedef struct {
    uint32_t priority, detail, flags;
} CompactEvent;

static inline void set_details(const CompactEvent *event, ItemText *comm, ItemForm form,
                               bool has_flags, unsigned cpu, Item *item)
{
    const bool is_switch = form == ITEM_COMPACT_SWITCH;
    item_set_kind(item, form, has_flags ? irq_of_flags(event->flags) : IRQ_UNRECORDED, cpu,
                  is_switch ? 0 : event->detail & ITEM_MAX_ID);
    item->compact.name = comm;
    item->compact.priority = (int16_t)event->priority;
    item->compact.bits = (uint16_t)(is_switch ? event->detail : event->flags);
}

static inline bool take_delta(const uint8_t **at, uint64_t *delta)
{
    uint32_t short_delta;
    if (UNLIKELY(!varints_take_4(at, &short_delta)))
        return varints_take_8(at, delta);
    *delta = short_delta;
    return true;
}

/* Both return false if the lists are unusual or damaged. Two loops keep their lists in registers.
 */
static inline bool decode_times_and_tids(const CompactLists *lists, Item *item, Item **end)
{
    ProtoReader times = lists->ts;
    uint64_t ts = proto_varint(&times), delta;
    const uint8_t *deltas = times.at, *tids = lists->tid.at;
    const Item *limit = *end;
    if (times.failed)
        return false;
    for (;; ts += delta) {
        if (UNLIKELY(item == limit || tids >= lists->tid.end || !varints_take_4(&tids, &item->tid)))
            return false;
        item++->ts = (int64_t)ts;
        if (deltas >= times.end)
            break;
        if (UNLIKELY(!take_delta(&deltas, &delta)))
            return false;
    }
    *end = item;
    return deltas == times.end && tids == lists->tid.end;
}

__attribute__((always_inline)) static inline bool
decode_details(const BundleDecoder *decoder, const CompactLists *lists, ItemForm form,
               bool has_flags, unsigned cpu, Item *item, const Item *end)
{
    const bool is_switch = form == ITEM_COMPACT_SWITCH;
    const uint8_t *priorities = lists->priority.at, *comms = lists->comm.at;
    const uint8_t *details = lists->detail.at, *flags = lists->flags.at;
    for (; item < end; item++) {
        CompactEvent event = {0};
        uint32_t comm;
        if (UNLIKELY(
                priorities >= lists->priority.end || !take_small(&priorities, &event.priority) ||
                comms >= lists->comm.end || !take_small(&comms, &comm) ||
                comm >= decoder->bundle_comms.len || details >= lists->detail.end ||
                !(is_switch ? varints_take_2 : take_small)(&details, &event.detail) ||
                (has_flags && (flags >= lists->flags.end || !take_small(&flags, &event.flags)))))
            return false;
        set_details(&event, decoder->bundle_comms.items[comm], form, has_flags, cpu, item);
    }
    return priorities == lists->priority.end && comms == lists->comm.end &&
           details == lists->detail.end && flags == lists->flags.end;
}

static inline bool all_go_on(const CompactLists *lists)
{
    return (lists->ts.at != lists->ts.end) & (lists->tid.at != lists->tid.end) &
           (lists->priority.at != lists->priority.end) & (lists->comm.at != lists->comm.end) &
           (lists->detail.at != lists->detail.end);
}

static Item *decode_any_lists(BundleDecoder *decoder, CompactLists lists, ItemForm form,
                              unsigned cpu, Item *next)
{
    const bool has_flags = lists.flags.at != lists.flags.end;
    for (uint64_t ts = 0; all_go_on(&lists);) {
        ts += proto_varint(&lists.ts);
        next->ts = (int64_t)ts;
        next->tid = (uint32_t)proto_varint(&lists.tid);
        CompactEvent event = {.priority = (uint32_t)proto_varint(&lists.priority),
                              .detail = (uint32_t)proto_varint(&lists.detail),
                              .flags = (uint32_t)proto_varint(&lists.flags)};
        uint64_t comm = proto_varint(&lists.comm);
        if (comm < decoder->bundle_comms.len)
            set_details(&event, decoder->bundle_comms.items[comm], form, has_flags, cpu, next++);
        else
            decoder->damaged_events++;
    }
    decoder->damaged_events += lists.ts.at != lists.ts.end || lists.comm.at != lists.comm.end;
    return next;
}

__attribute__((always_inline)) static inline void decode_compact_lists(BundleDecoder *decoder,
                                                                       const CompactLists *lists,
                                                                       ItemForm form, unsigned cpu,
                                                                       ItemLanes *lanes)
{
    if (lists->ts.at == lists->ts.end)
        return;
    ItemList *lane = &lanes->lists[form == ITEM_COMPACT_SWITCH ? LANE_SWITCHES : LANE_WAKINGS];
    /* One spare item gives the lane an address even when a damaged list is empty. */
    VEC_RESERVE(lanes->arena, lane, (size_t)(lists->comm.end - lists->comm.at) + 1);
    Item *first = lane->items + lane->len, *end = first + (lists->comm.end - lists->comm.at);
    bool has_flags = form == ITEM_COMPACT_WAKING && lists->flags.at != lists->flags.end;
    if (UNLIKELY(!decode_times_and_tids(lists, first, &end) ||
                 !(has_flags ? decode_details(decoder, lists, form, true, cpu, first, end)
                             : decode_details(decoder, lists, form, false, cpu, first, end))))
        end = decode_any_lists(decoder, *lists, form, cpu, first);
    lane->len = (size_t)(end - lane->items);
}

static inline void begin_comm(BundleDecoder *decoder, Bytes comm)
{
    /* A field of the wrong type has no address. */
    static const uint8_t empty[KNOWN_TEXT_WORD];
    VEC_RESERVE(decoder->arena, &decoder->comm_searches, 1);
    known_texts_begin(&decoder->comms, comm.ptr ? comm : (Bytes){empty, 0},
                      &decoder->comm_searches.items[decoder->comm_searches.len++]);
}

static void end_comms(BundleDecoder *decoder)
{
    decoder->bundle_comms.len = 0;
    VEC_RESERVE(decoder->arena, &decoder->bundle_comms, decoder->comm_searches.len);
    for (size_t i = 0; i < decoder->comm_searches.len; i++)
        known_texts_prefetch(&decoder->comms, &decoder->comm_searches.items[i]);
    for (size_t i = 0; i < decoder->comm_searches.len; i++) {
        const TextSearch *search = &decoder->comm_searches.items[i];
        ItemText *known = known_texts_end(&decoder->comms, search);
        decoder->bundle_comms.items[i] =
            LIKELY(known) ? known : known_texts_add(&decoder->comms, search->text);
    }
    decoder->bundle_comms.len = decoder->comm_searches.len;
    decoder->comm_searches.len = 0;
}

static void decode_compact(BundleDecoder *decoder, Bytes compact, const Item *place,
                           ItemLanes *lanes)
{
    ProtoReader lists[COMPACT_FIELD_LIMIT] = {0};
    ProtoReader reader = proto_reader(compact);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == COMPACT_COMMS)
            begin_comm(decoder, field.bytes);
        else if (field.number < COMPACT_FIELD_LIMIT)
            lists[field.number] = proto_reader(field.bytes);
    }
    end_comms(decoder);
    CompactLists switches = {lists[COMPACT_SWITCH_TS], lists[COMPACT_SWITCH_TID],
                             lists[COMPACT_SWITCH_PRIORITY], lists[COMPACT_SWITCH_COMM],
                             lists[COMPACT_SWITCH_PREV_STATE]};
    decode_compact_lists(decoder, &switches, ITEM_COMPACT_SWITCH, place->cpu, lanes);
    CompactLists wakings = {lists[COMPACT_WAKING_TS],         lists[COMPACT_WAKING_TID],
                            lists[COMPACT_WAKING_PRIORITY],   lists[COMPACT_WAKING_COMM],
                            lists[COMPACT_WAKING_TARGET_CPU], lists[COMPACT_WAKING_FLAGS]};
    decode_compact_lists(decoder, &wakings, ITEM_COMPACT_WAKING, place->cpu, lanes);
}

void bundle_decode(BundleDecoder *decoder, Bytes bundle, const Item *place, ItemLanes *lanes)
{
    ProtoReader reader = proto_reader(bundle);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == BUNDLE_EVENT)
            decode_events(decoder, field.bytes, &reader, place, lanes);
        else if (field.number == BUNDLE_COMPACT_SCHED)
            decode_compact(decoder, field.bytes, place, lanes);
    }
    decoder->damaged_events += reader.failed;
}
