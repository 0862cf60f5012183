/* Recording a CPU profile. */
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "record/host/linux/perf/embed_symbols.h"
#include "record/host/linux/perf/existing.h"
#include "record/host/linux/perf/rings.h"

enum {
    DEFAULT_FREQUENCY = 4000,
    DEFAULT_STACK_BYTES = 16 << 10,
    MAX_STACK_BYTES = 65528, /* A record's size has 16 bits. */
    DEFAULT_RING_BYTES = 1 << 20,
    DWARF_RING_BYTES = 16 << 20,
};

/* The registers that unwinding may need, as bits numbered by asm/perf_regs.h. */
#if defined(__x86_64__)
#define UNWIND_REGISTERS UINT64_C(0xff0fff) /* The kernel refuses ds, es, fs and gs. */
#elif defined(__aarch64__)
#define UNWIND_REGISTERS UINT64_C(0x1ffffffff)
#else
#define UNWIND_REGISTERS 0
#endif

typedef struct {
    Arena *arena;
    HostCpuOptions options; /* With the defaults filled in. */
    Session *session;
    Scope scope;
    Events events;
    Rings *rings;
    DataFile *file;
} Profiler;

static bool settle_options(Profiler *profiler, Monitor *monitor, Error *err)
{
    HostCpuOptions *options = &profiler->options;
    bool dwarf = options->call_graph == HOST_CALL_GRAPH_DWARF;
    if (dwarf && !UNWIND_REGISTERS)
        return error_set(err, ERROR_UNSUPPORTED, "DWARF call graphs need x86-64 or 64-bit Arm");
    if (options->stack_bytes > MAX_STACK_BYTES + sizeof(uint64_t))
        return error_set(err, ERROR_USAGE, "a sample can hold at most 64 KiB of stack");
    if (!options->stack_bytes)
        options->stack_bytes = DEFAULT_STACK_BYTES;
    if (!options->buffer_bytes)
        options->buffer_bytes = dwarf ? DWARF_RING_BYTES : DEFAULT_RING_BYTES;
    if (!options->events.len)
        VEC_PUSH(profiler->arena, &options->events, "cpu-cycles");

    uint64_t limit =
        (uint64_t)proc_kernel_setting(profiler->arena, "perf_event_max_sample_rate", INT32_MAX);
    if (!options->period && (options->frequency ? options->frequency : DEFAULT_FREQUENCY) > limit) {
        monitor_warn(monitor,
                     "sampling at %" PRIu64 " Hz, the most that kernel.perf_event_max_sample_rate "
                     "allows",
                     limit);
        options->frequency = limit;
    }
    return true;
}

static void set_rate(const HostCpuOptions *options, struct perf_event_attr *attr)
{
    if (options->period) {
        attr->sample_period = options->period;
    } else if (attr->type == PERF_TYPE_TRACEPOINT && !options->frequency) {
        attr->sample_period = 1;
    } else {
        attr->freq = true;
        attr->sample_freq = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
    }
}

static void set_contents(const HostCpuOptions *options, struct perf_event_attr *attr)
{
    attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    /* With this and a fixed period, the kernel would sample a software event's every occurrence. */
    if (attr->freq)
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    if (options->events.len > 1)
        attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
    if (attr->type == PERF_TYPE_TRACEPOINT)
        attr->sample_type |= PERF_SAMPLE_RAW;
    if (options->call_graph != HOST_CALL_GRAPH_NONE)
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (options->call_graph == HOST_CALL_GRAPH_DWARF) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->exclude_callchain_user = true;
        attr->sample_regs_user = UNWIND_REGISTERS;
        attr->sample_stack_user =
            MIN_OF((options->stack_bytes + 7) / 8 * 8, (uint32_t)MAX_STACK_BYTES);
    }
    attr->sample_id_all = true;
    attr->read_format = READ_LOST_SAMPLES;
    attr->use_clockid = true;
    attr->clockid = CLOCK_MONOTONIC;
}

static bool open_event(Profiler *profiler, const char *name, Event *event, Error *err)
{
    *event = (Event){0};
    if (!event_names_parse(profiler->arena, name, &event->spec, err))
        return false;
    struct perf_event_attr *attr = &event->spec.attr;
    set_rate(&profiler->options, attr);
    set_contents(&profiler->options, attr);
    /* The first event also brings the news of threads and mappings. With build ids among it, even a
     * killed recording is never matched with the wrong file. */
    if (profiler->events.len == 0)
        attr->mmap = attr->mmap2 = attr->build_id = attr->comm = attr->comm_exec = attr->task =
            true;
    return counters_open(profiler->arena, &profiler->scope, event, err);
}

/* What stands in for a cycle counter that the machine lacks; NULL for any other event. */
static const char *clock_instead_of(const Event *event)
{
    const struct perf_event_attr *attr = &event->spec.attr;
    if (attr->type != PERF_TYPE_HARDWARE || attr->config != PERF_COUNT_HW_CPU_CYCLES)
        return NULL;
    if (attr->exclude_kernel && !event->kernel_refused)
        return "cpu-clock:u";
    return attr->exclude_user ? "cpu-clock:k" : "cpu-clock";
}

