#include "record/host/linux/proc_packets.h"

#include <unistd.h>

#include "codec/perfetto/system_fields.h"

enum { MAX_COMMAND_LINE = 4096 };

/* In the order of Perfetto's fields, from POLLED_VIRTUAL on. */
static const char *const status_keys[] = {"VmSize",   "VmRSS",  "RssAnon", "RssFile",
                                          "RssShmem", "VmSwap", "VmLck",   "VmHWM"};

static size_t begin_process(Out *out, int32_t pid, int64_t parent, Bytes command_line)
{
    size_t process = proto_begin(out, TREE_PROCESSES);
    proto_put_int(out, PROCESS_PID, pid);
    proto_put_int(out, PROCESS_PARENT, parent);
    for (Bytes words = bytes_take(command_line, MAX_COMMAND_LINE); words.len;)
        proto_put_bytes(out, PROCESS_COMMAND_LINE, bytes_cut(&words, '\0'));
    return process;
}

void proc_packets_name(TraceFile *file, int32_t pid, int32_t parent, Bytes command_line)
{
    Out *out = trace_file_begin(file, PACKET_PROCESS_TREE, trace_clock());
    proto_end(out, begin_process(out, pid, parent, command_line));
    trace_file_end(file);
}

static void put_threads(Out *out, Arena *scratch, int32_t pid)
{
    IdList threads = proc_threads(scratch, pid);
    for (size_t i = 0; i < threads.len; i++) {
        Bytes name = proc_thread_name(scratch, pid, threads.items[i]);
        if (!name.len)
            continue;
        size_t thread = proto_begin(out, TREE_THREADS);
        proto_put_int(out, THREAD_TID, threads.items[i]);
        proto_put_bytes(out, THREAD_NAME, name);
        proto_put_int(out, THREAD_PID, pid);
        proto_end(out, thread);
    }
}

static void add_names(TraceFile *file, Arena *scratch, int32_t pid)
{
    /* Timed before reading, or the packet could follow the process's end and start a new one. */
    int64_t now = trace_clock();
    Bytes command_line = proc_read(scratch, "/proc/%d/cmdline", pid);
    Bytes status = proc_read(scratch, "/proc/%d/status", pid);
    if (proc_number(proc_field(status, "Tgid"), 0) != pid)
        return;
    Out *out = trace_file_begin(file, PACKET_PROCESS_TREE, now);
    size_t process = begin_process(out, pid, proc_number(proc_field(status, "PPid"), 0),
                                   command_line.len ? command_line : proc_field(status, "Name"));
    proto_put_int(out, PROCESS_UID, proc_number(proc_field(status, "Uid"), 0));
    if (!command_line.len)
        proto_put_int(out, PROCESS_COMMAND_LINE_IS_NAME, true);
    proto_end(out, process);
    put_threads(out, scratch, pid);
    trace_file_end(file);
}

void proc_packets_names(TraceFile *file, Arena *scratch, IdList pids)
{
    for (size_t i = 0; i < pids.len; i++) {
        Arena *own = arena_new(scratch);
        add_names(file, own, pids.items[i]);
        arena_free(own);
    }
}

static void put_process_memory(Out *out, Arena *scratch, MemoryHistory *history, int32_t pid)
{
    Bytes status = proc_read(scratch, "/proc/%d/status", pid);
    if (!proc_field(status, "VmSize").len) /* Gone, or a thread of the kernel. */
        return;
    int64_t values[COUNT_OF(status_keys) + 1];
    for (size_t i = 0; i < COUNT_OF(status_keys); i++)
        values[i] = proc_number(proc_field(status, status_keys[i]), 0);
    values[POLLED_OOM_SCORE - POLLED_VIRTUAL] =
        proc_number(proc_read(scratch, "/proc/%d/oom_score_adj", pid), 0);

    uint64_t digest = hash_bytes((Bytes){(const uint8_t *)values, sizeof values});
    uint64_t *last = intmap_slot(history->arena, &history->digests, (uint64_t)pid, NULL);
    if (*last == digest)
        return;
    *last = digest;
    size_t process = proto_begin(out, PROCESS_STATS_PROCESSES);
    proto_put_int(out, POLLED_PID, pid);
    for (uint32_t i = 0; i < COUNT_OF(values); i++)
        proto_put_int(out, POLLED_VIRTUAL + i, values[i]);
    proto_end(out, process);
}

void proc_packets_process_memory(TraceFile *file, Arena *scratch, MemoryHistory *history,
                                 IdList pids)
{
    Out *out = trace_file_begin(file, PACKET_PROCESS_STATS, trace_clock());
    for (size_t i = 0; i < pids.len; i++)
        put_process_memory(out, scratch, history, pids.items[i]);
    trace_file_end(file);
}

void proc_packets_system_memory(TraceFile *file, Arena *scratch)
{
    Bytes meminfo = proc_read(scratch, "/proc/meminfo");
    Out *out = trace_file_begin(file, PACKET_SYS_STATS, trace_clock());
    Bytes names = BYTES(MEMINFO_NAMES);
    for (int64_t key = 1; names.len; key++) {
        const char *name = arena_cstring(scratch, bytes_cut_word(&names));
        int64_t kilobytes = proc_number(proc_field(meminfo, name), -1);
        if (kilobytes < 0)
            continue;
        size_t entry = proto_begin(out, SYSTEM_MEMINFO);
        proto_put_int(out, SYSTEM_KEY, key);
        proto_put_int(out, SYSTEM_VALUE, kilobytes);
        proto_end(out, entry);
    }
    trace_file_end(file);
}

static int64_t cpu_kilohertz(Arena *scratch, long cpu)
{
    return proc_number(
        proc_read(scratch, "/sys/devices/system/cpu/cpu%ld/cpufreq/scaling_cur_freq", cpu), 0);
}

void proc_packets_cpu_frequency(TraceFile *file, Arena *scratch)
{
    if (!cpu_kilohertz(scratch, 0))
        return;
    Out *out = trace_file_begin(file, PACKET_SYS_STATS, trace_clock());
    for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
        proto_put_int(out, SYSTEM_CPU_FREQUENCIES, cpu_kilohertz(scratch, cpu));
    trace_file_end(file);
}

static Bytes idle_state_file(Arena *scratch, int32_t cpu, int state, const char *name)
{
    return bytes_trim(
        proc_read(scratch, "/sys/devices/system/cpu/cpu%d/cpuidle/state%d/%s", cpu, state, name));
}

void proc_packets_idle_states(TraceFile *file, Arena *scratch)
{
    IdList cpus = proc_cpus(scratch);
    if (cpus.len == 0 || !idle_state_file(scratch, cpus.items[0], 0, "name").len)
        return;
    Out *out = trace_file_begin(file, PACKET_SYS_STATS, trace_clock());
    for (size_t i = 0; i < cpus.len; i++) {
        int32_t cpu = cpus.items[i];
        size_t states = proto_begin(out, SYSTEM_IDLE_STATES);
        proto_put_int(out, SYSTEM_KEY, cpu);
        Bytes name;
        for (int state = 0; (name = idle_state_file(scratch, cpu, state, "name")).len; state++) {
            size_t entry = proto_begin(out, SYSTEM_VALUE);
            proto_put_bytes(out, SYSTEM_KEY, name);
            proto_put_int(out, SYSTEM_VALUE,
                          proc_number(idle_state_file(scratch, cpu, state, "time"), 0));
            proto_end(out, entry);
        }
        proto_end(out, states);
    }
    trace_file_end(file);
}
