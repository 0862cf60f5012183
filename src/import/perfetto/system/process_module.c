/* What the recorder read from /proc: processes, their threads and their memory. */
#include "codec/perfetto/system_fields.h"
#include "import/message.h"
#include "import/perfetto/module.h"

enum { KTHREADD_PID = 2, BYTES_PER_KB = 1024 };

static const TrackKind smaps_kind = {"smaps", "mem.smaps.%s", TRACK_OF_PROCESS, true, "smaps_key"};
static const TrackKind runtime_kind = {"proc_stat_runtime", "runtime.%s", TRACK_OF_PROCESS, true,
                                       "proc_stat_runtime_key"};

static const struct {
    const TrackKind *kind;
    const char *label;
    double scale;
} polled_fields[] = {
    [POLLED_VIRTUAL] = {&track_kind_process_memory, "virt", BYTES_PER_KB},
    [POLLED_RSS] = {&track_kind_process_memory, "rss", BYTES_PER_KB},
    [POLLED_RSS_ANON] = {&track_kind_process_memory, "rss.anon", BYTES_PER_KB},
    [POLLED_RSS_FILE] = {&track_kind_process_memory, "rss.file", BYTES_PER_KB},
    [POLLED_RSS_SHMEM] = {&track_kind_process_memory, "rss.shmem", BYTES_PER_KB},
    [POLLED_SWAP] = {&track_kind_process_memory, "swap", BYTES_PER_KB},
    [POLLED_LOCKED] = {&track_kind_process_memory, "locked", BYTES_PER_KB},
    [POLLED_PEAK_RSS] = {&track_kind_process_memory, "rss.watermark", BYTES_PER_KB},
    [POLLED_OOM_SCORE] = {&track_kind_oom_score_adj, NULL, 1},
    [POLLED_SMAPS_RSS] = {&smaps_kind, "rss", BYTES_PER_KB},
    [POLLED_PSS] = {&smaps_kind, "pss", BYTES_PER_KB},
    [POLLED_PSS_ANON] = {&smaps_kind, "pss.anon", BYTES_PER_KB},
    [POLLED_PSS_FILE] = {&smaps_kind, "pss.file", BYTES_PER_KB},
    [POLLED_PSS_SHMEM] = {&smaps_kind, "pss.smem", BYTES_PER_KB},
    [POLLED_USER_NS] = {&runtime_kind, "user_ns", 1},
    [POLLED_KERNEL_NS] = {&runtime_kind, "kernel_ns", 1},
    [POLLED_SWAP_PSS] = {&smaps_kind, "swap.pss", BYTES_PER_KB},
    [POLLED_DMABUF_RSS] = {&track_kind_process_memory, "dmabuf_rss", BYTES_PER_KB},
};

/* A poll reports all of a process's counters at once, so their tracks are kept together. */
typedef struct {
    RowId track_plus_one[COUNT_OF(polled_fields)];
} PolledTracks;

typedef struct {
    TraceContext *trace;
    VEC(PolledTracks) tracks; /* By process. */
    Out *command_line;
    StrId labels[COUNT_OF(polled_fields)];
} Processes;

static void *start(TraceContext *trace)
{
    Processes *processes = ARENA_NEW(trace->arena, Processes);
    processes->trace = trace;
    processes->command_line = out_to_memory(trace->arena);
    for (size_t i = 0; i < COUNT_OF(polled_fields); i++)
        processes->labels[i] = model_intern_cstring(trace->model, polled_fields[i].label);
    return processes;
}

/* A kernel worker's name ends with whatever it happened to be doing: "kworker/0:1-events". */
static Bytes without_current_work(Bytes name)
{
    if (!bytes_starts_with(name, "kworker/"))
        return name;
    return bytes_take(name, MIN_OF(bytes_find_byte(name, '+'), bytes_find_byte(name, '-')));
}

static void read_names(Processes *processes, Upid upid, Bytes bytes, bool is_kernel_thread)
{
    Model *model = processes->trace->model;
    Out *line = processes->command_line;
    Bytes argument, name = {0};
    size_t count = 0;
    line->len = 0;
    for (ProtoReader all = proto_reader(bytes);
         message_next_bytes(&all, PROCESS_COMMAND_LINE, &argument);) {
        if (count++ == 0)
            name = argument = is_kernel_thread ? without_current_work(argument) : argument;
        else
            out_byte(line, ' ');
        out_bytes(line, argument);
    }
    /* Programs that rewrite their command line, as Chrome does, join it with spaces. */
    if (count == 1)
        name = bytes_cut(&argument, ' ');
    threads_set_process_name(processes->trace->trackers->threads, upid, model_intern(model, name),
                             PROCESS_NAME_SYSTEM);
    process_set_cmdline(model, upid, model_intern(model, out_contents(line)));
}

