#include "import/perfetto/track_event/event_rows.h"

#include "base/clock.h"
#include "codec/perfetto/track_fields.h"
#include "import/message.h"
#include "model/stats.h"

static const Stat stat_other_phase = {
    "track_events_of_other_kinds", SEVERITY_INFO,
    "track events that make no slice or counter, by legacy phase"};

static const TrackKind thread_time_kind = {"thread_time", "thread_time", TRACK_OF_THREAD, true};
static const TrackKind instructions_kind = {"thread_instructions", "thread_instruction_count",
                                            TRACK_OF_THREAD, true};
static const TrackKind global_instants_kind = {"legacy_chrome_global_instants"};
static const TrackKind process_instants_kind = {"chrome_process_instant", NULL, TRACK_OF_PROCESS};
static const TrackKind global_async_kind = {TRACK_TYPE_GLOBAL_ASYNC, "%s", .label_key = "name"};
static const TrackKind process_async_kind = {"legacy_async_process_slice", "%s", TRACK_OF_PROCESS,
                                             false, "name"};

enum { SCOPE_GLOBAL = 1, SCOPE_PROCESS = 2 }; /* Of a legacy instant. */

/* One event on its way into the tables. */
typedef struct {
    TrackEvents *events;
    Trackers *trackers;
    Model *model;
    int64_t ts;
    Sequence *sequence;
    const EventRecord *record;
    Message legacy;
    TrackDescriptor *track; /* NULL for its thread's own. */
    Utid utid;
    Upid upid;
    int64_t thread_ts;
    ArgSetId args;
} Event;

/* Without a track, an event belongs to its writer's thread unless it names another. */
static bool find_legacy_thread(Event *event)
{
    const EventWriter *writer = track_event_writer(event->events, event->sequence);
    const Message *legacy = &event->legacy;
    TaskIds ids = writer->thread;
    bool is_sandboxed = ids.tid > UINT32_MAX;
    if (message_has(legacy, LEGACY_PID)) {
        ids.pid = message_u32(legacy, LEGACY_PID);
        ids.tid = sandboxed_tid(ids.pid, -1);
    } else if (!writer->has_thread ||
               (event->record->is_global && !message_has(legacy, LEGACY_TID))) {
        return false;
    }
    if (message_has(legacy, LEGACY_TID))
        ids.tid = is_sandboxed ? sandboxed_tid(ids.pid, message_u32(legacy, LEGACY_TID))
                               : message_u32(legacy, LEGACY_TID);
    ids = track_descriptors_outer_ids(event->trackers->threads, ids);
    if (ids.tid == 0) { /* Chrome's way to speak of the process as a whole. */
        event->upid = threads_get_process(event->trackers->threads, ids.pid);
        return false;
    }
    event->utid = threads_get_in(event->trackers->threads, ids.tid, ids.pid);
    return true;
}

static bool find_owner(Event *event)
{
    TrackDescriptors *tracks = event->events->tracks;
    if (!event->track && !find_legacy_thread(event))
        event->track = track_descriptors_get(tracks, 0);
    if (event->track && !track_descriptors_resolve(tracks, event->track))
        return false;
    if (event->track && event->track->scope == TRACK_OF_THREAD)
        event->utid = event->track->owner;
    if (event->track && event->track->scope == TRACK_OF_PROCESS)
        event->upid = event->track->owner;
    if (event->utid != NO_ROW)
        event->upid = threads_process_of(event->trackers->threads, event->utid);
    return true;
}

static void add_counters(Event *event)
{
    TrackDescriptors *tracks = event->events->tracks;
    const EventRecord *record = event->record;
    for (const EventCounter *counter = record->counters;
         counter < record->counters + record->counter_count; counter++) {
        RowId track = NO_ROW;
        const TrackKind *legacy = counter->track == event->events->thread_time ? &thread_time_kind
                                  : counter->track == event->events->instructions
                                      ? &instructions_kind
                                      : NULL;
        if (legacy && event->utid != NO_ROW)
            track = tracks_get(event->trackers->tracks, (TrackKey){legacy, event->utid});
        if (!legacy && track_descriptors_resolve(tracks, counter->track))
            track = track_descriptors_row(tracks, counter->track, NO_STR, event->sequence,
                                          LANE_USE_INSTANT);
        if (track == NO_ROW)
            continue;
        ArgSetId args =
            record->type == TYPE_COUNTER && counter->track == event->track ? event->args : NO_ROW;
        counter_append(event->model, &(CounterRow){event->ts, track, counter->value, args});
        if (counter->track->is_thread_time && counter->value >= 0 &&
            counter->value < (double)INT64_MAX)
            event->thread_ts = (int64_t)counter->value;
    }
}