static bool open_events(Profiler *profiler, Error *err)
{
    Monitor *monitor = profiler->session->monitor;
    for (size_t i = 0; i < profiler->options.events.len; i++) {
        Event event;
        if (!open_event(profiler, profiler->options.events.items[i], &event, err)) {
            const char *clock = event.spec.attr.sample_type ? clock_instead_of(&event) : NULL;
            if (err->kind != ERROR_UNSUPPORTED || !clock ||
                !open_event(profiler, clock, &event, err))
                return false;
            monitor_info(monitor,
                         "This machine has no hardware cycle counter; sampling cpu-clock.");
        }
        VEC_PUSH(profiler->arena, &profiler->events, event);
    }
    counters_explain(profiler->arena, profiler->events, monitor);
    return true;
}

static bool start(Profiler *profiler, Error *err)
{
    Session *session = profiler->session;
    if (!counters_scope(session, true, &profiler->scope, err) || !open_events(profiler, err))
        return false;
    profiler->rings = rings_open(profiler->arena, &profiler->scope, profiler->events,
                                 profiler->options.buffer_bytes, err);
    if (!profiler->rings)
        return false;
    /* Before /proc is read, so that nothing mapped meanwhile is missed. */
    counters_start(&profiler->scope, profiler->events);
    int fd = session_start_to_file(session, profiler->options.output, err);
    if (fd < 0)
        return false;
    profiler->file = data_file_new(profiler->arena, fd, profiler->events);
    existing_write_kernel(profiler->file);
    existing_write_processes(profiler->file, session->target->system
                                                 ? proc_processes(profiler->arena)
                                                 : profiler->scope.processes);
    data_file_end_round(profiler->file);
    return rings_start(profiler->rings, profiler->file, err);
}

/* The kernel notes a loss in the ring only when there is room again, which may never happen. */
static uint64_t write_last_losses(Profiler *profiler, uint64_t noted)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < profiler->events.len; i++) {
        const Event *event = &profiler->events.items[i];
        for (size_t j = 0; j < event->counters.len; j++) {
            struct {
                uint64_t count, lost;
            } reading;
            if (read(event->counters.items[j].fd, &reading, sizeof reading) == sizeof reading)
                lost += reading.lost;
        }
    }
    if (lost <= noted)
        return noted;
    uint64_t body[] = {data_file_counter_id(profiler->events.items[0].counters.items[0]),
                       lost - noted};
    Out *record = out_to_memory(profiler->arena);
    data_file_make_record(profiler->file, record,
                          (struct perf_event_header){.type = PERF_RECORD_LOST},
                          BYTES_OF_VALUE(body), NULL);
    data_file_append(profiler->file, out_contents(record));
    data_file_end_round(profiler->file);
    return lost;
}

static void run(Profiler *profiler)
{
    Session *session = profiler->session;
    while (session_wait(session, SESSION_TICK_NS) && !rings_totals(profiler->rings).write_failed)
        session_progress(session, rings_totals(profiler->rings).samples, "samples");
    counters_stop(profiler->events);
    rings_stop(profiler->rings);
    session_end(session);
    RingTotals totals = rings_totals(profiler->rings);
    session->result.samples = totals.samples;
    session->result.lost = write_last_losses(profiler, totals.lost);
}

static bool finish(Profiler *profiler, Error *err)
{
    DataFile *file = profiler->file;
    HostResult *result = &profiler->session->result;
    Monitor *monitor = profiler->session->monitor;
    if (!file->failure) {
        if (result->samples)
            embed_symbols(file, profiler->options.output, profiler->scope.processes, monitor);
        data_file_describe(file, profiler->options.target.command);
        data_file_finish(file);
    }
    result->bytes = file->size;
    if (file->failure)
        return session_write_failed(profiler->options.output, file->failure, err);
    if (result->lost)
        monitor_warn(monitor,
                     "%s samples were lost because the buffers were full\nLower the frequency, or "
                     "give a larger -b.",
                     units_format(UNIT_COUNT, (double)result->lost).text);
    if (result->samples == 0)
        monitor_warn(monitor, "no samples were taken: the target was idle, or ended too soon");
    return true;
}

bool host_record_cpu(Arena *arena, const HostCpuOptions *options, Monitor *monitor,
                     HostResult *result, Error *err)
{
    Profiler profiler = {.arena = arena_new(arena), .options = *options};
    profiler.session = session_new(profiler.arena, &options->target, (StringList){0}, monitor, err);
    bool ok = profiler.session && settle_options(&profiler, monitor, err) && start(&profiler, err);
    if (ok) {
        run(&profiler);
        ok = finish(&profiler, err);
        *result = profiler.session->result;
    }
    arena_free(profiler.arena);
    return ok;
}
