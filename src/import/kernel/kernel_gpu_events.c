/* The work of a GPU as its driver tells it: DRM's scheduler, Android's work periods, Adreno's
 * command batches, Mali's power and virtio's commands.
 *
 * Periods and batches are reported once they are over, so their slices are the only ones that may
 * start before the slice that precedes them in the table. They have tracks of their own. */
#include "import/arg_writer.h"
#include "import/kernel/kernel_event.h"

static const TrackKind ring_kind = {"drm_sched_ring", "sched-%s", .label_key = "name"};
static const TrackKind period_kind = {"android_gpu_work_period", NULL, TRACK_OF_GPU,
                                      .number_key = "uid"};
static const TrackKind batch_kind = {"adreno_gpu_cmdbatch", "%s", .label_key = "name"};
static const TrackKind virtio_kind = {"virtgpu_queue_event", "Virtgpu %s Queue",
                                      .label_key = "virtgpu_name"};
static const TrackKind virtio_free_kind = {"virtgpu_num_free", "Virtgpu %s Free", TRACK_GLOBAL,
                                           true, "virtgpu_name"};
static const TrackKind virtio_latency_kind = {"virtgpu_latency", "Virtgpu %s Latency", TRACK_GLOBAL,
                                              true, "virtgpu_name"};

static const Stat stat_untimed = {"gpu_work_untimed", SEVERITY_DATA_LOSS,
                                  "periods of GPU work whose times are impossible or on an unknown "
                                  "clock"};

/* Before Linux 6.17 a job has an id and its fence an address. Since then it has only its fence's
 * context and number. */
typedef struct {
    const NamedField *identity;
    uint8_t ring, fence[2];
} JobLayout;

static const NamedField old_identity[] = {{4, "gpu sched job", FORM_UINT}, {0}};
static const NamedField new_identity[] = {
    {5, "fence context", FORM_UINT}, {6, "fence seqno", FORM_UINT}, {0}};
static const JobLayout old_job = {old_identity, .ring = 6, .fence = {2}};
static const JobLayout new_job = {new_identity, .ring = 1, .fence = {5, 6}};
static const JobLayout old_done = {.fence = {1}}, new_done = {.fence = {1, 2}};

typedef struct {
    uint64_t fence;
    ArgSetId args;
    RowId queued_by;
} Job;

/* The hardware takes several jobs at once, and runs them in order. */
typedef struct {
    RowId track;
    VEC(Job) jobs;
    size_t front;
} Ring;

/* When the GPU's own counter read `ticks`. */
typedef struct {
    int64_t ts;
    uint64_t ticks;
} GpuMoment;

typedef struct {
    ArgWriter args;
    IntMap ring_of_track, ring_of_fence;
    IntMap queuing_slices; /* By fence. */
    IntMap submitters;     /* Threads, by Adreno context and batch. */
    GpuMoment moment;
    bool has_moment;
    IntMap command_starts; /* By virtio queue and number. */
} Gpus;

static uint64_t fence_of(const KernelEvent *event)
{
    const JobLayout *layout = event->rule;
    return hash_combine(event_uint(event, layout->fence[0]), event_uint(event, layout->fence[1]));
}

static void on_job_queued(const KernelEvent *event)
{
    Gpus *gpus = event->state;
    const JobLayout *layout = event->rule;
    arg_writer_text(&gpus->args, "gpu sched ring", event_text(event, layout->ring));
    arg_writer_message(&gpus->args, layout->identity, &event->fields);
    SliceEvent slice = arg_writer_slice(&gpus->args, event->ts,
                                        tracks_of_thread(event->trackers->tracks, event->utid),
                                        model_intern(event->model, BYTES("drm_sched_job_queue")));
    intmap_put(gpus->args.arena, &gpus->queuing_slices, fence_of(event),
               slices_complete(event->trackers->slices, &slice, 0));
}

