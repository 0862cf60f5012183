/* SurfaceFlinger's expected and actual frames, for apps' surfaces and for the display. */
#include "base/clock.h"
#include "import/message.h"
#include "import/perfetto/graphics/jank_names.h"
#include "import/perfetto/module.h"
#include "model/literals.h"
#include "model/slice_args.h"
#include "model/stats.h"
#include "model/words.h"

enum { EXPECTED_DISPLAY = 1, ACTUAL_DISPLAY, EXPECTED_SURFACE, ACTUAL_SURFACE, FRAME_END };
enum { FRAME_COOKIE = 1, FRAME_TOKEN = 2, PRESENT_DROPPED = 4, MAX_FRAME_ARGS = 24 };
/* SurfaceFlinger writes a pending fence's time, which is INT64_MAX, as a frame's end. */
#define LATEST_FRAME_TIME (INT64_MAX - 10 * NS_PER_SECOND)

/* Where each kind of start keeps its fields. Zero if it lacks one. */
typedef struct {
    bool is_actual;
    uint8_t display_token, pid, layer;
    uint8_t present, on_time, gpu, jank, prediction, severity, is_buffer, delay, score;
    uint8_t new_jank, new_present; /* By SurfaceFlinger's experimental rules. */
    uint8_t jitter, debugging, fence, unsignaled, addressable;
} FrameLayout;

static const FrameLayout layouts[] = {
    [EXPECTED_DISPLAY] = {.display_token = FRAME_TOKEN, .pid = 3},
    [EXPECTED_SURFACE] = {.display_token = 3, .pid = 4, .layer = 5},
    [ACTUAL_DISPLAY] = {true, .display_token = FRAME_TOKEN, .pid = 3, .present = 4, .on_time = 5,
                        .gpu = 6, .jank = 7, .prediction = 8, .severity = 9, .delay = 10,
                        .score = 11, .new_jank = 12, .new_present = 13, .debugging = 14,
                        .unsignaled = 15, .addressable = 16},
    [ACTUAL_SURFACE] = {true, .display_token = 3, .pid = 4, .layer = 5, .present = 6, .on_time = 7,
                        .gpu = 8, .jank = 9, .prediction = 10, .is_buffer = 11, .severity = 12,
                        .delay = 13, .jitter = 14, .score = 15, .new_jank = 16, .new_present = 17,
                        .debugging = 18, .fence = 19},
};

static const TrackKind timeline_kinds[] = {
    {"android_expected_frame_timeline", "Expected Timeline", TRACK_OF_PROCESS},
    {"android_actual_frame_timeline", "Actual Timeline", TRACK_OF_PROCESS},
};

static const Stat stat_malformed = {"frame_timeline_event_parser_errors", SEVERITY_INFO,
                                    "frame events without a usable time, token or process"};
static const Stat stat_unpaired = {"frame_timeline_unpaired_end_event", SEVERITY_INFO,
                                   "ends of frames whose start was not recorded"};

#define FRAME_KEYS(X)                                                                              \
    X(display_token, "Display frame token")                                                        \
    X(surface_token, "Surface frame token")                                                        \
    X(layer, "Layer name")                                                                         \
    X(present, "Present type")                                                                     \
    X(on_time, "On time finish")                                                                   \
    X(gpu, "GPU composition")                                                                      \
    X(jank, "Jank type")                                                                           \
    X(severity, "Jank severity type")                                                              \
    X(score, "Jank Severity Score")                                                                \
    X(prediction, "Prediction type")                                                               \
    X(tag, "Jank tag")                                                                             \
    X(delay, "Present Delay (ms)")                                                                 \
    X(new_present, "Present type (experimental)")                                                  \
    X(new_jank, "Jank type (experimental)")                                                        \
    X(new_tag, "Jank tag (experimental)")                                                          \
    X(jitter, "Vsync Resynced Jitter (ms)")                                                        \
    X(debugging, "Jank Metadata (debugging only)")                                                 \
    X(fence, "Latched fence state")                                                                \
    X(unsignaled, "Latched unsignaled count")                                                      \
    X(addressable, "Addressable unsignaled latch count")                                           \
    X(is_buffer, "Is Buffer?")

