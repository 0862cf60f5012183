/* atrace's markers, the drivers' imitations of them, and the system calls that they nest with. */
#include "import/kernel/kernel_event.h"
#include "import/kernel/syscall_names.h"
#include "model/atrace.h"
#include "model/notes.h"

typedef struct {
    Trackers *trackers;
    VEC(StrId) syscalls; /* Their names, by number. */
    StrId write, signal_return, args_key, result_key;
    IntMap writing; /* Threads inside write(2). */
} Markers;

/* Where a driver's event keeps each part of a marker. Zero if it lacks the part. */
typedef struct {
    FtraceId id;
    uint8_t pid, name, phase, is_begin, value;
    bool pid_is_for_counters; /* Otherwise its pid is that of whoever was interrupted. */
} DriverMarker;

static const DriverMarker driver_markers[] = {
    {FTRACE_TRACING_MARK_WRITE, .pid = 1, .name = 2, .is_begin = 3},
    {FTRACE_SDE_TRACING_MARK_WRITE, .pid = 1, .name = 2, .phase = 3, .value = 4, .is_begin = 5},
    {FTRACE_DPU_TRACING_MARK_WRITE, .pid = 1, .name = 4, .phase = 5, .value = 6,
     .pid_is_for_counters = true},
    {FTRACE_G2D_TRACING_MARK_WRITE, .pid = 1, .name = 4, .phase = 5, .value = 6},
    {FTRACE_MALI_TRACING_MARK_WRITE, .name = 1, .pid = 2, .phase = 3, .value = 4},
    {FTRACE_LWIS_TRACING_MARK_WRITE, .phase = 2, .pid = 3, .name = 4, .value = 5},
    {FTRACE_SAMSUNG_TRACING_MARK_WRITE, .pid = 1, .name = 2, .phase = 4, .value = 5},
    {FTRACE_PANEL_WRITE_GENERIC, .pid = 1, .name = 4, .phase = 5, .value = 6},
};

static SliceEvent syscall_event(const KernelEvent *event, StrId name)
{
    return (SliceEvent){event->ts, tracks_of_thread(event->trackers->tracks, event->utid), name};
}

/* A marker is written from inside write(2), whose slice could not enclose the marker's. */
static void end_write(Markers *markers, int64_t ts, Utid utid)
{
    if (LIKELY(markers->writing.len == 0) || !intmap_remove(&markers->writing, utid))
        return;
    SliceEvent call = {ts, tracks_of_thread(markers->trackers->tracks, utid), markers->write};
    slices_end(markers->trackers->slices, &call);
}

void kernel_end_marker_write(const KernelRoute *routes, int64_t ts, Utid utid)
{
    end_write(routes[FTRACE_PRINT].state, ts, utid);
}

static void on_print(const KernelEvent *event)
{
    end_write(event->state, event->ts, event->utid);
    atrace_write(event->trackers->atrace, event->ts, event->tid,
                 message_bytes(&event->fields, PRINT_TEXT));
}

static void on_driver_marker(const KernelEvent *event)
{
    const DriverMarker *layout = event->rule;
    AtraceMarker marker = {
        .phase = (char)event_uint(event, layout->phase),
        .pid = event_u32(event, layout->pid),
        .name = message_bytes(&event->fields, layout->name),
        .value = event_int(event, layout->value),
    };
    if (marker.phase == 0 && message_has(&event->fields, layout->is_begin))
        marker.phase = event_uint(event, layout->is_begin) ? 'B' : 'E';
    if (!strchr("BECI", marker.phase))
        marker.phase = 0;
    if (layout->pid_is_for_counters && marker.phase != 'C')
        marker.pid = 0;
    atrace_apply(event->trackers->atrace, event->ts, event->tid, &marker);
}