static void begin_front(const KernelEvent *event, const Ring *ring)
{
    Gpus *gpus = event->state;
    Job job = ring->jobs.items[ring->front];
    Arg arg;
    for (ArgReader reader = args_read(event->model, job.args); args_next(&reader, &arg);)
        VEC_PUSH(gpus->args.arena, &gpus->args.list, arg);
    SliceEvent slice = arg_writer_slice(&gpus->args, event->ts, ring->track,
                                        model_intern(event->model, BYTES("job")));
    flows_link(event->model, job.queued_by, slices_begin(event->trackers->slices, &slice));
}

static void on_job_run(const KernelEvent *event)
{
    Gpus *gpus = event->state;
    Arena *arena = gpus->args.arena;
    const JobLayout *layout = event->rule;
    RowId track =
        tracks_get(event->trackers->tracks,
                   (TrackKey){.kind = &ring_kind, .label = event_text(event, layout->ring)});
    uint64_t *slot = intmap_slot(arena, &gpus->ring_of_track, track, NULL);
    if (!*slot)
        *slot = (uintptr_t)ARENA_NEW(arena, Ring);
    Ring *ring = (Ring *)(uintptr_t)*slot;
    ring->track = track;
    arg_writer_message(&gpus->args, layout->identity, &event->fields);
    Job job = {.fence = fence_of(event),
               .args = arg_writer_take(&gpus->args),
               .queued_by = (RowId)intmap_get(&gpus->queuing_slices, fence_of(event), NO_ROW)};
    intmap_remove(&gpus->queuing_slices, job.fence);
    intmap_put(arena, &gpus->ring_of_fence, job.fence, (uintptr_t)ring);
    VEC_PUSH(arena, &ring->jobs, job);
    if (ring->jobs.len == 1)
        begin_front(event, ring);
}

/* A job that is done takes those before it along: their own ends were lost. */
static void on_job_done(const KernelEvent *event)
{
    Gpus *gpus = event->state;
    uint64_t fence = fence_of(event);
    Ring *ring = (Ring *)(uintptr_t)intmap_get(&gpus->ring_of_fence, fence, 0);
    if (!ring || ring->jobs.len == 0)
        return;
    slices_end(event->trackers->slices, &(SliceEvent){.ts = event->ts, .track = ring->track});
    for (bool is_past = false; !is_past && ring->front < ring->jobs.len; ring->front++) {
        is_past = ring->jobs.items[ring->front].fence == fence;
        intmap_remove(&gpus->ring_of_fence, ring->jobs.items[ring->front].fence);
    }
    if (ring->front < ring->jobs.len)
        begin_front(event, ring);
    else
        ring->jobs.len = ring->front = 0;
}

static bool is_possible(int64_t ts, int64_t dur)
{
    return ts >= 0 && dur >= 0 && dur <= INT64_MAX - ts;
}

static void on_work_period(const KernelEvent *event)
{
    enum { GPU = 1, UID, START, END, ACTIVE };
    Gpus *gpus = event->state;
    int64_t ts, dur = wrapping_sub(event_int(event, END), event_int(event, START));
    if (!event->clocks ||
        !clocks_convert(event->clocks, TRACE_CLOCK_MONOTONIC_RAW, event_int(event, START), &ts) ||
        !is_possible(ts, dur)) {
        stats_add(event->model, &stat_untimed, 1);
        return;
    }
    double share = dur ? (double)event_int(event, ACTIVE) / (double)dur : 0;
    TrackKey key = {
        .kind = &period_kind, .owner = event_u32(event, GPU), .number = event_u32(event, UID)};
    SliceEvent slice = {.ts = ts,
                        .track = tracks_get(event->trackers->tracks, key),
                        .name = arg_writer_format(&gpus->args, "%%%.2f", 100 * share)};
    RowId row = slices_complete(event->trackers->slices, &slice, dur);
    if (row != NO_ROW) {
        slice_set_thread_ts(event->model, row, ts);
        slice_set_thread_dur(event->model, row, event_int(event, ACTIVE));
    }
}

enum { BATCH_CONTEXT = 1, BATCH_NUMBER = 2 };