/* An app's frame that waits for the display frame that shows it. */
typedef struct {
    RowId slice;
    uint32_t next; /* With the same display token, counted from 1. */
} WaitingFrame;

/* The entries of one frame come close together, and are all named after its token. */
enum { RECENT_TOKEN_COUNT = 64 };

typedef struct {
    int64_t token;
    StrId name;
} RecentToken;

typedef struct {
    Trackers *trackers;
    Literals literals;
    SliceArgs *args;
    struct {
        FRAME_KEYS(WORD_FIELD)
    } keys;
    Out *text;
    IntMap jank_names; /* By bits. */
    RecentToken recent_tokens[RECENT_TOKEN_COUNT];
    VEC(uint32_t) lanes_plus_one; /* By process, and then by whether they are actual. */
    IntMap open;                  /* From cookie to LaneGroup. */
    IntMap expected;              /* The app frames seen, by process and token. */
    IntMap first_waiting;
    VEC(WaitingFrame) waiting;
} Frames;

static void *start(TraceContext *trace)
{
    Frames *frames = ARENA_NEW(trace->arena, Frames);
    frames->trackers = trace->trackers;
    frames->literals = (Literals){trace->arena, trace->model};
    frames->args = slice_args_new(trace->arena, trace->model);
    frames->text = out_to_memory(trace->arena);
    WORDS_INTERN(trace->model, &frames->keys, FRAME_KEYS);
    return frames;
}

/* The first name also stands for values past the last. */
static StrId name_value(Frames *frames, uint64_t value, const char *const *names, size_t count)
{
    return literals_intern(&frames->literals, names[value < count ? value : 0]);
}

static StrId name_token(Frames *frames, int64_t token)
{
    RecentToken *recent = &frames->recent_tokens[(uint64_t)token % RECENT_TOKEN_COUNT];
    if (recent->token != token || !recent->name.index) {
        frames->text->len = 0;
        out_int(frames->text, token);
        *recent =
            (RecentToken){token, model_intern(frames->trackers->model, out_contents(frames->text))};
    }
    return recent->name;
}

static StrId name_jank(Frames *frames, uint32_t bits)
{
    const uint64_t *known = intmap_find(&frames->jank_names, bits);
    if (LIKELY(known))
        return (StrId){(uint32_t)*known};
    frames->text->len = 0;
    jank_write_names(frames->text, bits);
    StrId name = model_intern(frames->trackers->model, out_contents(frames->text));
    intmap_put(frames->trackers->arena, &frames->jank_names, bits, name.index);
    return name;
}

typedef struct {
    StrId present, jank, tag;
} VerdictNames;

static VerdictNames name_verdict(Frames *frames, const FrameLayout *layout, uint64_t present,
                                 uint32_t jank)
{
    static const char *const presents[] = {"Unspecified Present", "On-time Present",
                                           "Late Present",        "Early Present",
                                           "Dropped Frame",       "Unknown Present"};
    VerdictNames names = {.present = name_value(frames, present, presents, COUNT_OF(presents))};
    names.jank = name_jank(frames, jank);
    names.tag = literals_intern(
        &frames->literals, layout->layer ? jank_tag_of_app_frame(jank, present == PRESENT_DROPPED)
                                         : jank_tag_of_display_frame(jank));
    return names;
}

static void read_outcome(Frames *frames, const Message *frame, const FrameLayout *layout,
                         FrameTimelineRow *row)
{
    static const char *const predictions[] = {"Unspecified Prediction", "Valid Prediction",
                                              "Expired Prediction", "Unknown Prediction"};
    static const char *const severities[] = {"Unknown", "None", "Partial", "Full"};
    uint32_t jank = message_u32(frame, layout->jank);
    VerdictNames names = name_verdict(frames, layout, message_uint(frame, layout->present), jank);
    uint64_t severity = message_has(frame, layout->severity) ? message_uint(frame, layout->severity)
                                                             : jank == JANK_NONE;
    row->present_type = names.present;
    row->prediction_type = name_value(frames, message_uint(frame, layout->prediction), predictions,
                                      COUNT_OF(predictions));
    row->jank_severity_type = name_value(frames, severity, severities, COUNT_OF(severities));
    row->on_time_finish = message_uint(frame, layout->on_time) != 0;
    row->gpu_composition = message_uint(frame, layout->gpu) != 0;
    row->jank_bits = jank;
    row->jank_type = names.jank;
    row->jank_tag = names.tag;
}

