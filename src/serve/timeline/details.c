/* What is known of one item, and finding slices by name. */
#include <inttypes.h>

#include "model/args.h"
#include "serve/timeline/tracks.h"
#include "symbols/demangle.h"

enum { MOST_FLOWS = 100, MOST_STACK_FRAMES = 100 };

typedef struct {
    Arena *arena;
    const TrackList *timeline;
    const Model *model;
    JsonWriter *json;
} Writer;

static void put_place(const Writer *writer, uint32_t track, RowId row)
{
    const TrackList *timeline = writer->timeline;
    TrackKind kind = timeline->tracks.items[track].kind;
    int64_t start = item_start(timeline, kind, row);
    int64_t depth = 0;
    if (kind_specs[kind].table == TABLE_slice) {
        const Placement *placement = &timeline->placements[slice_track_id(writer->model, row)];
        depth =
            placement->first_lane + MIN_OF(slice_depth(writer->model, row), placement->lanes - 1);
    }
    json_put_int(writer->json, "track", track);
    json_put_int(writer->json, "id", row);
    json_put_string(writer->json, "name", label_item(writer->arena, writer->model, kind, row));
    json_put_int(writer->json, "start", start);
    json_put_int(writer->json, "dur", item_duration(timeline, kind, row, start));
    json_put_int(writer->json, "depth", depth);
}