static uint64_t batch_of(const KernelEvent *event)
{
    return intmap_pair(event_u32(event, BATCH_CONTEXT), event_u32(event, BATCH_NUMBER));
}

static void on_batch_queued(const KernelEvent *event)
{
    Gpus *gpus = event->state;
    intmap_put(gpus->args.arena, &gpus->submitters, batch_of(event), event->utid);
}

static void on_batch_sync(const KernelEvent *event)
{
    enum { TICKS = 3 };
    Gpus *gpus = event->state;
    gpus->moment = (GpuMoment){.ts = event->ts, .ticks = event_uint(event, TICKS)};
    gpus->has_moment = true;
}

/* Adreno's counter runs at 19.2 MHz. */
static int64_t ns_of_ticks(uint64_t ticks)
{
    return (int64_t)(ticks * 625) / 12;
}

static void on_batch_retired(const KernelEvent *event)
{
    enum { START = 6, END = 7, PRIORITY = 8 };
    Gpus *gpus = event->state;
    Utid utid = (Utid)intmap_get(&gpus->submitters, batch_of(event), NO_ROW);
    intmap_remove(&gpus->submitters, batch_of(event));
    int64_t ts =
        wrapping_add(gpus->moment.ts, ns_of_ticks(event_uint(event, START) - gpus->moment.ticks));
    int64_t dur = ns_of_ticks(event_uint(event, END) - event_uint(event, START));
    if (!gpus->has_moment || !event_uint(event, START) || !is_possible(ts, dur)) {
        stats_add(event->model, &stat_untimed, 1);
        return;
    }
    Upid upid = utid == NO_ROW ? NO_ROW : threads_process_of(event->trackers->threads, utid);
    const char *app =
        model_cstring(event->model, upid == NO_ROW ? NO_STR : process_name(event->model, upid));
    TrackKey key = {.kind = &batch_kind,
                    .label = arg_writer_format(&gpus->args, "GPU %s%s(Ctx=%u, Prio=%u)", app,
                                               *app ? " " : "", event_u32(event, BATCH_CONTEXT),
                                               event_u32(event, PRIORITY))};
    SliceEvent slice = {.ts = ts,
                        .track = tracks_lane_for(event->trackers->tracks, key, ts, dur),
                        .name = model_intern(event->model, BYTES("GPU"))};
    slices_complete(event->trackers->slices, &slice, dur);
}

static StrId virtio_command_name(Gpus *gpus, uint32_t type)
{
    static const Words groups[] = {
        {.names = "GET_DISPLAY_INFO RESOURCE_CREATE_2D RESOURCE_UNREF SET_SCANOUT RESOURCE_FLUSH "
                  "TRANSFER_TO_HOST_2D RESOURCE_ATTACH_BACKING RESOURCE_DETACH_BACKING "
                  "GET_CAPSET_INFO GET_CAPSET GET_EDID RESOURCE_ASSIGN_UUID RESOURCE_CREATE_BLOB "
                  "SET_SCANOUT_BLOB",
         .first = 0x100},
        {.names = "CTX_CREATE CTX_DESTROY CTX_ATTACH_RESOURCE CTX_DETACH_RESOURCE "
                  "RESOURCE_CREATE_3D TRANSFER_TO_HOST_3D TRANSFER_FROM_HOST_3D SUBMIT_3D "
                  "RESOURCE_MAP_BLOB RESOURCE_UNMAP_BLOB",
         .first = 0x200},
        {.names = "UPDATE_CURSOR MOVE_CURSOR", .first = 0x300},
    };
    StrId name = NO_STR;
    for (size_t i = 0; i < COUNT_OF(groups) && !name.index; i++)
        name = arg_writer_word(&gpus->args, &groups[i], type);
    return name.index ? name : arg_writer_format(&gpus->args, "command %#x", type);
}

