#include "analysis/timeline/details.h"

#include <inttypes.h>

#include "analysis/timeline/labels.h"
#include "codec/json_writer.h"
#include "model/args.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"
#include "symbols/demangle.h"

enum { MOST_FLOWS = 100, MOST_STACK_FRAMES = 100 };

typedef struct {
    Arena *arena;
    const Timeline *timeline;
    const Model *model;
    ItemDetails *details;
    ItemFacts *facts; /* The list that is being filled. */
} Writer;

ItemPlace timeline_place(Arena *arena, const Timeline *timeline, uint32_t track, RowId row)
{
    const Model *model = timeline->model;
    TimelineKind kind = timeline->tracks.items[track].kind;
    ItemTable items = timeline_items(timeline, kind);
    ItemPlace place = {.track = track,
                       .row = row,
                       .name = label_item(arena, model, kind, row),
                       .start = item_start(&items, row)};
    place.dur = item_duration(&items, row, place.start);
    if (timeline_holds_slices(kind)) {
        const Placement *placement = &timeline->placements[slice_track_id(model, row)];
        place.depth =
            placement->first_depth + MIN_OF(slice_depth(model, row), placement->depth - 1);
    }
    return place;
}

bool timeline_place_at(Arena *arena, const Timeline *timeline, uint32_t track, int64_t time,
                       ItemPlace *place)
{
    const Lane *lane = timeline_lanes(timeline, &timeline->tracks.items[track]);
    size_t after = lane_after(lane, 0, time);
    if (after == 0)
        return false;
    *place = timeline_place(arena, timeline, track, lane_row(lane, after - 1));
    return time <= place->start + place->dur;
}

static const Wakeup NO_WAKEUP = {.utid = NO_ROW, .track = NO_ROW};

static Wakeup wakeup_of(const Timeline *timeline, RowId row)
{
    const Table *states = thread_states_of(timeline->model);
    Utid blamed = thread_states_waker(timeline->model, states, row);
    return (Wakeup){.is_interrupt = sonde_thread_state_irq_context(states, row) == 1,
                    .utid = sonde_thread_state_waker_utid(states, row),
                    .track = blamed == NO_ROW ? NO_ROW : timeline->state_tracks[blamed]};
}

Wakeup timeline_wakeup_after(const Timeline *timeline, const Lane *lane, size_t at)
{
    if (at + 1 >= lane->len)
        return NO_WAKEUP;
    RowId row = lane_row(lane, at);
    int64_t start = lane_start(lane, at);
    /* Running, R and R+ are no waits; and after lost events, the next state may come much later. */
    bool is_wait = !bytes_starts_with(
        model_text(timeline->model, sonde_thread_state_state(lane->items->table, row)), "R");
    bool is_joined = start + item_duration(lane->items, row, start) == lane_start(lane, at + 1);
    return is_wait && is_joined ? wakeup_of(timeline, lane_row(lane, at + 1)) : NO_WAKEUP;
}

/* An empty value is left out. */
static void fact(const Writer *writer, const char *name, const char *value)
{
    if (*value)
        VEC_PUSH(writer->arena, writer->facts, (ItemFact){.name = name, .value = value});
}

static void text_fact(const Writer *writer, const char *name, StrId value)
{
    fact(writer, name, model_cstring(writer->model, value));
}

static void number_fact(const Writer *writer, const char *name, int64_t value)
{
    if (value != CELL_NULL)
        fact(writer, name, arena_printf(writer->arena, "%" PRId64, value));
}

static void thread_facts(const Writer *writer, Utid utid)
{
    if (utid == NO_ROW)
        return;
    fact(writer, "Thread", label_thread(writer->arena, writer->model, utid));
    fact(writer, "Process",
         label_process(writer->arena, writer->model, thread_upid(writer->model, utid)));
}

static void slice_facts(const Writer *writer, const TimelineTrack *track, RowId row)
{
    const Model *model = writer->model;
    SliceRow slice = slice_row(model, row);
    if (slice.dur < 0)
        fact(writer, "End", "Not recorded");
    if (slice.thread_dur != CELL_NULL)
        fact(writer, "CPU time",
             arena_printf(writer->arena, "%s",
                          units_format(UNIT_NS, (double)slice.thread_dur).text));
    text_fact(writer, "Category", slice.category);
    thread_facts(writer, track->utid);
    if (track->utid == NO_ROW)
        fact(writer, "In", writer->timeline->groups.items[track->group].name);

    RowId frame = track->kind == TIMELINE_SLICES ? NO_ROW : timeline_frame_of(model, row);
    if (frame != NO_ROW) {
        text_fact(writer, "Layer", frame_timeline_layer_name(model, frame));
        text_fact(writer, "Jank", frame_timeline_jank_tag(model, frame));
        text_fact(writer, "Jank type", frame_timeline_jank_type(model, frame));
    }
    number_fact(writer, "Slice id", row);
}