/* An empty value is left out. */
static void fact(const Writer *writer, const char *name, const char *value)
{
    if (!*value)
        return;
    json_begin_array(writer->json, NULL);
    json_put_string(writer->json, NULL, name);
    json_put_string(writer->json, NULL, value);
    json_end_array(writer->json);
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

static void slice_facts(const Writer *writer, const Track *track, RowId row)
{
    const Model *model = writer->model;
    SliceRow slice = slice_row(model, row);
    if (slice.dur < 0)
        fact(writer, "End", "Not recorded");
    if (slice.thread_dur != CELL_NULL)
        fact(writer, "CPU time", units_format(UNIT_NS, (double)slice.thread_dur).text);
    text_fact(writer, "Category", slice.category);
    thread_facts(writer, track->utid);
    if (track->utid == NO_ROW)
        fact(writer, "In", writer->timeline->groups.items[track->group].name);

    RowId frame = track->kind == KIND_SLICES ? NO_ROW : tracklist_frame_of(model, row);
    if (frame != NO_ROW) {
        text_fact(writer, "Jank", frame_timeline_jank_tag(model, frame));
        text_fact(writer, "Jank type", frame_timeline_jank_type(model, frame));
    }
    number_fact(writer, "Slice id", row);
}

static void state_facts(const Writer *writer, RowId row)
{
    ThreadStateRow state = thread_state_row(writer->model, row);
    thread_facts(writer, state.utid);
    number_fact(writer, "CPU", state.cpu);
    text_fact(writer, "Blocked in", state.blocked_function);
    if (state.io_wait == 1)
        fact(writer, "Waiting for", "I/O");
    if (state.waker_utid != NO_ROW)
        fact(writer, "Woken by",
             state.irq_context == 1 ? "An interrupt"
                                    : label_thread(writer->arena, writer->model, state.waker_utid));
}

static void write_facts(const Writer *writer, const Track *track, RowId row)
{
    const Model *model = writer->model;
    if (track->kind == KIND_CPU) {
        thread_facts(writer, sched_utid(model, row));
        number_fact(writer, "CPU", sched_cpu(model, row));
        number_fact(writer, "Priority", sched_priority(model, row));
        fact(writer, "Afterwards", label_state(model, sched_end_state(model, row)));
    } else if (track->kind == KIND_STATES) {
        state_facts(writer, row);
    } else if (track->kind == KIND_LOGS) {
        fact(writer, "Level", label_log_level(android_logs_prio(model, row)));
        thread_facts(writer, android_logs_utid(model, row));
        text_fact(writer, "Message", android_logs_msg(model, row));
    } else if (track->kind == KIND_DUMPS) {
        fact(writer, "Process", label_process(writer->arena, model, heap_dump_upid(model, row)));
        text_fact(writer, "Heap", heap_dump_heap_name(model, row));
    } else if (track->kind == KIND_SAMPLES) {
        thread_facts(writer, perf_sample_utid(model, row));
        text_fact(writer, "Event", perf_event_name(model, perf_sample_perf_session_id(model, row)));
        number_fact(writer, "Weight", perf_sample_weight(model, row));
    } else if (track->kind != KIND_COUNTER) {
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
        fact(writer, model_cstring(writer->model, arg.key), out_cstring(text));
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

static void write_flow(const Writer *writer, const char *direction, uint32_t track, RowId row)
{
    json_begin_object(writer->json, NULL);
    json_put_string(writer->json, "direction", direction);
    const Track *other = &writer->timeline->tracks.items[track];
    json_put_string(writer->json, "where",
                    arena_printf(writer->arena, "%s in %s", other->name,
                                 writer->timeline->groups.items[other->group].name));
    put_place(writer, track, row);
    json_end_object(writer->json);
}

static uint32_t track_of_slice(const TrackList *timeline, RowId slice)
{
    return timeline->placements[slice_track_id(timeline->model, slice)].track;
}

static void write_slice_flows(const Writer *writer, RowId slice)
{
    const Model *model = writer->model;
    size_t written = 0;
    for (RowId flow = 0; flow < flow_row_count(model) && written < MOST_FLOWS; flow++) {
        RowId from = flow_slice_out(model, flow);
        RowId to = flow_slice_in(model, flow);
        RowId other = from == slice ? to : to == slice ? from : NO_ROW;
        if (other != NO_ROW) {
            write_flow(writer, from == slice ? "out" : "in",
                       track_of_slice(writer->timeline, other), other);
            written++;
        }
    }
}

/* A wake-up is drawn as a flow from the waker. */
static void write_waker(const Writer *writer, RowId state)
{
    const TrackList *timeline = writer->timeline;
    RowId waker = thread_state_waker_id(writer->model, state);
    for (uint32_t id = 0; waker != NO_ROW && id < timeline->tracks.len; id++) {
        const Track *track = &timeline->tracks.items[id];
        if (track->kind == KIND_STATES && track->utid == thread_state_utid(writer->model, waker))
            write_flow(writer, "in", id, waker);
    }
}

bool tracklist_write_item(Arena *arena, const TrackList *timeline, int64_t track_id, int64_t row_id,
                          JsonWriter *json, Error *err)
{
    const Track *track =
        (uint64_t)track_id < timeline->tracks.len ? &timeline->tracks.items[track_id] : NULL;
    if (!track || (uint64_t)row_id >= track_table_of(timeline, track->kind)->row_count)
        return error_set(err, ERROR_NOT_FOUND, "the recording has no such item");
    RowId row = (RowId)row_id;
    bool is_slice = kind_specs[track->kind].table == TABLE_slice;
    Writer writer = {arena, timeline, timeline->model, json};

    json_begin_object(json, NULL);
    put_place(&writer, (uint32_t)track_id, row);
    json_begin_array(json, "facts");
    write_facts(&writer, track, row);
    json_end_array(json);
    json_begin_array(json, "args");
    if (is_slice)
        write_args(&writer, slice_arg_set_id(timeline->model, row));
    else if (track->kind == KIND_SAMPLES)
        write_stack(&writer, perf_sample_callsite_id(timeline->model, row));
    json_end_array(json);
    json_begin_array(json, "flows");
    if (is_slice)
        write_slice_flows(&writer, row);
    else if (track->kind == KIND_STATES)
        write_waker(&writer, row);
    json_end_array(json);
    json_end_object(json);
    return true;
}

void tracklist_write_match(Arena *arena, const TrackList *timeline, Bytes text, int64_t position,
                           JsonWriter *json)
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
    position = position < 1 ? count : position > count ? MIN_OF(count, 1) : position;
    json_begin_object(json, NULL);
    json_put_int(json, "count", count);
    json_put_int(json, "position", position);
    if (count > 0) {
        RowId row = found.items[position - 1];
        json_begin_object(json, "place");
        put_place(&(Writer){arena, timeline, model, json}, track_of_slice(timeline, row), row);
        json_end_object(json);
    }
    json_end_object(json);
}
