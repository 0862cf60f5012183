/* Recording a system trace. */
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "codec/perfetto/ftrace_fields.h"
#include "record/host/linux/ftrace/selection.h"
#include "record/host/linux/proc_packets.h"
#include "record/host/linux/schedule.h"
#include "record/host/linux/session.h"

/* Tells the command where to write markers. */
#define MARKER_VARIABLE "SONDE_TRACE_MARKER"
#define DEFAULT_POLL_NS (250 * NS_PER_MS)
#define DRAIN_PERIOD_NS (50 * NS_PER_MS)

enum {
    DEFAULT_CPU_BUFFER = 8 << 20,
    DEFAULT_TOTAL_BUFFER = 256 << 20,
    SMALLEST_CPU_BUFFER = 16 << 10,
    SMALLEST_FILE_LIMIT = 64 << 10,
    CLOSING_PACKETS_SIZE = 16 << 10, /* Kept free under a limit on the file's size. */
    MOST_IDLE_POLLS = 20, /* They read many files, and serve only to name the idle states. */
};

typedef struct {
    CpuStream stream;
    int fd;
} CpuBuffer;

typedef struct {
    Arena *arena;
    HostTraceOptions options; /* With the defaults filled in. */
    Monitor *monitor;
    Instance *instance;
    Session *session;
    TraceFile *file;
    Bundler *bundler;
    VEC(CpuBuffer) buffers;
    size_t long_size;
    uint8_t *page;
    MemoryHistory memory;
    uint64_t polls;
    bool reads_processes; /* /proc is left alone if its pids are not those of the events. */
} Tracer;

static bool size_buffers(Tracer *tracer, size_t cpu_count, Error *err)
{
    uint64_t total = tracer->options.buffer_bytes;
    if (!total)
        total = MIN_OF((uint64_t)DEFAULT_CPU_BUFFER * cpu_count, DEFAULT_TOTAL_BUFFER);
    uint64_t each = MAX_OF(total / cpu_count, SMALLEST_CPU_BUFFER);
    /* The kernel would try, and set the out-of-memory killer on other programs. */
    Bytes meminfo = proc_read(tracer->arena, "/proc/meminfo");
    if (total >> 10 > (uint64_t)proc_number(proc_field(meminfo, "MemAvailable"), INT64_MAX) / 2)
        return error_set(err, ERROR_USAGE, "a buffer of %s is over half of the free memory",
                         units_format(UNIT_BYTES, (double)total).text);
    return instance_set(tracer->instance, "buffer_size_kb",
                        arena_printf(tracer->arena, "%zu", (size_t)(each >> 10)), err);
}

static bool open_buffers(Tracer *tracer, Error *err)
{
    Arena *arena = tracer->arena;
    IdList cpus = proc_cpus(arena);
    if (!instance_set(tracer->instance, "trace_clock", "boot", err) ||
        !size_buffers(tracer, cpus.len, err))
        return false;
    for (size_t i = 0; i < cpus.len; i++) {
        const char *file = arena_printf(arena, "per_cpu/cpu%d/trace_pipe_raw", cpus.items[i]);
        int fd = instance_open(tracer->instance, file, O_RDONLY | O_NONBLOCK, err);
        if (fd < 0)
            return false;
        VEC_PUSH(arena, &tracer->buffers, (CpuBuffer){{.cpu = cpus.items[i]}, fd});
    }
    EventFormat header =
        format_parse(arena, proc_read_at(arena, tracer->instance->root, "events/header_page"));
    tracer->long_size = format_field(&header, "commit").size == sizeof(uint32_t) ? sizeof(uint32_t)
                                                                                 : sizeof(uint64_t);
    tracer->page = arena_alloc(arena, 1, (size_t)getpagesize());
    return true;
}

/* Returns the command's environment. */
static StringList open_markers(Tracer *tracer)
{
    /* From Linux 6.17, this also brings in what any program writes to the system's trace_marker. */
    Error ignored;
    instance_set(tracer->instance, "options/copy_trace_marker", "1", &ignored);
    StringList environment = {0};
    int fd = instance_open(tracer->instance, "trace_marker", O_WRONLY, &ignored);
    if (fd >= 0)
        VEC_PUSH(tracer->arena, &environment,
                 arena_printf(tracer->arena, MARKER_VARIABLE "=%s",
                              proc_descriptor_path(tracer->arena, fd)));
    return environment;
}

