/* The way of each graphics buffer from its app through the GPU and SurfaceFlinger to the display:
 * an instant for each event, and a slice for each phase between them. */
#include "import/message.h"
#include "import/perfetto/module.h"

enum { FRAME_NUMBER = 1, EVENT_TYPE = 2, LAYER_NAME = 3, DURATION = 4, BUFFER_ID = 5 };
enum { DEQUEUE = 1, QUEUE = 2, ACQUIRE_FENCE = 4, LATCH = 5, PRESENT_FENCE = 8 };

static const TrackKind buffer_kind = {"graphics_frame_event", "%s", .label_key = "name"};

typedef enum { PHASE_NONE, PHASE_APP, PHASE_GPU, PHASE_COMPOSITOR } Phase;

typedef struct {
    Phase phase;
    RowId slice; /* Of that phase. */
    int64_t queued_ts, acquired_ts, latched_ts;
} Buffer;

typedef struct {
    Trackers *trackers;
    Out *text;
    IntMap buffers; /* By id and layer. */
    /* The event being read. */
    int64_t ts;
    Message event;
    StrId layer;
} Buffers;

static void *start(TraceContext *trace)
{
    Buffers *buffers = ARENA_NEW(trace->arena, Buffers);
    buffers->trackers = trace->trackers;
    buffers->text = out_to_memory(trace->arena);
    return buffers;
}

static StrId word(const Buffers *buffers, const char *text)
{
    return model_intern_cstring(buffers->trackers->model, text);
}

static StrId number_text(Buffers *buffers, int64_t number)
{
    buffers->text->len = 0;
    out_int(buffers->text, number);
    return model_intern(buffers->trackers->model, out_contents(buffers->text));
}

static RowId track_of(Buffers *buffers, const char *prefix, bool is_per_buffer)
{
    Out *name = buffers->text;
    name->len = 0;
    out_text(name, prefix);
    if (is_per_buffer)
        out_printf(name, "%u ", message_u32(&buffers->event, BUFFER_ID));
    out_bytes(name, message_bytes(&buffers->event, LAYER_NAME));
    StrId label = model_intern(buffers->trackers->model, out_contents(name));
    return tracks_get(buffers->trackers->tracks, (TrackKey){&buffer_kind, .label = label});
}

static Arg frame_arg(const Buffers *buffers)
{
    return arg_int(word(buffers, "frame_number"), message_u32(&buffers->event, FRAME_NUMBER));
}

static void add_instant(Buffers *buffers, const Buffer *buffer)
{
    static const char *const names[] = {
        "unspecified_event",
        "Dequeue",
        "Queue",
        "Post",
        "AcquireFenceSignaled",
        "Latch",
        "HWCCompositionQueued",
        "FallbackComposition",
        "PresentFenceSignaled",
        "ReleaseFenceSignaled",
        "Modify",
        "Detach",
        "Attach",
        "Cancel",
    };
    uint64_t type = message_uint(&buffers->event, EVENT_TYPE);
    Arg args[] = {
        frame_arg(buffers),
        arg_text(word(buffers, "layer_name"), buffers->layer),
        arg_int(word(buffers, "queue_to_acquire_time"),
                MAX_OF(wrapping_sub(buffer->acquired_ts, buffer->queued_ts), 0)),
        arg_int(word(buffers, "acquire_to_latch_time"),
                wrapping_sub(buffer->latched_ts, buffer->acquired_ts)),
        arg_int(word(buffers, "latch_to_present_time"),
                wrapping_sub(buffers->ts, buffer->latched_ts)),
    };
    SliceEvent event = {
        buffers->ts,
        track_of(buffers, "Buffer: ", true),
        word(buffers, message_has(&buffers->event, EVENT_TYPE) && type < COUNT_OF(names)
                          ? names[type]
                          : "unknown_event"),
        NO_STR,
        args,
        COUNT_OF(args)};
    slices_complete(buffers->trackers->slices, &event, message_int(&buffers->event, DURATION));
}

/* A phase is named after its frame, or after its time while the frame has no number. */
static RowId begin_slice(Buffers *buffers, RowId track)
{
    Arg args[] = {frame_arg(buffers), arg_text(word(buffers, "layer_name"), buffers->layer)};
    StrId name = number_text(buffers, args[0].integer ? args[0].integer : buffers->ts);
    return slices_begin(buffers->trackers->slices,
                        &(SliceEvent){buffers->ts, track, name, NO_STR, args, COUNT_OF(args)});
}

