/* Recording a CPU profile. */
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "record/host/linux/perf/embed_symbols.h"
#include "record/host/linux/perf/existing.h"
#include "record/host/linux/perf/record_writer.h"
#include "record/host/linux/perf/rings.h"

enum {
    DEFAULT_FREQUENCY = 4000,
    MAX_STACK_BYTES = 65528, /* A record's size has 16 bits. */
    /* The default is the largest with which a ring holds enough samples. */
    LARGEST_DEFAULT_STACK = 32 << 10,
    SMALLEST_DEFAULT_STACK = 8 << 10,
    SAMPLES_PER_RING = 32,
    DEFAULT_RING_BYTES = 1 << 20,
    DWARF_RING_BYTES = 16 << 20,
    ALL_DWARF_RINGS_BYTES = 256 << 20,
};

/* How long the end of the target may go unnoticed. */
#define TICK_NS (10 * NS_PER_MS)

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
    Event news;        /* Of threads and mappings. */
    RuleReader *rules; /* NULL unless stacks are unwound. */
    Rings *rings;
    Binaries *binaries;
    MappedCode *mapped;
    DataFile *file;
    RecordWriter *writer;
    uint64_t lost_news;
} Profiler;

static void settle_call_graph(Profiler *profiler, Monitor *monitor)
{
    if (profiler->options.call_graph != HOST_CALL_GRAPH_DWARF)
        return;
    Error why;
    if (UNWIND_REGISTERS)
        profiler->rules = rule_reader_new(profiler->arena, &why);
    else
        error_set(&why, ERROR_UNSUPPORTED, "unwinding needs x86-64 or 64-bit Arm");
    if (!profiler->rules) {
        monitor_warn(monitor, "callers come from frame pointers alone: %s", why.message);
        profiler->options.call_graph = HOST_CALL_GRAPH_FP;
    }
}

static bool settle_options(Profiler *profiler, Monitor *monitor, Error *err)
{
    HostCpuOptions *options = &profiler->options;
    if (options->stack_bytes > MAX_STACK_BYTES + sizeof(uint64_t))
        return error_set(err, ERROR_USAGE, "a sample can hold at most 64 KiB of stack");
    settle_call_graph(profiler, monitor);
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

/* With build ids among the news, even a killed recording is never matched with the wrong file. */
static bool open_news(Profiler *profiler, Error *err)
{
    profiler->news.spec = counters_dummy();
    struct perf_event_attr *attr = &profiler->news.spec.attr;
    attr->mmap = attr->mmap2 = attr->build_id = attr->comm = attr->comm_exec = attr->task = true;
    attr->sample_id_all = true;
    attr->sample_type =
        profiler->events.items[0].spec.attr.sample_type &
        (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    return counters_open(profiler->arena, &profiler->scope, &profiler->news, err);
}

static Events news_alone(Profiler *profiler)
{
    return (Events){.items = &profiler->news, .len = 1};
}

static bool open_rings(Profiler *profiler, Error *err)
{
    HostCpuOptions *options = &profiler->options;
    IdList cpus = proc_cpus(profiler->arena);
    uint64_t bytes = profiler->rules
                         ? MIN_OF((size_t)DWARF_RING_BYTES, ALL_DWARF_RINGS_BYTES / cpus.len)
                         : DEFAULT_RING_BYTES;
    profiler->rings = rings_open(profiler->arena, cpus,
                                 options->buffer_bytes ? options->buffer_bytes : bytes, err);
    if (profiler->rings && !options->stack_bytes)
        options->stack_bytes = (uint32_t)MAX_OF(
            MIN_OF(rings_size(profiler->rings) / SAMPLES_PER_RING, (size_t)LARGEST_DEFAULT_STACK),
            (size_t)SMALLEST_DEFAULT_STACK);
    return profiler->rings != NULL;
}

static void start_file(Profiler *profiler, int fd)
{
    Arena *arena = profiler->arena;
    profiler->binaries = binaries_new(arena);
    profiler->mapped = mapped_code_new(arena, profiler->binaries, profiler->rules);
    profiler->file = data_file_new(arena, fd, profiler->events);
    if (profiler->options.compresses)
        data_file_compress(profiler->file);
    profiler->writer = record_writer_new(profiler->file, profiler->mapped);
    Out *records = out_to_memory(arena);
    existing_add_kernel(profiler->file, records);
    existing_add_processes(profiler->file, records, profiler->binaries,
                           profiler->session->target->system ? proc_processes(arena)
                                                             : profiler->scope.processes);
    record_writer_add(profiler->writer, out_contents(records));
}

static bool start(Profiler *profiler, Error *err)
{
    Session *session = profiler->session;
    /* The rings take a while, in which threads that are not yet attached could start others. */
    if (!open_rings(profiler, err) || !counters_scope(session, true, &profiler->scope, err) ||
        !open_events(profiler, err) || !open_news(profiler, err) ||
        !rings_start(profiler->rings, profiler->events, &profiler->news, err))
        return false;
    /* Before /proc is read, so that nothing mapped meanwhile is missed. */
    counters_start(&profiler->scope, news_alone(profiler));
    counters_start(&profiler->scope, profiler->events);
    int fd = session_start_to_file(session, profiler->options.output, err);
    if (fd >= 0)
        start_file(profiler, fd);
    return fd >= 0;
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
    data_file_add_round(profiler->file, out_contents(record));
    return lost;
}

/* False if there were none. */
static bool write_records(Profiler *profiler, int64_t timeout)
{
    RingBatch batch = rings_take(profiler->rings, timeout);
    record_writer_add(profiler->writer, batch.records);
    profiler->lost_news = batch.lost_news;
    return batch.records.len > 0;
}

static void run(Profiler *profiler)
{
    Session *session = profiler->session;
    /* The waiting is done on the rings. The session only looks, which takes a nonzero time. */
    while (session_wait(session, 1) && !profiler->file->failure) {
        write_records(profiler, TICK_NS);
        session_progress(session, record_writer_totals(profiler->writer).samples, "samples");
    }
    counters_stop(profiler->events);
    counters_stop(news_alone(profiler));
    rings_stop(profiler->rings);
    while (write_records(profiler, 0))
        continue;
    session_end(session);
    RecordTotals totals = record_writer_totals(profiler->writer);
    session->result.samples = totals.samples;
    session->result.lost = write_last_losses(profiler, totals.lost);
}

static bool finish(Profiler *profiler, Error *err)
{
    DataFile *file = profiler->file;
    HostResult *result = &profiler->session->result;
    Monitor *monitor = profiler->session->monitor;
    if (!file->failure) {
        embed_symbols(file, profiler->binaries, mapped_code_reached(profiler->mapped), monitor);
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
    if (profiler->lost_news)
        monitor_warn(monitor,
                     "%s reports of new threads and libraries were lost, so some code may lack "
                     "names and callers\nGive a larger -b.",
                     units_format(UNIT_COUNT, (double)profiler->lost_news).text);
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
