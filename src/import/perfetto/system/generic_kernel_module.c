/* Scheduling on kernels without ftrace, such as QNX. Each event gives one task's new state, so a
 * switch is two events, which may come in either order. */
#include "import/message.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

typedef enum {
    TASK_UNKNOWN,
    TASK_CREATED,
    TASK_RUNNABLE,
    TASK_RUNNING,
    TASK_SLEEPING,
    TASK_BLOCKED,
    TASK_STOPPED,
    TASK_DEAD,
    TASK_DESTROYED,
    TASK_STATE_COUNT,
} GenericState;

static const char *const state_names[TASK_STATE_COUNT] = {NULL, "Created", "R", "Running", "S",
                                                          "D",  "T",       "Z", "X"};

static const Stat stat_order = {"generic_task_state_invalid_order", SEVERITY_ERROR,
                                "task states that cannot follow the one before"};
static const Stat stat_invalid = {"generic_task_state_invalid", SEVERITY_ERROR,
                                  "task states of an unknown kind, or on an impossible CPU"};

typedef struct {
    GenericState state; /* TASK_UNKNOWN also after another task took its CPU. */
    bool is_seen;
    int64_t since;
    RowId state_row;
    RowId run_row; /* Its latest run, and where that was. */
    uint32_t cpu;
} Task;

typedef struct {
    Arena *arena;
    Model *model;
    Trackers *trackers;
    StrId names[TASK_STATE_COUNT];
    VEC(Task) tasks;
    VEC(Utid) running_plus_one; /* By CPU. */
} Kernel;

static void *start(TraceContext *trace)
{
    Kernel *kernel = ARENA_NEW(trace->arena, Kernel);
    *kernel = (Kernel){.arena = trace->arena, .model = trace->model, .trackers = trace->trackers};
    return kernel;
}

static Task *task_of(Kernel *kernel, Utid utid)
{
    VEC_EXTEND_TO(kernel->arena, &kernel->tasks, (size_t)utid + 1);
    return &kernel->tasks.items[utid];
}

static StrId name_of(Kernel *kernel, GenericState state)
{
    if (!kernel->names[state].index)
        kernel->names[state] = model_intern_cstring(kernel->model, state_names[state]);
    return kernel->names[state];
}

static void enter_state(Kernel *kernel, int64_t ts, Utid utid, GenericState state)
{
    Task *task = task_of(kernel, utid);
    ThreadStateRow row = thread_state_blank();
    row.ts = ts;
    row.dur = DUR_UNFINISHED;
    row.utid = utid;
    row.state = name_of(kernel, state);
    row.cpu = state == TASK_RUNNING ? task->cpu : CELL_NULL;
    if (task->is_seen)
        thread_state_set_dur(kernel->model, task->state_row, wrapping_sub(ts, task->since));
    task->state_row = thread_state_append(kernel->model, &row);
    task->state = state;
    task->since = ts;
    task->is_seen = true;
}

static void leave_cpu(Kernel *kernel, int64_t ts, Utid utid, GenericState state)
{
    const Task *task = task_of(kernel, utid);
    sched_set_dur(kernel->model, task->run_row, wrapping_sub(ts, task->since));
    sched_set_end_state(kernel->model, task->run_row, name_of(kernel, state));
    kernel->running_plus_one.items[task->cpu] = 0;
    enter_state(kernel, ts, utid, state);
}

static void take_cpu(Kernel *kernel, SchedRow run)
{
    uint32_t cpu = (uint32_t)run.cpu;
    sched_see_cpu(kernel->model, cpu);
    VEC_EXTEND_TO(kernel->arena, &kernel->running_plus_one, (size_t)cpu + 1);
    if (kernel->running_plus_one.items[cpu])
        leave_cpu(kernel, run.ts, kernel->running_plus_one.items[cpu] - 1, TASK_UNKNOWN);
    kernel->running_plus_one.items[cpu] = run.utid + 1;
    Task *task = task_of(kernel, run.utid);
    task->cpu = cpu;
    task->run_row = sched_append(kernel->model, &run);
    enter_state(kernel, run.ts, run.utid, TASK_RUNNING);
}

static void stay_off_cpu(Kernel *kernel, int64_t ts, Utid utid, GenericState state)
{
    Task *task = task_of(kernel, utid);
    if (task->state == TASK_RUNNING) {
        leave_cpu(kernel, ts, utid, state);
    } else if (task->is_seen && task->state == TASK_UNKNOWN && task->since == ts) {
        /* The other half of a switch. */
        sched_set_end_state(kernel->model, task->run_row, name_of(kernel, state));
        thread_state_set_state(kernel->model, task->state_row, name_of(kernel, state));
        task->state = state;
    } else {
        enter_state(kernel, ts, utid, state);
    }
}

static bool can_follow(const Task *living, GenericState state)
{
    return state == TASK_DESTROYED || (state != TASK_CREATED && living->state != TASK_DEAD &&
                                       (state != TASK_RUNNING || living->state != TASK_RUNNING));
}