/* The event that Qualcomm's kernels call "0". */
static void on_zero(const KernelEvent *event)
{
    enum { FLAGS = 1, NAME = 2, PID = 3, VALUE = 4 };
    enum { IS_BEGIN = 1, IS_END = 2, IS_COUNTER = 4 };
    uint64_t flags = event_uint(event, FLAGS);
    AtraceMarker marker = {
        .phase = (char)(flags & IS_BEGIN     ? 'B'
                        : flags & IS_END     ? 'E'
                        : flags & IS_COUNTER ? 'C'
                                             : 0),
        .pid = event_u32(event, PID),
        .name = message_bytes(&event->fields, NAME),
        .value = event_int(event, VALUE),
    };
    atrace_apply(event->trackers->atrace, event->ts, event->tid, &marker);
}

static StrId syscall_name(const KernelEvent *event)
{
    enum { NUMBER = 1 };
    Markers *markers = event->state;
    uint64_t number = event_uint(event, NUMBER);
    if (number >= SYSCALL_NUMBER_LIMIT)
        return NO_STR;
    VEC_EXTEND_TO(event->trackers->arena, &markers->syscalls, number + 1);
    StrId *name = &markers->syscalls.items[number];
    if (!name->index) {
        Arena *arena = event->trackers->arena;
        Bytes known = syscall_names_find(notes_text(event->model, METADATA_MACHINE), number);
        *name = model_intern_cstring(event->model,
                                     known.len ? arena_printf(arena, "sys_%.*s", BYTES_ARG(known))
                                               : arena_printf(arena, "sys_%d", (int)number));
    }
    return *name;
}

static void on_syscall_enter(const KernelEvent *event)
{
    enum { ARGS = 2, MAX_ARGS = 6 };
    Markers *markers = event->state;
    SliceEvent call = syscall_event(event, syscall_name(event));
    if (!call.name.index)
        return;
    Arg args[MAX_ARGS];
    uint64_t value;
    for (MessageInts values = message_ints(event->bytes, ARGS);
         call.arg_count < MAX_ARGS && message_next_int(&values, &value); call.arg_count++) {
        char key[] = "args[0]";
        key[sizeof "args[" - 1] = (char)('0' + call.arg_count);
        args[call.arg_count] = arg_unsigned(model_intern_cstring(event->model, key), value);
        args[call.arg_count].flat_key = markers->args_key;
    }
    call.args = args;
    /* This one never returns. */
    if (str_same(call.name, markers->signal_return))
        slices_complete(event->trackers->slices, &call, 0);
    else
        slices_begin(event->trackers->slices, &call);
    if (str_same(call.name, markers->write))
        intmap_put(event->trackers->arena, &markers->writing, event->utid, 1);
}

static void on_syscall_exit(const KernelEvent *event)
{
    enum { RESULT = 2 };
    Markers *markers = event->state;
    SliceEvent call = syscall_event(event, syscall_name(event));
    if (!call.name.index ||
        (str_same(call.name, markers->write) && !intmap_remove(&markers->writing, event->utid)))
        return;
    Arg result = arg_int(markers->result_key, event_int(event, RESULT));
    call.args = &result;
    call.arg_count = message_has(&event->fields, RESULT);
    slices_end(event->trackers->slices, &call);
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    Markers *markers = ARENA_NEW(trackers->arena, Markers);
    markers->trackers = trackers;
    markers->write = model_intern(trackers->model, BYTES("sys_write"));
    markers->signal_return = model_intern(trackers->model, BYTES("sys_rt_sigreturn"));
    markers->args_key = model_intern(trackers->model, BYTES("args"));
    markers->result_key = model_intern(trackers->model, BYTES("ret"));
    routes[FTRACE_PRINT] = (KernelRoute){on_print, markers};
    routes[FTRACE_ZERO] = (KernelRoute){on_zero, markers};
    routes[FTRACE_SYS_ENTER] = (KernelRoute){on_syscall_enter, markers};
    routes[FTRACE_SYS_EXIT] = (KernelRoute){on_syscall_exit, markers};
    for (size_t i = 0; i < COUNT_OF(driver_markers); i++)
        routes[driver_markers[i].id] = (KernelRoute){on_driver_marker, markers, &driver_markers[i]};
}

const KernelGroup kernel_marker_events = {start};