static void read_process(Processes *processes, Bytes bytes)
{
    Model *model = processes->trace->model;
    Threads *threads = processes->trace->trackers->threads;
    Message process;
    message_read(&process, bytes);
    if (!message_has(&process, PROCESS_COMMAND_LINE))
        return;
    Upid parent = threads_get_process(threads, message_u32(&process, PROCESS_PARENT));
    Upid upid = threads_get_process(threads, message_u32(&process, PROCESS_PID));
    threads_set_parent(threads, upid, parent);
    read_names(processes, upid, bytes, message_u32(&process, PROCESS_PARENT) == KTHREADD_PID);
    if (message_uint(&process, PROCESS_COMMAND_LINE_IS_NAME))
        threads_set_name(threads, threads_get(threads, message_u32(&process, PROCESS_PID)),
                         process_cmdline(model, upid), THREAD_NAME_PROCESS_TREE);
    if (message_has(&process, PROCESS_UID))
        threads_set_uid(threads, upid, message_u32(&process, PROCESS_UID));
    int64_t ts;
    if (message_has(&process, PROCESS_START) && process_start_ts(model, upid) == CELL_NULL &&
        trace_convert_time(processes->trace, TRACE_CLOCK_BOOTTIME,
                           message_int(&process, PROCESS_START), &ts))
        process_set_start_ts(model, upid, ts);
    if (message_has(&process, PROCESS_IS_KERNEL)) {
        Arg is_kernel = arg_bool(model_intern(model, BYTES("is_kthread")),
                                 message_uint(&process, PROCESS_IS_KERNEL));
        process_set_arg_set_id(model, upid,
                               args_extend(model, process_arg_set_id(model, upid), &is_kernel, 1));
    }
}

static void read_thread(Processes *processes, const Message *thread)
{
    Model *model = processes->trace->model;
    Threads *threads = processes->trace->trackers->threads;
    Utid utid =
        threads_get_in(threads, message_u32(thread, THREAD_TID), message_u32(thread, THREAD_PID));
    if (!message_has(thread, THREAD_NAME))
        return;
    Upid parent = process_parent_upid(model, threads_process_of(threads, utid));
    Bytes name = message_bytes(thread, THREAD_NAME);
    if (parent != NO_ROW && process_pid(model, parent) == KTHREADD_PID)
        name = without_current_work(name);
    threads_set_name(threads, utid, model_intern(model, name), THREAD_NAME_PROCESS_TREE);
}

static void read_tree(Processes *processes, Bytes tree)
{
    Bytes process;
    for (ProtoReader all = proto_reader(tree); message_next_bytes(&all, TREE_PROCESSES, &process);)
        read_process(processes, process);
    Message thread;
    for (ProtoReader all = proto_reader(tree); message_next(&all, TREE_THREADS, &thread);)
        read_thread(processes, &thread);
}

static RowId polled_track(Processes *processes, Upid upid, uint32_t field)
{
    VEC_EXTEND_TO(processes->trace->arena, &processes->tracks, (size_t)upid + 1);
    RowId *known = &processes->tracks.items[upid].track_plus_one[field];
    if (*known == 0) {
        TrackKey key = {polled_fields[field].kind, upid, processes->labels[field]};
        *known = tracks_get(processes->trace->trackers->tracks, key) + 1;
    }
    return *known - 1;
}

static void read_polled(Processes *processes, int64_t ts, Bytes process)
{
    Trackers *trackers = processes->trace->trackers;
    uint32_t pid = (uint32_t)proto_find(process, POLLED_PID).value;
    Upid upid = NO_ROW;
    ProtoReader reader = proto_reader(process);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == POLLED_THREADS)
            threads_get_in(trackers->threads,
                           (uint32_t)proto_find(field.bytes, POLLED_THREAD_TID).value, pid);
        if (field.number >= COUNT_OF(polled_fields) || !polled_fields[field.number].kind)
            continue;
        if (upid == NO_ROW)
            upid = threads_get_process(trackers->threads, pid);
        counters_add(trackers->model, ts, polled_track(processes, upid, field.number),
                     (double)(int64_t)field.value * polled_fields[field.number].scale);
    }
}

/* The last id listed is that of the innermost namespace, which is what the task itself sees. */
static void note_namespace(Threads *threads, Bytes task, uint32_t pid_field, uint32_t id_field,
                           uint32_t inner_field)
{
    uint64_t inner = 0;
    ProtoReader reader = proto_reader(task);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number != inner_field)
            continue;
        uint64_t id;
        for (ProtoList list = proto_list(&field, PROTO_VARINT); proto_list_next(&list, &id);)
            inner = id;
    }
    if (inner)
        threads_note_namespace(threads, (uint32_t)proto_find(task, pid_field).value,
                               (uint32_t)inner, (uint32_t)proto_find(task, id_field).value);
}

/* Namespaces are noted in the first pass, since a thread may write before it is listed. */
static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    Threads *threads = ((Processes *)state)->trace->trackers->threads;
    ProtoReader reader = proto_reader(contents);
    for (ProtoField task; field == PACKET_PROCESS_TREE && proto_next(&reader, &task);) {
        if (task.number == TREE_PROCESSES)
            note_namespace(threads, task.bytes, PROCESS_PID, PROCESS_PID, PROCESS_INNER_PIDS);
        else if (task.number == TREE_THREADS)
            note_namespace(threads, task.bytes, THREAD_PID, THREAD_TID, THREAD_INNER_TIDS);
    }
    packet_queue(packet, packet->ts, field, contents);
}

static void replay(void *state, const Queued *queued)
{
    if (queued->tag == PACKET_PROCESS_TREE) {
        read_tree(state, queued->payload);
        return;
    }
    Bytes process;
    for (ProtoReader all = proto_reader(queued->payload);
         message_next_bytes(&all, PROCESS_STATS_PROCESSES, &process);)
        read_polled(state, queued->ts, process);
}

const PacketModule process_module = {
    .fields = {PACKET_PROCESS_TREE, PACKET_PROCESS_STATS},
    .start = start,
    .read = read_field,
    .replay = replay,
};