static void read_state(Kernel *kernel, int64_t ts, const Message *event)
{
    enum { CPU = 1, NAME = 2, TID = 3, STATE = 4, PRIORITY = 5 };
    Threads *threads = kernel->trackers->threads;
    uint64_t number = message_uint(event, STATE);
    if (number == TASK_UNKNOWN || number >= TASK_STATE_COUNT ||
        (number == TASK_RUNNING && message_u32(event, CPU) >= SCHED_MAX_CPUS)) {
        stats_add(kernel->model, &stat_invalid, 1);
        return;
    }
    GenericState state = (GenericState)number;
    int64_t tid = message_int(event, TID);
    Utid utid = threads_find(threads, tid);
    if (utid != NO_ROW && !can_follow(task_of(kernel, utid), state)) {
        stats_add(kernel->model, &stat_order, 1);
        return;
    }
    if (utid == NO_ROW)
        utid = threads_start(threads, state == TASK_CREATED ? ts : CELL_NULL, tid, NO_ROW);
    if (message_has(event, NAME))
        threads_set_name(threads, utid, model_intern(kernel->model, message_bytes(event, NAME)),
                         THREAD_NAME_KERNEL_EVENT);
    if (state == TASK_RUNNING)
        take_cpu(kernel, (SchedRow){.ts = ts,
                                    .dur = DUR_UNFINISHED,
                                    .cpu = message_u32(event, CPU),
                                    .utid = utid,
                                    .priority = message_i32(event, PRIORITY)});
    else
        stay_off_cpu(kernel, ts, utid, state);
    if (state == TASK_DESTROYED)
        threads_end(threads, ts, tid);
}

static void read_processes(Kernel *kernel, Bytes tree)
{
    enum { PROCESSES = 1, PID = 1, PARENT = 2, COMMAND_LINE = 3 };
    Threads *threads = kernel->trackers->threads;
    Message process;
    for (ProtoReader all = proto_reader(tree); message_next(&all, PROCESSES, &process);) {
        if (!message_has(&process, COMMAND_LINE))
            continue;
        Upid parent = threads_get_bare_process(threads, message_int(&process, PARENT));
        Upid upid = threads_get_bare_process(threads, message_int(&process, PID));
        Bytes line = message_bytes(&process, COMMAND_LINE);
        threads_set_parent(threads, upid, parent);
        process_set_cmdline(kernel->model, upid, model_intern(kernel->model, line));
        threads_set_process_name(threads, upid, model_intern(kernel->model, bytes_cut(&line, ' ')),
                                 PROCESS_NAME_SYSTEM);
    }
}

static void read_threads(Kernel *kernel, Bytes tree)
{
    enum { THREADS = 2, TID = 1, PID = 2, NAME = 3, IS_MAIN = 4, IS_IDLE = 5 };
    Threads *threads = kernel->trackers->threads;
    Message thread;
    for (ProtoReader all = proto_reader(tree); message_next(&all, THREADS, &thread);) {
        if (message_int(&thread, TID) == 0)
            continue;
        Utid utid =
            threads_get_member(threads, message_int(&thread, TID),
                               threads_get_bare_process(threads, message_int(&thread, PID)));
        thread_set_is_main_thread(kernel->model, utid, message_uint(&thread, IS_MAIN) != 0);
        thread_set_is_idle(kernel->model, utid, message_uint(&thread, IS_IDLE) != 0);
        if (message_has(&thread, NAME))
            threads_set_name(threads, utid,
                             model_intern(kernel->model, message_bytes(&thread, NAME)),
                             THREAD_NAME_PROCESS_TREE);
    }
}

static void replay(void *state, const Queued *queued)
{
    enum { RENAMED_TID = 1, RENAMED_TO = 2 };
    enum { UNIT = 1, FREQUENCY = 2, HZ_PER_KHZ = 1000 };
    Kernel *kernel = state;
    Message event;
    message_read(&event, queued->payload);
    switch (queued->tag) {
    case PACKET_TASK_STATE:
        read_state(kernel, queued->ts, &event);
        break;
    case PACKET_TASK_RENAME:
        trackers_rename_task(kernel->trackers, message_int(&event, RENAMED_TID),
                             model_intern(kernel->model, message_bytes(&event, RENAMED_TO)));
        break;
    case PACKET_TASK_TREE:
        read_processes(kernel, queued->payload);
        read_threads(kernel, queued->payload);
        break;
    case PACKET_CPU_FREQUENCY:
        trackers_count(kernel->trackers, queued->ts,
                       (TrackKey){&track_kind_cpu_frequency, .owner = message_u32(&event, UNIT)},
                       (double)message_int(&event, FREQUENCY) / HZ_PER_KHZ);
        break;
    default:
        trackers_count(kernel->trackers, queued->ts,
                       (TrackKey){&track_kind_gpu_frequency, .owner = message_u32(&event, UNIT)},
                       message_u32(&event, FREQUENCY));
    }
}

const PacketModule generic_kernel_module = {
    .fields = {PACKET_TASK_STATE, PACKET_TASK_RENAME, PACKET_TASK_TREE, PACKET_CPU_FREQUENCY,
               PACKET_GPU_FREQUENCY},
    .start = start,
    .replay = replay,
};