/* What only the newest versions of SurfaceFlinger say of an actual frame. Returns how many. */
static size_t newer_args(Frames *frames, const Message *frame, const FrameLayout *layout, Arg *args)
{
    static const char *const fences[] = {"Unknown", "Latched Signaled", "Latched Unsignaled",
                                         "Delayed Latch Fence Unsignaled"};
    VerdictNames names = name_verdict(frames, layout, message_uint(frame, layout->new_present),
                                      message_u32(frame, layout->new_jank));
    size_t count = 0;
    args[count++] = arg_text(frames->keys.new_present, names.present);
    args[count++] = arg_text(frames->keys.new_jank, names.jank);
    args[count++] = arg_text(frames->keys.new_tag, names.tag);
    args[count++] = arg_real(frames->keys.debugging, message_float(frame, layout->debugging));
    if (layout->jitter)
        args[count++] = arg_real(frames->keys.jitter, message_float(frame, layout->jitter));
    if (layout->fence && message_has(frame, layout->fence))
        args[count++] =
            arg_text(frames->keys.fence, name_value(frames, message_uint(frame, layout->fence),
                                                    fences, COUNT_OF(fences)));
    if (layout->unsignaled && message_has(frame, layout->unsignaled))
        args[count++] = arg_int(frames->keys.unsignaled, message_int(frame, layout->unsignaled));
    if (layout->addressable && message_has(frame, layout->addressable))
        args[count++] = arg_int(frames->keys.addressable, message_int(frame, layout->addressable));
    return count;
}

static size_t frame_args(Frames *frames, const Message *frame, const FrameLayout *layout,
                         const FrameTimelineRow *row, Arg *args)
{
    size_t count = 0;
    args[count++] = arg_int(frames->keys.display_token, row->display_frame_token);
    if (layout->layer) {
        args[count++] = arg_int(frames->keys.surface_token, row->surface_frame_token);
        args[count++] = arg_text(frames->keys.layer, row->layer_name);
    }
    if (!layout->is_actual)
        return count;
    args[count++] = arg_text(frames->keys.present, row->present_type);
    args[count++] = arg_int(frames->keys.on_time, row->on_time_finish);
    args[count++] = arg_int(frames->keys.gpu, row->gpu_composition);
    args[count++] = arg_text(frames->keys.jank, row->jank_type);
    args[count++] = arg_text(frames->keys.severity, row->jank_severity_type);
    args[count++] = arg_real(frames->keys.score, message_float(frame, layout->score));
    args[count++] = arg_text(frames->keys.prediction, row->prediction_type);
    args[count++] = arg_text(frames->keys.tag, row->jank_tag);
    args[count++] = arg_real(frames->keys.delay, message_float(frame, layout->delay));
    if (layout->is_buffer) {
        const char *answer = message_uint(frame, layout->is_buffer) ? "Yes" : "No";
        if (!message_has(frame, layout->is_buffer))
            answer = "Unspecified";
        args[count++] =
            arg_text(frames->keys.is_buffer, literals_intern(&frames->literals, answer));
    }
    return count + newer_args(frames, frame, layout, args + count);
}

static void link_to_display(Frames *frames, const FrameTimelineRow *row)
{
    Arena *arena = frames->trackers->arena;
    uint64_t token = (uint64_t)row->display_frame_token;
    if (row->surface_frame_token != CELL_NULL) {
        uint64_t *first = intmap_slot(arena, &frames->first_waiting, token, NULL);
        VEC_PUSH(arena, &frames->waiting, (WaitingFrame){row->slice_id, (uint32_t)*first});
        *first = frames->waiting.len;
        return;
    }
    for (uint64_t at = intmap_get(&frames->first_waiting, token, 0); at;
         at = frames->waiting.items[at - 1].next)
        flows_link(frames->trackers->model, frames->waiting.items[at - 1].slice, row->slice_id);
    intmap_remove(&frames->first_waiting, token);
}

