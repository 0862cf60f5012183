/* Replays track events in order of time. The commonest, on a track that is in use, take short ways.
 * The rest go to event_rows.c. */
#include "import/perfetto/track_event/event_pairs.h"
#include "import/perfetto/track_event/event_rows.h"
#include "model/slices_whole.h"

enum { PACKED_AHEAD = 24, USUAL_PACKED_SIZE = 40 };

typedef struct {
    TrackEvents *events;
    Sequence *const *sequences;
    Slices *slices;
    Flows *flows;
} Replay;

/* The row of `track` for a slice's edge. */
static inline RowId row_of(const Replay *replay, TrackDescriptor *descriptor,
                           const EventRecord *record, uint32_t sequence, LaneUse use)
{
    if (LIKELY(descriptor->track != NO_ROW))
        return descriptor->track;
    return track_descriptors_row(replay->events->tracks, descriptor, record->name,
                                 replay->sequences[sequence], use);
}

/* For a record that is a slice's edge, on a track that takes slices. Returns the slice. */
__attribute__((always_inline)) static inline RowId replay_edge(const Replay *replay,
                                                               TrackDescriptor *descriptor,
                                                               int64_t ts, uint32_t sequence,
                                                               const EventRecord *record)
{
    if (record->type == TYPE_END) {
        RowId track = row_of(replay, descriptor, record, sequence, LANE_USE_END);
        RowId slice = UNLIKELY(record->name.index | record->category.index)
                          ? slices_end(replay->slices,
                                       &(SliceEvent){ts, track, record->name, record->category})
                          : slices_end_plain(replay->slices, track, ts);
        if (UNLIKELY(record->args != NO_ROW) && slice != NO_ROW)
            event_rows_add_end_args(replay->events, slice, record->args);
        return slice;
    }
    bool begins = record->type == TYPE_BEGIN;
    RowId track =
        row_of(replay, descriptor, record, sequence, begins ? LANE_USE_BEGIN : LANE_USE_INSTANT);
    RowId slice;
    if (LIKELY(begins)) {
        slice = slices_begin_plain(replay->slices, track, ts, record->name, record->category,
                                   record->args);
    } else {
        slice = slices_complete(replay->slices,
                                &(SliceEvent){ts, track, record->name, record->category}, 0);
        if (slice != NO_ROW)
            slice_set_arg_set_id(replay->slices->model, slice, record->args);
    }
    flows_slice_started(replay->flows, track, slice);
    return slice;
}

/* For a stack in an unusual state: gives the tracker both edges after all. */
static RowId split_whole(const Replay *replay, TrackDescriptor *descriptor, const SliceEvent *begin,
                         const Item *item)
{
    IntMap *ends = &replay->events->whole_ends;
    RowId slice = slices_begin(replay->slices, begin);
    intmap_put(replay->slices->arena, ends,
               intmap_pair(descriptor->number, descriptor->open_wholes++),
               (uint64_t)(item->ts + event_whole_dur(item)));
    for (unsigned i = 0; i < event_whole_ends(item); i++) {
        uint64_t key = intmap_pair(descriptor->number, --descriptor->open_wholes);
        slices_end_plain(replay->slices, begin->track, (int64_t)intmap_get(ends, key, 0));
        intmap_remove(ends, key);
    }
    descriptor->splits_wholes = descriptor->open_wholes != 0;
    return slice;
}

/* Returns the slice. */
__attribute__((always_inline)) static inline RowId
replay_whole(const Replay *replay, const Item *item, const EventRecord *record)
{
    TrackDescriptor *descriptor = replay->events->tracks->by_number.items[item->track];
    if (UNLIKELY(!descriptor->takes_slices))
        return NO_ROW;
    RowId track = descriptor->track, slice;
    SliceStack *stack =
        slices_whole_stack(replay->slices, track, EVENT_PAIRS_MAX_DEPTH - descriptor->open_wholes);
    if (LIKELY(stack && !descriptor->splits_wholes)) {
        SliceRow row = slice_blank();
        row.ts = item->ts;
        row.dur = event_whole_dur(item);
        row.track_id = track;
        row.category = record->category;
        row.name = record->name;
        row.arg_set_id = record->args;
        descriptor->open_wholes += 1 - event_whole_ends(item);
        slice = slices_add_whole(replay->slices, stack, &row, event_whole_ends(item));
    } else {
        slice = split_whole(replay, descriptor,
                            &(SliceEvent){item->ts, track, record->name, record->category}, item);
        if (slice != NO_ROW)
            slice_set_arg_set_id(replay->slices->model, slice, record->args);
    }
    flows_slice_started(replay->flows, track, slice);
    return slice;
}

