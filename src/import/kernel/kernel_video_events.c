/* The buffers of cameras and video codecs: V4L2's, and those of virtio's video device. */
#include "import/arg_writer.h"
#include "import/kernel/kernel_event.h"

enum { BUFFER_INDEX = 4, BUFFER_DEVICE = 5, BUFFER_SEQUENCE = 6, BUFFER_TYPE = 18 };

static const TrackKind queue_kind = {"virtio_video_queue_event", "virtio_video stream #%n %s",
                                     .label_key = "virtio_queue_type",
                                     .number_key = "virtio_stream_id"};
static const TrackKind command_kind = {"virtio_video_command", "virtio_video stream #%n %s",
                                       .label_key = "direction", .number_key = "virtio_stream_id"};

static const Words buffer_types = {
    .names = "VIDEO_CAPTURE VIDEO_OUTPUT VIDEO_OVERLAY VBI_CAPTURE VBI_OUTPUT SLICED_VBI_CAPTURE "
             "SLICED_VBI_OUTPUT VIDEO_OUTPUT_OVERLAY VIDEO_CAPTURE_MPLANE VIDEO_OUTPUT_MPLANE "
             "SDR_CAPTURE SDR_OUTPUT META_CAPTURE META_OUTPUT",
    .first = 1};
static const Words queue_types = {.names = "INPUT OUTPUT", .first = 0x100};
static const Words commands = {
    .names = "QUERY_CAPABILITY STREAM_CREATE STREAM_DESTROY STREAM_DRAIN RESOURCE_CREATE "
             "RESOURCE_QUEUE RESOURCE_DESTROY_ALL QUEUE_CLEAR GET_PARAMS SET_PARAMS QUERY_CONTROL "
             "GET_CONTROL SET_CONTROL GET_PARAMS_EXT SET_PARAMS_EXT",
    .first = 0x100};

typedef struct {
    ArgWriter args;
    IntMap queuing_slices; /* By device, type and index. */
} Video;

static RowId add_buffer_call(const KernelEvent *event, const char *call)
{
    static const NamedField fields[] = {{1, "bytesused"},
                                        {3, "flags"},
                                        {BUFFER_INDEX, "index"},
                                        {BUFFER_DEVICE, "minor"},
                                        {BUFFER_SEQUENCE, "sequence"},
                                        {17, "timestamp"},
                                        {BUFFER_TYPE, "type", FORM_WORD, .words = &buffer_types},
                                        {0}};
    ArgWriter *args = &((Video *)event->state)->args;
    arg_writer_message(args, fields, &event->fields);
    SliceEvent slice = arg_writer_slice(
        args, event->ts, tracks_of_thread(event->trackers->tracks, event->utid),
        arg_writer_format(args, "VIDIOC_%s minor=%u seq=%u type=%u index=%u", call,
                          event_u32(event, BUFFER_DEVICE), event_u32(event, BUFFER_SEQUENCE),
                          event_u32(event, BUFFER_TYPE), event_u32(event, BUFFER_INDEX)));
    slice.category = model_intern(event->model, BYTES("Video 4 Linux 2"));
    return slices_complete(event->trackers->slices, &slice, 0);
}

static uint64_t buffer_of(const KernelEvent *event)
{
    return hash_combine(intmap_pair(event_u32(event, BUFFER_DEVICE), event_u32(event, BUFFER_TYPE)),
                        event_u32(event, BUFFER_INDEX));
}

static void on_buffer_queued(const KernelEvent *event)
{
    Video *video = event->state;
    intmap_put(video->args.arena, &video->queuing_slices, buffer_of(event),
               add_buffer_call(event, "QBUF"));
}

static void on_buffer_dequeued(const KernelEvent *event)
{
    Video *video = event->state;
    flows_link(event->model, (RowId)intmap_get(&video->queuing_slices, buffer_of(event), NO_ROW),
               add_buffer_call(event, "DQBUF"));
    intmap_remove(&video->queuing_slices, buffer_of(event));
}

static StrId word_of(const KernelEvent *event, const Words *words, uint32_t field)
{
    StrId word = arg_writer_word(&((Video *)event->state)->args, words, event_u32(event, field));
    return word.index ? word : model_intern(event->model, BYTES("Unknown"));
}

enum { RESOURCE_QUEUE = 5, RESOURCE_ID = 6, RESOURCE_STREAM = 7 };

static TrackKey queue_of(const KernelEvent *event)
{
    return (TrackKey){.kind = &queue_kind,
                      .label = word_of(event, &queue_types, RESOURCE_QUEUE),
                      .number = event_u32(event, RESOURCE_STREAM)};
}

static void on_resource_queued(const KernelEvent *event)
{
    uint32_t id = event_u32(event, RESOURCE_ID);
    SliceEvent slice = {.ts = event->ts,
                        .track = tracks_lane_begin(event->trackers->tracks, queue_of(event), id),
                        .name =
                            arg_writer_format(&((Video *)event->state)->args, "Resource #%u", id)};
    slices_begin(event->trackers->slices, &slice);
}

static void on_resource_done(const KernelEvent *event)
{
    static const NamedField fields[] = {
        {1, "data_size0"},
        {2, "data_size1"},
        {3, "data_size2"},
        {4, "data_size3"},
        {RESOURCE_QUEUE, "queue_type", FORM_WORD, .words = &queue_types},
        {RESOURCE_ID, "resource_id"},
        {RESOURCE_STREAM, "stream_id"},
        {8, "timestamp", FORM_UINT},
        {0}};
    ArgWriter *args = &((Video *)event->state)->args;
    RowId track =
        tracks_lane_end(event->trackers->tracks, queue_of(event), event_u32(event, RESOURCE_ID));
    arg_writer_message(args, fields, &event->fields);
    SliceEvent slice = arg_writer_slice(args, event->ts, track, NO_STR);
    slices_end(event->trackers->slices, &slice);
}

/* The events have no length, so they are instants. */
static void on_command(const KernelEvent *event)
{
    enum { STREAM = 1, TYPE = 2 };
    TrackKey key = {.kind = &command_kind,
                    .label = model_intern_cstring(event->model, event->rule),
                    .number = event_u32(event, STREAM)};
    SliceEvent slice = {.ts = event->ts,
                        .track = tracks_get(event->trackers->tracks, key),
                        .name = word_of(event, &commands, TYPE)};
    slices_complete(event->trackers->slices, &slice, 0);
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    Video *video = ARENA_NEW(trackers->arena, Video);
    video->args = arg_writer_new(trackers->arena, trackers->model);
    routes[FTRACE_V4L2_QBUF] = (KernelRoute){on_buffer_queued, video};
    routes[FTRACE_V4L2_DQBUF] = (KernelRoute){on_buffer_dequeued, video};
    routes[FTRACE_VIRTIO_VIDEO_RESOURCE_QUEUE] = (KernelRoute){on_resource_queued, video};
    routes[FTRACE_VIRTIO_VIDEO_RESOURCE_QUEUE_DONE] = (KernelRoute){on_resource_done, video};
    routes[FTRACE_VIRTIO_VIDEO_CMD] = (KernelRoute){on_command, video, "Requests"};
    routes[FTRACE_VIRTIO_VIDEO_CMD_DONE] = (KernelRoute){on_command, video, "Responses"};
}

const KernelGroup kernel_video_events = {start};