static LaneGroup lanes_of(Frames *frames, Upid upid, bool is_actual)
{
    size_t at = (size_t)upid * COUNT_OF(timeline_kinds) + is_actual;
    VEC_EXTEND_TO(frames->trackers->arena, &frames->lanes_plus_one, at + 1);
    uint32_t *known = &frames->lanes_plus_one.items[at];
    if (UNLIKELY(*known == 0)) {
        TrackKey key = {&timeline_kinds[is_actual], upid};
        *known = tracks_lanes(frames->trackers->tracks, key).index + 1;
    }
    return (LaneGroup){*known - 1};
}

static void begin_frame(Frames *frames, int64_t ts, const Message *frame, const FrameLayout *layout)
{
    Trackers *trackers = frames->trackers;
    Model *model = trackers->model;
    int64_t cookie = message_int(frame, FRAME_COOKIE), token = message_int(frame, FRAME_TOKEN);
    FrameTimelineRow row = frame_timeline_blank();
    row.is_actual = layout->is_actual;
    row.upid = threads_get_process(trackers->threads, message_u32(frame, layout->pid));
    row.display_frame_token = message_int(frame, layout->display_token);
    LaneGroup lanes = lanes_of(frames, row.upid, layout->is_actual);
    intmap_put(trackers->arena, &frames->open, (uint64_t)cookie, lanes.index);
    if (layout->layer) {
        /* An app with several layers has one expectation for them all. */
        bool is_new = true;
        if (!layout->is_actual)
            intmap_slot(trackers->arena, &frames->expected, hash_combine(row.upid, (uint64_t)token),
                        &is_new);
        if (!is_new)
            return;
        row.surface_frame_token = token;
        if (message_has(frame, layout->layer))
            row.layer_name = model_intern(model, message_bytes(frame, layout->layer));
    }
    if (layout->is_actual)
        read_outcome(frames, frame, layout, &row);

    SliceEvent event = {ts, tracks_group_begin(trackers->tracks, lanes, cookie)};
    event.name = name_token(frames, token);
    row.slice_id = slices_begin(trackers->slices, &event);
    if (row.slice_id == NO_ROW)
        return;
    Arg args[MAX_FRAME_ARGS];
    slice_args_set(frames->args, row.slice_id, args, frame_args(frames, frame, layout, &row, args));
    frame_timeline_append(model, &row);
    if (layout->is_actual)
        link_to_display(frames, &row);
}

static void end_frame(Frames *frames, int64_t ts, int64_t cookie)
{
    const uint64_t *open = intmap_find(&frames->open, (uint64_t)cookie);
    if (!open) {
        stats_add(frames->trackers->model, &stat_unpaired, 1);
        return;
    }
    LaneGroup lanes = {(uint32_t)*open};
    intmap_remove(&frames->open, (uint64_t)cookie);
    slices_end(frames->trackers->slices,
               &(SliceEvent){ts, tracks_group_end(frames->trackers->tracks, lanes, cookie)});
}

static void replay(void *state, const Queued *queued)
{
    Frames *frames = state;
    ProtoReader reader = proto_reader(queued->payload);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number < EXPECTED_DISPLAY || field.number > FRAME_END)
            continue;
        Message frame;
        message_read(&frame, field.bytes);
        bool usable =
            queued->ts >= 0 && queued->ts < LATEST_FRAME_TIME && message_has(&frame, FRAME_COOKIE);
        if (usable && field.number == FRAME_END)
            end_frame(frames, queued->ts, message_int(&frame, FRAME_COOKIE));
        else if (usable && message_has(&frame, FRAME_TOKEN) &&
                 message_has(&frame, layouts[field.number].pid) &&
                 message_has(&frame, layouts[field.number].display_token))
            begin_frame(frames, queued->ts, &frame, &layouts[field.number]);
        else
            stats_add(frames->trackers->model, &stat_malformed, 1);
    }
}

static void finish(void *state)
{
    slice_args_flush(((Frames *)state)->args);
}

const PacketModule frame_timeline_module = {
    .fields = {PACKET_FRAME_TIMELINE},
    .start = start,
    .replay = replay,
    .finish = finish,
};