static RowId own_track(const Event *event, LaneUse use)
{
    if (!event->track)
        return tracks_of_thread(event->trackers->tracks, event->utid);
    if (event->track->is_counter || event->track->is_state) {
        track_event_count_unusable(event->events);
        return NO_ROW;
    }
    return track_descriptors_row(event->events->tracks, event->track, event->record->name,
                                 event->sequence, use);
}

/* The event's name is the state. */
static void change_state(const Event *event)
{
    if (!event->track || !event->track->is_state) {
        track_event_count_unusable(event->events);
        return;
    }
    const EventRecord *record = event->record;
    RowId track = track_descriptors_row(event->events->tracks, event->track, record->name,
                                        event->sequence, LANE_USE_INSTANT);
    states_change(event->trackers->states, &(StateChange){.ts = event->ts,
                                                          .track = track,
                                                          .value = record->name,
                                                          .category = record->category,
                                                          .args = event->args});
}

/* Which of the three kinds of id a legacy event has, if it has any. */
static uint32_t id_field(const Message *legacy)
{
    return message_has(legacy, LEGACY_ID)          ? LEGACY_ID
           : message_has(legacy, LEGACY_GLOBAL_ID) ? LEGACY_GLOBAL_ID
                                                   : LEGACY_LOCAL_ID;
}

/* What the tables have no column for: the id, the phase, and the thread of a slice that is not on
 * its thread's track. The end of a slice adds none of these. */
static void add_legacy_args(Event *event, char phase)
{
    Model *model = event->model;
    const Message *legacy = &event->legacy;
    bool is_async = phase && strchr("bnSTp", phase);
    uint64_t scope = message_uint(legacy, LEGACY_INSTANT_SCOPE);
    bool is_wide =
        (phase == 'i' || phase == 'I') && (scope == SCOPE_GLOBAL || scope == SCOPE_PROCESS);
    Arg args[3];
    size_t count = 0;
    if (is_async)
        args[count++] = arg_int(model_intern(model, BYTES("legacy_trace_source_id")),
                                message_int(legacy, id_field(legacy)));
    if ((is_async || is_wide) && event->utid != NO_ROW)
        args[count++] =
            arg_unsigned(model_intern(model, BYTES("legacy_event.passthrough_utid")), event->utid);
    if (phase && strchr("STpR", phase))
        args[count++] = arg_text(model_intern(model, BYTES("legacy_event.phase")),
                                 model_intern(model, (Bytes){(const uint8_t *)&phase, 1}));
    event->args = args_extend(model, event->args, args, count);
}

/* Legacy asynchronous events match by an id within a scope: their category, or in the oldest form
 * their name. All that share an id lie on the track of the first one's name. */
static RowId async_track(const Event *event, bool matches_by_name, LaneUse use)
{
    const Message *legacy = &event->legacy;
    uint32_t field = id_field(legacy);
    bool is_local = field == LEGACY_LOCAL_ID;
    if (!message_has(legacy, field) || (is_local && event->upid == NO_ROW)) {
        track_event_count_unusable(event->events);
        return NO_ROW;
    }
    uint64_t id = message_uint(legacy, field);
    uint64_t scope = matches_by_name ? event->record->name.index : event->record->category.index;
    if (message_has(legacy, LEGACY_ID_SCOPE))
        scope = hash_combine(event->record->category.index,
                             hash_bytes(message_bytes(legacy, LEGACY_ID_SCOPE)));
    bool is_first;
    uint64_t *name = intmap_slot(event->trackers->arena, &event->events->async_names,
                                 hash_combine(id, is_local ? event->upid : NO_ROW), &is_first);
    if (is_first)
        *name = event->record->name.index;
    TrackKey key = {is_local ? &process_async_kind : &global_async_kind,
                    is_local ? event->upid : 0,
                    {(uint32_t)*name},
                    (int64_t)scope};
    RowId first_new = track_row_count(event->model);
    Tracks *tracks = event->trackers->tracks;
    RowId track = track_descriptors_lane(tracks, tracks_lanes(tracks, key), (int64_t)id, use);
    if (track == first_new)
        track_set_name(event->model, track, event->record->name);
    return track;
}

static RowId instant_track(const Event *event)
{
    Tracks *tracks = event->trackers->tracks;
    uint64_t scope = message_uint(&event->legacy, LEGACY_INSTANT_SCOPE);
    if (scope == SCOPE_GLOBAL)
        return tracks_get(tracks, (TrackKey){&global_instants_kind});
    if (scope == SCOPE_PROCESS && event->upid != NO_ROW)
        return tracks_get(tracks, (TrackKey){&process_instants_kind, event->upid});
    return own_track(event, LANE_USE_INSTANT);
}

