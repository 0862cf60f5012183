/* Wakelocks, and the steps of suspending and resuming the system and its devices. */
#include "base/out.h"
#include "import/kernel/kernel_event.h"

static const TrackKind wakelock_kind = {"wakesource_wakelock", "Wakelock(%s)",
                                        .label_key = "wakelock_event"};
static const TrackKind step_kind = {"suspend_resume", "Suspend/Resume Latency"};
static const TrackKind suspended_kind = {"suspend_resume_minimal", "Suspend/Resume Minimal"};

static const TrackKind device_kind = {"linux_rpm", NULL, .label_key = "linux_device"};

typedef struct {
    Out *text;
    IntMap holders; /* Of each wakelock, by its track. */
    StrId entering; /* The suspend_enter step, while it is open. */
    bool is_freezing;
} Power;

static uint64_t *holders_of(const KernelEvent *event, SliceEvent *slice)
{
    enum { NAME = 1 };
    Power *power = event->state;
    RowId track = tracks_get(event->trackers->tracks,
                             (TrackKey){&wakelock_kind, .label = event_text(event, NAME)});
    *slice = (SliceEvent){event->ts, track, track_name(event->model, track)};
    return intmap_slot(event->trackers->arena, &power->holders, track, NULL);
}

static void on_wakelock_taken(const KernelEvent *event)
{
    SliceEvent slice;
    if (++*holders_of(event, &slice) == 1)
        slices_begin(event->trackers->slices, &slice);
}

static void on_wakelock_released(const KernelEvent *event)
{
    SliceEvent slice;
    uint64_t *holders = holders_of(event, &slice);
    if (*holders && --*holders == 0)
        slices_end(event->trackers->slices, &slice);
}

static void begin_step(const KernelEvent *event, StrId name, const char *type)
{
    Model *model = event->model;
    Arg args[] = {
        arg_unsigned(model_intern(model, BYTES("utid")), event->utid),
        arg_text(model_intern(model, BYTES("event_type")), model_intern_cstring(model, type)),
        arg_unsigned(model_intern(model, BYTES("cpu")), event->cpu),
    };
    RowId track = tracks_lane_begin(event->trackers->tracks, (TrackKey){&step_kind}, name.index);
    slices_begin(event->trackers->slices,
                 &(SliceEvent){event->ts, track, name, NO_STR, args, COUNT_OF(args)});
}

static void end_step(const KernelEvent *event, StrId name)
{
    RowId track = tracks_lane_end(event->trackers->tracks, (TrackKey){&step_kind}, name.index);
    slices_end(event->trackers->slices, &(SliceEvent){event->ts, track});
}

static void on_suspend_step(const KernelEvent *event)
{
    enum { ACTION = 1, VALUE = 2, IS_START = 3 };
    Power *power = event->state;
    Bytes action = message_bytes(&event->fields, ACTION);
    /* That step's value is a CPU, which need not be the same at both ends. */
    int32_t value = bytes_is(action, "timekeeping_freeze") ? 0 : message_i32(&event->fields, VALUE);
    power->text->len = 0;
    out_printf(power->text, "%.*s(%d)", BYTES_ARG(action), value);
    StrId name = model_intern(event->model, out_contents(power->text));
    bool is_start = event_uint(event, IS_START);
    if (is_start)
        begin_step(event, name, "Main Kernel Suspend Event");
    else
        end_step(event, name);

    if (bytes_is(action, "suspend_enter")) {
        power->entering = is_start ? name : NO_STR;
        power->is_freezing = false;
    } else if (is_start && bytes_is(action, "freeze_processes")) {
        power->is_freezing = true;
    } else if (!is_start && power->is_freezing && bytes_is(action, "thaw_processes")) {
        /* When freezing fails, the kernel thaws without ever ending suspend_enter. */
        end_step(event, power->entering);
        power->entering = NO_STR;
    }
}

static StrId callback_name(const KernelEvent *event)
{
    enum { DEVICE = 1, DRIVER = 2 };
    Out *text = ((Power *)event->state)->text;
    text->len = 0;
    out_printf(text, "%.*s %.*s", BYTES_ARG(message_bytes(&event->fields, DEVICE)),
               BYTES_ARG(message_bytes(&event->fields, DRIVER)));
    return model_intern(event->model, out_contents(text));
}

static void on_callback_start(const KernelEvent *event)
{
    begin_step(event, callback_name(event), "Device PM Suspend Event");
}

static void on_callback_end(const KernelEvent *event)
{
    end_step(event, callback_name(event));
}

/* A device's state lasts until its next one, and being suspended is shown as a gap. */
static void on_device_state(const KernelEvent *event)
{
    enum { DEVICE = 1, STATUS = 2 };
    static const char *const names[] = {"Active", "Resuming", NULL, "Suspending"};
    uint32_t status = event_u32(event, STATUS);
    SliceEvent slice = {event->ts,
                        tracks_get(event->trackers->tracks,
                                   (TrackKey){&device_kind, .label = event_text(event, DEVICE)})};
    slices_end(event->trackers->slices, &slice);
    slice.name = model_intern_cstring(event->model,
                                      status < COUNT_OF(names) ? names[status] : "Invalid State");
    if (slice.name.index)
        slices_begin(event->trackers->slices, &slice);
}

static void on_suspended(const KernelEvent *event)
{
    enum { IS_START = 1 };
    SliceEvent slice = {event->ts, tracks_get(event->trackers->tracks, (TrackKey){&suspended_kind}),
                        model_intern(event->model, BYTES("Suspended"))};
    (event_uint(event, IS_START) ? slices_begin : slices_end)(event->trackers->slices, &slice);
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    Power *power = ARENA_NEW(trackers->arena, Power);
    power->text = out_to_memory(trackers->arena);
    routes[FTRACE_WAKEUP_SOURCE_ACTIVATE] = (KernelRoute){on_wakelock_taken, power};
    routes[FTRACE_WAKEUP_SOURCE_DEACTIVATE] = (KernelRoute){on_wakelock_released, power};
    routes[FTRACE_SUSPEND_RESUME] = (KernelRoute){on_suspend_step, power};
    routes[FTRACE_DEVICE_PM_CALLBACK_START] = (KernelRoute){on_callback_start, power};
    routes[FTRACE_DEVICE_PM_CALLBACK_END] = (KernelRoute){on_callback_end, power};
    routes[FTRACE_RPM_STATUS].handle = on_device_state;
    routes[FTRACE_SUSPEND_RESUME_MINIMAL].handle = on_suspended;
}

const KernelGroup kernel_power_events = {start};