static void state_facts(const Writer *writer, RowId row)
{
    ClosedStateRow state = sonde_thread_state_row(thread_states_of(writer->model), row);
    if (state.dur == 0)
        fact(writer, "End", "Not recorded");
    thread_facts(writer, state.utid);
    number_fact(writer, "CPU", state.cpu);
    text_fact(writer, "Blocked in", state.blocked_function);
    if (state.io_wait == 1)
        fact(writer, "Waiting for", "I/O");
}

/* A counter's value lasts until its next one. */
static void counter_facts(const Writer *writer, const TimelineTrack *track, RowId row)
{
    Arena *arena = writer->arena;
    ItemPlace *place = &writer->details->place;
    const Lane *lane = timeline_lanes(writer->timeline, track);
    size_t at = lane_find(lane, row);
    if (at == lane->len)
        return;
    place->name = track->name;
    place->dur =
        (at + 1 < lane->len ? lane_start(lane, at + 1) : writer->timeline->duration) - place->start;
    fact(writer, "Value", counter_unit_format(arena, track->unit, lane_level(lane, at)));
    fact(writer, "As recorded", arena_printf(arena, "%.15g", counter_value(writer->model, row)));
    if (at > 0)
        fact(writer, "Before", counter_unit_format(arena, track->unit, lane_level(lane, at - 1)));
}

static void write_facts(const Writer *writer, const TimelineTrack *track, RowId row)
{
    const Model *model = writer->model;
    if (track->kind == TIMELINE_CPU) {
        thread_facts(writer, sched_utid(model, row));
        number_fact(writer, "CPU", sched_cpu(model, row));
        number_fact(writer, "Priority", sched_priority(model, row));
        fact(writer, "Afterwards", label_state(model, sched_end_state(model, row)));
    } else if (track->kind == TIMELINE_STATES) {
        state_facts(writer, row);
    } else if (track->kind == TIMELINE_LOGS) {
        fact(writer, "Level", label_log_level(android_logs_prio(model, row)));
        thread_facts(writer, android_logs_utid(model, row));
        text_fact(writer, "Message", android_logs_msg(model, row));
    } else if (track->kind == TIMELINE_DUMPS) {
        fact(writer, "Process", label_process(writer->arena, model, heap_dump_upid(model, row)));
        text_fact(writer, "Heap", heap_dump_heap_name(model, row));
    } else if (track->kind == TIMELINE_SAMPLES) {
        thread_facts(writer, perf_sample_utid(model, row));
        text_fact(writer, "Event", perf_event_name(model, perf_sample_perf_session_id(model, row)));
        number_fact(writer, "Weight", perf_sample_weight(model, row));
    } else if (track->kind == TIMELINE_COUNTER) {
        counter_facts(writer, track, row);
    } else {
        slice_facts(writer, track, row);
    }
}

static void write_args(const Writer *writer, ArgSetId set)
{
    Out *text = out_to_memory(writer->arena);
    Arg arg;
    for (ArgReader reader = args_read(writer->model, set); args_next(&reader, &arg);) {
        text->len = 0;
        if (arg.type == ARG_TEXT)
            out_bytes(text, model_text(writer->model, arg.text));
        else if (arg.type == ARG_POINTER)
            out_printf(text, "0x%" PRIx64, (uint64_t)arg.integer);
        else if (arg.type == ARG_BOOL)
            out_text(text, arg.integer ? "true" : "false");
        else
            json_put(&(JsonWriter){text}, NULL, args_value(writer->model, &arg));
        fact(writer, model_cstring(writer->model, arg.key),
             arena_cstring(writer->arena, bytes_of(out_cstring(text))));
    }
}

static void write_stack(const Writer *writer, RowId callsite)
{
    const Model *model = writer->model;
    Demangler *demangler = demangler_new(writer->arena);
    for (int depth = 0; callsite != NO_ROW && depth < MOST_STACK_FRAMES; depth++) {
        FrameRow frame =
            stack_profile_frame_row(model, stack_profile_callsite_frame_id(model, callsite));
        Bytes name =
            model_text(model, frame.deobfuscated_name.index ? frame.deobfuscated_name : frame.name);
        fact(writer, arena_printf(writer->arena, "#%d", depth),
             name.len ? arena_cstring(writer->arena, demangle(demangler, name)) : "[unknown]");
        callsite = stack_profile_callsite_parent_id(model, callsite);
    }
}

static void add_flow(const Writer *writer, bool is_incoming, const char *label, uint32_t track,
                     RowId row)
{
    ItemFlow flow = {.place = timeline_place(writer->arena, writer->timeline, track, row),
                     .is_incoming = is_incoming,
                     .label = label};
    VEC_PUSH(writer->arena, &writer->details->flows, flow);
}