static inline bool is_edge(const TrackDescriptor *descriptor, unsigned type)
{
    return type - TYPE_BEGIN <= TYPE_INSTANT - TYPE_BEGIN && descriptor && descriptor->takes_slices;
}

static void replay_packed(const Replay *replay, const Item *item)
{
    TrackEvents *events = replay->events;
    const PackedEvent *packed = (const PackedEvent *)item->message.ptr;
    EventCounter counters[EVENT_MAX_COUNTERS];
    EventRecord record = event_record_unpack(packed, events->queue->arg_set_base);
    event_record_unpack_more(packed, &record, counters);
    TrackDescriptor *descriptor = events->tracks->by_number.items[record.track];
    RowId slice = NO_ROW;
    if (event_is_whole(item))
        slice = replay_whole(replay, item, &record);
    else if (!record.counter_count && !record.rest.len && is_edge(descriptor, record.type))
        slice = replay_edge(replay, descriptor, item->ts, item->message.sequence, &record);
    else
        event_rows_add(events, item->ts, replay->sequences[item->message.sequence], &record);
    if (slice != NO_ROW)
        event_rows_pass_flows(replay->flows, record.flows, record.flow_count, slice);
}

static inline EventRecord record_of_item(const Item *item)
{
    return (EventRecord){.track = item->track,
                         .name = item->event.name,
                         .category = item->event.category,
                         .args = item->event.args,
                         .type = (uint8_t)item->id};
}

static void replay_unpacked(const Replay *replay, const Item *item)
{
    EventCounter counter;
    EventRecord record = record_of_item(item);
    record.counters = &counter;
    if (record.type == TYPE_LONE_VALUE) {
        counter = (EventCounter){replay->events->tracks->by_number.items[item->track],
                                 event_lone_value(record.name, record.category)};
        record = (EventRecord){.track = record.track,
                               .args = record.args,
                               .type = TYPE_COUNTER,
                               .counter_count = 1,
                               .counters = &counter};
    }
    event_rows_add(replay->events, item->ts, replay->sequences[item->event.sequence], &record);
}

__attribute__((always_inline)) static inline void replay_item(const Replay *replay,
                                                              const Item *item)
{
    if (UNLIKELY(item->id == ITEM_EVENT_HAS_MORE)) {
        replay_packed(replay, item);
        return;
    }
    TrackDescriptor *descriptor = replay->events->tracks->by_number.items[item->track];
    EventRecord record = record_of_item(item);
    if (event_is_whole(item))
        replay_whole(replay, item, &record);
    else if (is_edge(descriptor, record.type))
        replay_edge(replay, descriptor, item->ts, item->event.sequence, &record);
    else if (record.type == TYPE_LONE_VALUE && descriptor->is_placed)
        counter_append(replay->slices->model,
                       &(CounterRow){item->ts, descriptor->track,
                                     event_lone_value(record.name, record.category), record.args});
    else
        replay_unpacked(replay, item);
}

size_t track_event_replay(TrackEvents *events, Sequence *const *sequences, const Item *items,
                          size_t count)
{
    const Trackers *trackers = events->trace->trackers;
    const Replay replay = {events, sequences, trackers->slices, trackers->flows};
    size_t done = 0;
    for (; done < count && items[done].form == ITEM_TRACK_EVENT; done++) {
        const Item *item = &items[done];
        item_prefetch_ahead(item);
        /* Packed events lie in the order of the file. */
        if (count - done > PACKED_AHEAD && UNLIKELY(item[PACKED_AHEAD].id == ITEM_EVENT_HAS_MORE)) {
            __builtin_prefetch(item[PACKED_AHEAD].message.ptr);
            __builtin_prefetch(
                (const void *)((uintptr_t)item[PACKED_AHEAD].message.ptr + USUAL_PACKED_SIZE));
            flows_prefetch(replay.flows, item[PACKED_AHEAD].message.len);
        }
        replay_item(&replay, item);
    }
    return done;
}