static void begin_phase(Buffers *buffers, Buffer *buffer, Phase phase)
{
    static const char *const prefixes[] = {
        [PHASE_APP] = "APP_", [PHASE_GPU] = "GPU_", [PHASE_COMPOSITOR] = "SF_"};
    /* The event that would have ended the app's phase and named its frame is missing. */
    if (buffer->phase == PHASE_APP) {
        Model *model = buffers->trackers->model;
        Arg no_frame = arg_int(word(buffers, "frame_number"), 0);
        slice_set_name(model, buffer->slice, number_text(buffers, 0));
        slices_add_args(buffers->trackers->slices,
                        &(SliceEvent){.ts = buffers->ts,
                                      .track = slice_track_id(model, buffer->slice),
                                      .args = &no_frame,
                                      .arg_count = 1});
    }
    buffer->slice = begin_slice(buffers, track_of(buffers, prefixes[phase], true));
    buffer->phase = buffer->slice == NO_ROW ? PHASE_NONE : phase;
}

static bool end_phase(Buffers *buffers, Buffer *buffer, Phase phase)
{
    if (buffer->phase != phase)
        return false;
    Arg frame = frame_arg(buffers);
    SliceEvent event = {buffers->ts, slice_track_id(buffers->trackers->model, buffer->slice),
                        .args = &frame, .arg_count = phase == PHASE_APP};
    slices_end(buffers->trackers->slices, &event);
    buffer->phase = PHASE_NONE;
    return true;
}

static void advance(Buffers *buffers, Buffer *buffer)
{
    Model *model = buffers->trackers->model;
    switch (message_uint(&buffers->event, EVENT_TYPE)) {
    case DEQUEUE:
        begin_phase(buffers, buffer, PHASE_APP);
        break;
    case QUEUE:
        buffer->queued_ts = buffers->ts;
        if (end_phase(buffers, buffer, PHASE_APP)) {
            slice_set_name(model, buffer->slice, number_text(buffers, frame_arg(buffers).integer));
            /* The GPU may have finished before the app queued the buffer. */
            if (buffer->acquired_ts > slice_ts(model, buffer->slice))
                break;
        }
        begin_phase(buffers, buffer, PHASE_GPU);
        break;
    case ACQUIRE_FENCE:
        buffer->acquired_ts = buffers->ts;
        end_phase(buffers, buffer, PHASE_GPU);
        break;
    case LATCH:
        buffer->latched_ts = buffers->ts;
        begin_phase(buffers, buffer, PHASE_COMPOSITOR);
        break;
    case PRESENT_FENCE: {
        end_phase(buffers, buffer, PHASE_COMPOSITOR);
        RowId display = track_of(buffers, "Display_", false);
        slices_end(buffers->trackers->slices, &(SliceEvent){buffers->ts, display});
        begin_slice(buffers, display);
        break;
    }
    default:
        break;
    }
}

static void replay(void *state, const Queued *queued)
{
    enum { BUFFER_EVENT = 1 };
    Buffers *buffers = state;
    Arena *arena = buffers->trackers->arena;
    const Message *event = &buffers->event;
    message_read(&buffers->event, proto_find(queued->payload, BUFFER_EVENT).bytes);
    if (!message_has(event, BUFFER_ID))
        return;
    buffers->ts = queued->ts;
    buffers->layer = model_intern(buffers->trackers->model, message_has(event, LAYER_NAME)
                                                                ? message_bytes(event, LAYER_NAME)
                                                                : BYTES("no_layer_name"));
    uint64_t *slot =
        intmap_slot(arena, &buffers->buffers,
                    intmap_pair(message_u32(event, BUFFER_ID), buffers->layer.index), NULL);
    if (*slot == 0)
        *slot = (uintptr_t)ARENA_NEW(arena, Buffer);
    Buffer *buffer = (Buffer *)(uintptr_t)*slot;
    advance(buffers, buffer);
    add_instant(buffers, buffer);
}

const PacketModule graphics_buffer_module = {
    .fields = {PACKET_GRAPHICS_FRAME},
    .start = start,
    .replay = replay,
};