/* Returns the number of events lost so far. */
static uint64_t add_buffer_stats(Tracer *tracer, KernelStatsPhase phase)
{
    static const char *const keys[] = {
        [CPU_STATS_ENTRIES] = "entries",
        [CPU_STATS_OVERRUN] = "overrun",
        [CPU_STATS_COMMIT_OVERRUN] = "commit overrun",
        [CPU_STATS_BYTES] = "bytes",
        [CPU_STATS_DROPPED] = "dropped events",
        [CPU_STATS_READ] = "read events",
    };
    uint64_t lost = 0;
    Out *out = trace_file_begin(tracer->file, PACKET_FTRACE_STATS, trace_clock());
    proto_put_int(out, KERNEL_STATS_PHASE, phase);
    for (size_t i = 0; i < tracer->buffers.len; i++) {
        int32_t cpu = tracer->buffers.items[i].stream.cpu;
        Bytes stats = proc_read_at(tracer->arena, tracer->instance->folder,
                                   arena_printf(tracer->arena, "per_cpu/cpu%d/stats", cpu));
        size_t entry = proto_begin(out, KERNEL_STATS_CPUS);
        proto_put_int(out, CPU_STATS_CPU, cpu);
        for (uint32_t number = 0; number < COUNT_OF(keys); number++)
            if (keys[number])
                proto_put_int(out, number, proc_number(proc_field(stats, keys[number]), 0));
        proto_end(out, entry);
        lost += (uint64_t)proc_number(proc_field(stats, "overrun"), 0);
    }
    trace_file_end(tracer->file);
    return lost;
}

static bool set_up(Tracer *tracer, Error *err)
{
    Arena *arena = tracer->arena;
    tracer->instance = instance_new(arena, err);
    if (!tracer->instance || !open_buffers(tracer, err))
        return false;
    tracer->reads_processes = proc_has_kernel_pids();
    if (!tracer->reads_processes)
        monitor_warn(tracer->monitor,
                     "this container has pids of its own, so the trace names only threads, and "
                     "lacks each process's memory\nStart the container with --pid host.");
    tracer->file = trace_file_new(arena);
    Bytes strings = proc_read_at(arena, tracer->instance->root, "printk_formats");
    tracer->bundler = bundler_new(arena, tracer->file, format_parse_strings(arena, strings));
    if (!selection_enable(tracer->instance, &tracer->options, tracer->bundler, tracer->monitor,
                          err))
        return false;
    tracer->session =
        session_new(arena, &tracer->options.target, open_markers(tracer), tracer->monitor, err);
    return tracer->session != NULL;
}

/* A CPU's first switch only says what it runs, so the run that it begins is lost. Running on
 * each CPU in turn makes that switch Sonde's own. */
static void visit_each_cpu(void)
{
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &allowed) && sched_setaffinity(0, sizeof one, &one) == 0)
            clock_sleep(100 * NS_PER_US);
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static bool start(Tracer *tracer, Error *err)
{
    TraceFile *file = tracer->file;
    if (tracer->options.max_file_bytes)
        file->limit = tracer->options.max_file_bytes - CLOSING_PACKETS_SIZE;
    trace_file_add_clocks(file);
    trace_file_add_system_info(file);
    trace_file_add_service_event(file, SERVICE_TRACING_STARTED);
    add_buffer_stats(tracer, KERNEL_STATS_AT_START);
    for (size_t i = 0; i < tracer->buffers.len; i++)
        tracer->buffers.items[i].stream.last_timestamp = (uint64_t)trace_clock();
    if (!instance_set(tracer->instance, "tracing_on", "1", err))
        return false;
    visit_each_cpu();
    /* After tracing begins, so that no process is missed by both. */
    if (tracer->reads_processes)
        proc_packets_names(file, tracer->arena, proc_processes(tracer->arena));
    trace_file_add_service_event(file, SERVICE_ALL_SOURCES_STARTED);
    file->fd = session_start_to_file(tracer->session, tracer->options.output, err);
    return file->fd >= 0;
}

static void drain_cpu(Tracer *tracer, CpuBuffer *buffer)
{
    /* Reading makes events of its own, so it stops at the present. */
    uint64_t now = (uint64_t)trace_clock();
    while (buffer->stream.last_timestamp <= now) {
        ssize_t got = read(buffer->fd, tracer->page, (size_t)getpagesize());
        if (got <= 0)
            break;
        Page page = page_open((Bytes){tracer->page, (size_t)got}, tracer->long_size);
        bundler_add_page(tracer->bundler, &buffer->stream, page);
    }
    bundler_flush(tracer->bundler, &buffer->stream);
}