static uint32_t track_of_slice(const Timeline *timeline, RowId slice)
{
    return timeline->placements[slice_track_id(timeline->model, slice)].track;
}

static void add_slice_flows(const Writer *writer, RowId slice, bool is_incoming)
{
    const Model *model = writer->model;
    size_t column = is_incoming ? flow_column_slice_in : flow_column_slice_out;
    RowSpan flows = index_find(derived_index(model, flow_table(model), column), slice);
    for (size_t i = 0; i < MIN_OF(flows.len, (size_t)MOST_FLOWS); i++) {
        RowId other = is_incoming ? flow_slice_out(model, flows.rows[i])
                                  : flow_slice_in(model, flows.rows[i]);
        add_flow(writer, is_incoming, is_incoming ? "Comes from" : "Leads to",
                 track_of_slice(writer->timeline, other), other);
    }
}

/* A wake-up at `time` is a flow from the waker's state at that moment. */
static void add_wakeup(const Writer *writer, const char *label, Wakeup wakeup, int64_t time)
{
    if (wakeup.is_interrupt)
        fact(writer, label, "An interrupt");
    else if (wakeup.utid != NO_ROW)
        fact(writer, label,
             arena_printf(writer->arena, "%s%s",
                          label_thread(writer->arena, writer->model, wakeup.utid),
                          wakeup.track == NO_ROW ? ", or an interrupt while it ran" : ""));
    ItemPlace waker;
    if (wakeup.track != NO_ROW &&
        timeline_place_at(writer->arena, writer->timeline, wakeup.track, time - 1, &waker))
        add_flow(writer, true, "Waker", waker.track, waker.row);
}

static void add_wakeups(const Writer *writer, const TimelineTrack *track, RowId row)
{
    const Lane *lane = timeline_lanes(writer->timeline, track);
    const ItemPlace *place = &writer->details->place;
    add_wakeup(writer, "Woken by", wakeup_of(writer->timeline, row), place->start);
    add_wakeup(writer, "Ended by",
               timeline_wakeup_after(writer->timeline, lane, lane_find(lane, row)),
               place->start + place->dur);
}

bool timeline_details(Arena *arena, const Timeline *timeline, int64_t track_id, int64_t row_id,
                      ItemDetails *details, Error *err)
{
    const TimelineTrack *track =
        (uint64_t)track_id < timeline->tracks.len ? &timeline->tracks.items[track_id] : NULL;
    if (!track || (uint64_t)row_id >= timeline_items(timeline, track->kind).table->row_count)
        return error_set(err, ERROR_NOT_FOUND, "the recording has no such item");
    RowId row = (RowId)row_id;
    *details = (ItemDetails){.place = timeline_place(arena, timeline, (uint32_t)track_id, row)};
    Writer writer = {.arena = arena,
                     .timeline = timeline,
                     .model = timeline->model,
                     .details = details,
                     .facts = &details->facts};
    write_facts(&writer, track, row);
    if (track->kind == TIMELINE_STATES)
        add_wakeups(&writer, track, row);

    writer.facts = &details->args;
    if (timeline_holds_slices(track->kind)) {
        write_args(&writer, slice_arg_set_id(timeline->model, row));
        add_slice_flows(&writer, row, true);
        add_slice_flows(&writer, row, false);
    } else if (track->kind == TIMELINE_SAMPLES) {
        write_stack(&writer, perf_sample_callsite_id(timeline->model, row));
    }
    return true;
}

SliceMatch timeline_search(Arena *arena, const Timeline *timeline, Bytes text, int64_t position)
{
    enum { UNSEEN, DIFFERS, MATCHES };
    const Model *model = timeline->model;
    const char *wanted = arena_cstring(arena, bytes_trim(text));
    uint8_t *verdicts = ARENA_ARRAY(arena, uint8_t, strpool_id_limit(model->store.strings));
    VEC(RowId) found = {0};
    for (RowId row = 0; *wanted && row < slice_row_count(model); row++) {
        StrId name = slice_name(model, row);
        if (verdicts[name.index] == UNSEEN)
            verdicts[name.index] =
                strcasestr(model_cstring(model, name), wanted) ? MATCHES : DIFFERS;
        if (verdicts[name.index] == MATCHES)
            VEC_PUSH(arena, &found, row);
    }

    int64_t count = (int64_t)found.len;
    SliceMatch match = {.count = count};
    match.position = position < 1 ? count : position > count ? MIN_OF(count, 1) : position;
    if (count > 0) {
        RowId row = found.items[match.position - 1];
        match.place = timeline_place(arena, timeline, track_of_slice(timeline, row), row);
    }
    return match;
}