static void add_flows(const Event *event, RowId slice)
{
    enum { FLOW_IN = 1, FLOW_OUT, FLOW_THROUGH };
    Flows *flows = event->trackers->flows;
    uint64_t id = message_uint(&event->legacy, LEGACY_BIND_ID);
    uint64_t direction = message_uint(&event->legacy, LEGACY_FLOW_DIRECTION);
    if (direction == FLOW_OUT)
        flows_begin(flows, id, slice, NO_ROW);
    else if (direction == FLOW_THROUGH)
        flows_step(flows, id, slice);
    else if (direction == FLOW_IN)
        flows_branch(flows, id, slice);
    event_rows_pass_flows(flows, event->record->flows, event->record->flow_count, slice);
}

static void start_slice(const Event *event, RowId track, int64_t dur, int64_t thread_dur)
{
    Slices *slices = event->trackers->slices;
    SliceEvent start = {event->ts, track, event->record->name, event->record->category};
    RowId slice =
        dur == DUR_UNFINISHED ? slices_begin(slices, &start) : slices_complete(slices, &start, dur);
    if (slice == NO_ROW)
        return;
    slice_set_arg_set_id(event->model, slice, event->args);
    if (event->thread_ts != CELL_NULL && track_utid(event->model, track) != NO_ROW) {
        slice_set_thread_ts(event->model, slice, event->thread_ts);
        slice_set_thread_dur(event->model, slice, thread_dur);
    }
    flows_slice_started(event->trackers->flows, track, slice);
    add_flows(event, slice);
}

void event_rows_add_end_args(TrackEvents *events, RowId slice, ArgSetId args)
{
    ArgSetId own = slices_args_of(events->trace->trackers->slices, slice);
    slice_set_arg_set_id(events->trace->model, slice, event_args_join(&events->args, own, args));
}

static void end_slice(const Event *event, RowId track)
{
    SliceEvent end = {event->ts, track, event->record->name, event->record->category};
    RowId slice = slices_end(event->trackers->slices, &end);
    if (slice == NO_ROW)
        return;
    if (event->args != NO_ROW)
        event_rows_add_end_args(event->events, slice, event->args);
    int64_t begun =
        event->thread_ts == CELL_NULL ? CELL_NULL : slice_thread_ts(event->model, slice);
    if (begun != CELL_NULL)
        slice_set_thread_dur(event->model, slice, wrapping_sub(event->thread_ts, begun));
    add_flows(event, slice);
}

/* These flow events stand alone, and attach to the slice around them or after them. */
static void add_lone_flow(const Event *event, char phase)
{
    Model *model = event->model;
    Flows *flows = event->trackers->flows;
    RowId track = own_track(event, LANE_USE_INSTANT);
    if (!message_has(&event->legacy, LEGACY_ID) || track == NO_ROW) {
        track_event_count_unusable(event->events);
        return;
    }
    StrId name = event->record->name, category = event->record->category;
    uint64_t id = hash_combine(message_uint(&event->legacy, LEGACY_ID),
                               intmap_pair(name.index, category.index));
    RowId slice = slices_innermost(event->trackers->slices, track);
    if (phase == 's') {
        Arg args[] = {arg_text(model_intern(model, BYTES("name")), name),
                      arg_text(model_intern(model, BYTES("cat")), category)};
        flows_start_legacy(flows, id, slice, args_store(model, args, COUNT_OF(args)));
    } else if (phase == 't') {
        flows_step(flows, id, slice);
    } else if (message_uint(&event->legacy, LEGACY_BINDS_TO_ENCLOSING)) {
        flows_finish_legacy(flows, id, slice);
    } else {
        flows_finish_at_next(flows, id, track);
    }
}

static void apply_metadata(const Event *event)
{
    Threads *threads = event->trackers->threads;
    Bytes kind = model_text(event->model, event->record->name);
    ArgReader reader = args_read(event->model, event->args);
    Arg name;
    if (!args_next(&reader, &name) || name.type != ARG_TEXT ||
        !model_text(event->model, name.text).len)
        return;
    if (bytes_is(kind, "thread_name") && event->utid != NO_ROW)
        threads_set_name(threads, event->utid, name.text, THREAD_NAME_DESCRIPTOR_TYPE);
    if (bytes_is(kind, "process_name") && event->upid != NO_ROW)
        threads_set_process_name(threads, event->upid, name.text, PROCESS_NAME_DESCRIPTOR);
}

static int64_t legacy_ns(const Event *event, uint32_t field)
{
    return (int64_t)(message_uint(&event->legacy, field) * NS_PER_US);
}