static void on_virtio_command(const KernelEvent *event, bool is_response)
{
    enum { QUEUE = 5, FREE = 6, NUMBER = 7, TYPE = 8 };
    Gpus *gpus = event->state;
    Trackers *trackers = event->trackers;
    bool is_cursor = bytes_is(message_bytes(&event->fields, QUEUE), "cursor");
    StrId queue = model_intern_cstring(event->model, is_cursor ? "Cursor" : "Control");
    TrackKey key = {.kind = &virtio_kind, .label = queue};
    uint32_t number = event_u32(event, NUMBER);
    uint64_t command = intmap_pair(is_cursor, number);
    trackers_count(trackers, event->ts, (TrackKey){.kind = &virtio_free_kind, .label = queue},
                   event_u32(event, FREE));
    if (!is_response) {
        intmap_put(gpus->args.arena, &gpus->command_starts, command, (uint64_t)event->ts);
        slices_begin(trackers->slices,
                     &(SliceEvent){.ts = event->ts,
                                   .track = tracks_lane_begin(trackers->tracks, key, number),
                                   .name = virtio_command_name(gpus, event_u32(event, TYPE))});
        return;
    }
    slices_end(
        trackers->slices,
        &(SliceEvent){.ts = event->ts, .track = tracks_lane_end(trackers->tracks, key, number)});
    int64_t start = (int64_t)intmap_get(&gpus->command_starts, command, 0);
    if (intmap_remove(&gpus->command_starts, command))
        trackers_count(trackers, event->ts,
                       (TrackKey){.kind = &virtio_latency_kind, .label = queue},
                       (double)wrapping_sub(event->ts, start));
}

static void on_virtio_request(const KernelEvent *event)
{
    on_virtio_command(event, false);
}

static void on_virtio_response(const KernelEvent *event)
{
    on_virtio_command(event, true);
}

static void on_mali_power(const KernelEvent *event)
{
    enum { NEW_STATE = 3 };
    static const TrackKind kind = {.type = "mali_gpu_power_state",
                                   .name = "mali_gpu_power_state",
                                   .scope = TRACK_GLOBAL,
                                   .is_counter = true};
    trackers_count(event->trackers, event->ts, (TrackKey){.kind = &kind},
                   (double)event_int(event, NEW_STATE));
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    Gpus *gpus = ARENA_NEW(trackers->arena, Gpus);
    gpus->args = arg_writer_new(trackers->arena, trackers->model);
    routes[FTRACE_DRM_SCHED_JOB] = (KernelRoute){on_job_queued, gpus, &old_job};
    routes[FTRACE_DRM_RUN_JOB] = (KernelRoute){on_job_run, gpus, &old_job};
    routes[FTRACE_DRM_SCHED_PROCESS_JOB] = (KernelRoute){on_job_done, gpus, &old_done};
    routes[FTRACE_DRM_SCHED_JOB_QUEUE] = (KernelRoute){on_job_queued, gpus, &new_job};
    routes[FTRACE_DRM_SCHED_JOB_RUN] = (KernelRoute){on_job_run, gpus, &new_job};
    routes[FTRACE_DRM_SCHED_JOB_DONE] = (KernelRoute){on_job_done, gpus, &new_done};
    routes[FTRACE_GPU_WORK_PERIOD] = (KernelRoute){on_work_period, gpus};
    routes[FTRACE_KGSL_ADRENO_CMDBATCH_QUEUED] = (KernelRoute){on_batch_queued, gpus};
    routes[FTRACE_KGSL_ADRENO_CMDBATCH_SYNC] = (KernelRoute){on_batch_sync, gpus};
    routes[FTRACE_KGSL_ADRENO_CMDBATCH_RETIRED] = (KernelRoute){on_batch_retired, gpus};
    routes[FTRACE_MALI_GPU_POWER_STATE] = (KernelRoute){on_mali_power};
    routes[FTRACE_VIRTIO_GPU_CMD_QUEUE] = (KernelRoute){on_virtio_request, gpus};
    routes[FTRACE_VIRTIO_GPU_CMD_RESPONSE] = (KernelRoute){on_virtio_response, gpus};
}

const KernelGroup kernel_gpu_events = {start};