static void drain(Tracer *tracer)
{
    for (size_t i = 0; i < tracer->buffers.len; i++)
        drain_cpu(tracer, &tracer->buffers.items[i]);
    IdList *started = &bundler_news(tracer->bundler)->new_processes;
    if (tracer->reads_processes)
        proc_packets_names(tracer->file, tracer->arena, proc_distinct(*started));
    started->len = 0;
    trace_file_flush(tracer->file);
}

static void poll_counters(Tracer *tracer)
{
    Arena *scratch = arena_new(tracer->arena);
    if (tracer->options.cpu)
        proc_packets_cpu_frequency(tracer->file, scratch);
    if (tracer->options.cpu && tracer->polls++ < MOST_IDLE_POLLS)
        proc_packets_idle_states(tracer->file, scratch);
    if (tracer->options.memory) {
        proc_packets_system_memory(tracer->file, scratch);
        if (tracer->reads_processes)
            proc_packets_process_memory(tracer->file, scratch, &tracer->memory,
                                        proc_processes(scratch));
    }
    arena_free(scratch);
}

static void run(Tracer *tracer)
{
    Schedule polls = schedule_from_now(tracer->options.poll_ns);
    poll_counters(tracer);
    while (session_wait(tracer->session, MIN_OF(DRAIN_PERIOD_NS, schedule_wait(&polls))) &&
           !tracer->file->failure && !tracer->file->full) {
        if (schedule_is_due(&polls))
            poll_counters(tracer);
        drain(tracer);
        session_progress(tracer->session, bundler_news(tracer->bundler)->events, "events");
    }
}

static void report_losses(const Tracer *tracer, const HostResult *result, bool was_full)
{
    if (was_full)
        monitor_info(tracer->monitor, "The trace ended on reaching its limit of %s.",
                     units_format(UNIT_BYTES, (double)tracer->options.max_file_bytes).text);
    if (result->lost)
        monitor_warn(tracer->monitor,
                     "%s events were lost because the kernel's buffers were full\nRecord fewer "
                     "kinds of event, or give a larger -b.",
                     units_format(UNIT_COUNT, (double)result->lost).text);
    uint64_t malformed = bundler_news(tracer->bundler)->malformed_pages;
    if (malformed)
        monitor_warn(tracer->monitor, "%s pages of events could not be read to their end",
                     units_format(UNIT_COUNT, (double)malformed).text);
}

static bool finish(Tracer *tracer, HostResult *result, Error *err)
{
    TraceFile *file = tracer->file;
    bool stopped = instance_set(tracer->instance, "tracing_on", "0", err);
    drain(tracer);
    bool was_full = file->full;
    file->full = false;
    file->limit = tracer->options.max_file_bytes;
    uint64_t lost = add_buffer_stats(tracer, KERNEL_STATS_AT_END);
    trace_file_add_service_event(file, SERVICE_TRACING_DISABLED);
    trace_file_flush(file);
    session_end(tracer->session);

    *result = tracer->session->result;
    result->bytes = file->size;
    result->samples = bundler_news(tracer->bundler)->events;
    result->lost = lost;
    report_losses(tracer, result, was_full);
    return file->failure ? session_write_failed(tracer->options.output, file->failure, err)
                         : stopped;
}

bool host_record_trace(Arena *arena, const HostTraceOptions *options, Monitor *monitor,
                       HostResult *result, Error *err)
{
    if (options->max_file_bytes && options->max_file_bytes < SMALLEST_FILE_LIMIT)
        return error_set(err, ERROR_USAGE, "a limit on the trace's size must be at least 64 KiB");
    Tracer tracer = {.arena = arena_new(arena), .options = *options, .monitor = monitor};
    tracer.memory.arena = tracer.arena;
    tracer.options.cpu |= !options->memory && !options->events.len;
    if (!options->poll_ns)
        tracer.options.poll_ns = DEFAULT_POLL_NS;
    bool ok = set_up(&tracer, err) && start(&tracer, err);
    if (ok) {
        run(&tracer);
        ok = finish(&tracer, result, err);
    }
    arena_free(tracer.arena);
    return ok;
}