static void apply_phase(const Event *event, char phase)
{
    switch (phase) {
    case 'B':
        start_slice(event, own_track(event, LANE_USE_BEGIN), DUR_UNFINISHED, CELL_NULL);
        break;
    case 'E':
        end_slice(event, own_track(event, LANE_USE_END));
        break;
    case 'X':
        start_slice(event, own_track(event, LANE_USE_INSTANT), legacy_ns(event, LEGACY_DURATION_US),
                    legacy_ns(event, LEGACY_THREAD_DURATION_US));
        break;
    case 'i':
    case 'I':
    case 'R':
        start_slice(event, instant_track(event), 0, 0);
        break;
    case 'b':
    case 'S':
        start_slice(event, async_track(event, phase == 'S', LANE_USE_BEGIN), DUR_UNFINISHED,
                    CELL_NULL);
        break;
    case 'e':
    case 'F':
        end_slice(event, async_track(event, phase == 'F', LANE_USE_END));
        break;
    case 'n':
    case 'T':
    case 'p':
        start_slice(event, async_track(event, phase != 'n', LANE_USE_INSTANT), 0, 0);
        break;
    case 's':
    case 't':
    case 'f':
        add_lone_flow(event, phase);
        break;
    case 'M':
        apply_metadata(event);
        break;
    default:
        stats_add_at(event->model, &stat_other_phase, (uint8_t)phase, 1);
    }
}

static void add_log(const Event *event, Bytes log)
{
    enum { LOCATION = 1, TEXT = 2, PRIORITY = 3, PRIORITY_INFO = 4 };
    const Sequence *sequence = event->sequence;
    Message fields, place;
    message_read(&fields, log);
    AndroidLogRow row = {event->ts, event->utid,
                         message_has(&fields, PRIORITY) ? message_int(&fields, PRIORITY)
                                                        : PRIORITY_INFO};
    row.msg =
        sequence_text(sequence, event->model, INTERNED_LOG_TEXTS, message_uint(&fields, TEXT));
    const Interned *location =
        sequence_find(sequence, INTERNED_SOURCE_LOCATIONS, message_uint(&fields, LOCATION));
    if (location) {
        Out *tag = event->events->text;
        message_read(&place, location->message);
        tag->len = 0;
        out_printf(tag, "%.*s:%u", BYTES_ARG(message_bytes(&place, LOCATION_FILE)),
                   message_u32(&place, LOCATION_LINE));
        row.tag = model_intern(event->model, out_contents(tag));
    }
    if (row.msg.index && row.utid != NO_ROW)
        android_logs_append(event->model, &row);
}

/* Stores the args of an event that had to wait for the schema. */
static ArgSetId typed_args(EventArgs *args, const Sequence *sequence, Bytes event)
{
    args->list.len = 0;
    ProtoReader reader = proto_reader(event);
    for (ProtoField field; proto_next(&reader, &field);)
        event_args_add_field(args, sequence, &field);
    event_args_add_fields(args, sequence,
                          proto_schema_type(args->schema, BYTES(".perfetto.protos.TrackEvent")),
                          event, event_fields_is_typed);
    return args_store(args->model, args->list.items, args->list.len);
}

void event_rows_add(TrackEvents *events, int64_t ts, Sequence *sequence, const EventRecord *record)
{
    static const char phase_of_type[] = {
        [TYPE_BEGIN] = 'B', [TYPE_END] = 'E', [TYPE_INSTANT] = 'i'};
    Event event; /* Not cleared, since `legacy` is large. */
    event.events = events;
    event.trackers = events->trace->trackers;
    event.model = events->trace->model;
    event.ts = ts;
    event.sequence = sequence;
    event.record = record;
    message_clear(&event.legacy);
    if (record->rest.len)
        message_read(&event.legacy, proto_find(record->rest, EVENT_LEGACY).bytes);
    event.track = events->tracks->by_number.items[record->track];
    event.utid = event.upid = NO_ROW;
    event.thread_ts = CELL_NULL;
    event.args = record->args_wait_for_schema ? typed_args(&events->args, sequence, record->rest)
                                              : record->args;
    if (!find_owner(&event))
        return;
    add_counters(&event);
    if (record->type == TYPE_COUNTER)
        return;
    if (record->type == TYPE_STATE) {
        change_state(&event);
    } else if (message_has(&event.legacy, LEGACY_PHASE)) {
        char phase = (char)message_uint(&event.legacy, LEGACY_PHASE);
        add_legacy_args(&event, phase);
        apply_phase(&event, phase);
    } else {
        apply_phase(&event,
                    phase_of_type[record->type < COUNT_OF(phase_of_type) ? record->type : 0]);
    }
    Bytes log = proto_find(record->rest, EVENT_LOG).bytes;
    if (log.len)
        add_log(&event, log);
}
