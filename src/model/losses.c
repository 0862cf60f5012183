#include "model/losses.h"

#include <assert.h>

#include "model/sched.h"

const Stat stat_kernel_overrun = {"ftrace_cpu_overrun_delta", SEVERITY_DATA_LOSS,
                                  "kernel events lost to a full buffer", true};
const Stat stat_cpu_lost_events = {"ftrace_cpu_has_data_loss", SEVERITY_DATA_LOSS,
                                   "CPUs whose kernel buffer overflowed", true};

typedef enum {
    LOSS_KERNEL_EVENTS,
    LOSS_PACKETS,
    LOSS_KERNEL_WRAP,
    LOSS_TRACE_WRAP,
    LOSS_TRACE_FULL,
} LossKind;

static const char *const loss_names[] = {
    [LOSS_KERNEL_EVENTS] = "kernel events",
    [LOSS_PACKETS] = "packets",
    [LOSS_KERNEL_WRAP] = "kernel events overwritten in the ring buffer",
    [LOSS_TRACE_WRAP] = "data overwritten in the ring buffer",
    [LOSS_TRACE_FULL] = "data dropped by the full buffer",
};

/* An unknown start is CELL_NULL, which is below every time, and an unknown end is this. */
#define OPEN_END INT64_MAX

typedef struct {
    LossKind kind;
    int64_t cpu;
    TimeSpan span;
} Gap;

typedef struct {
    TimeSpan seen; /* Of its events so far. */
    uint64_t count;
    uint64_t first_round, last_round;
    bool is_broken;
} CpuEvents;

struct Losses {
    Arena *arena;
    Model *model;
    VEC(Gap) gaps;
    VEC(CpuEvents) cpus;
    /* Perfetto's recorder reads the CPUs in rising order, again and again. */
    uint64_t round;
    uint32_t last_cpu;
    bool kernel_wrapped, trace_wrapped, trace_filled;
    TimeSpan wrap;
    int64_t tracing_ended;
};

Losses *losses_new(Arena *arena, Model *model)
{
    Losses *losses = ARENA_NEW(arena, Losses);
    *losses = (Losses){.arena = arena, .model = model};
    return losses;
}

static void add_gap(Losses *losses, LossKind kind, int64_t cpu, int64_t start, int64_t end)
{
    bool is_frequent = kind == LOSS_KERNEL_EVENTS || kind == LOSS_PACKETS;
    if (is_frequent && losses->gaps.len >= LOSSES_MAX_GAPS)
        return;
    end = end == CELL_NULL ? OPEN_END : end;
    Gap gap = {.kind = kind, .cpu = cpu, .span = {MIN_OF(start, end), MAX_OF(start, end)}};
    VEC_PUSH(losses->arena, &losses->gaps, gap);
}

void losses_add_packet_gap(Losses *losses, TimeSpan gap)
{
    add_gap(losses, LOSS_PACKETS, CELL_NULL, gap.start, gap.end);
}

void losses_add_kernel_gap(Losses *losses, uint32_t cpu, TimeSpan gap)
{
    add_gap(losses, LOSS_KERNEL_EVENTS, cpu, gap.start, gap.end);
}

static CpuEvents *events_of(Losses *losses, uint32_t cpu)
{
    assert(cpu < SCHED_MAX_CPUS);
    VEC_EXTEND_TO(losses->arena, &losses->cpus, (size_t)cpu + 1);
    return &losses->cpus.items[cpu];
}

static void mend(Losses *losses, uint32_t cpu, int64_t resumed)
{
    CpuEvents *events = &losses->cpus.items[cpu];
    int64_t stopped = events->count ? events->seen.end : CELL_NULL;
    losses_add_kernel_gap(losses, cpu, (TimeSpan){stopped, resumed});
    events->is_broken = false;
}

static void see(Losses *losses, uint32_t cpu, TimeSpan span)
{
    CpuEvents *events = events_of(losses, cpu);
    if (UNLIKELY(events->is_broken))
        mend(losses, cpu, span.start);
    if (events->count++ == 0) {
        events->seen.start = span.start;
        events->first_round = losses->round;
    }
    events->seen.end = span.end;
    events->last_round = losses->round;
}

void losses_see_event(Losses *losses, uint32_t cpu, int64_t ts)
{
    see(losses, cpu, (TimeSpan){ts, ts});
}

void losses_see_bundle(Losses *losses, uint32_t cpu, TimeSpan span)
{
    losses->round += cpu < losses->last_cpu;
    losses->last_cpu = cpu;
    see(losses, cpu, span);
}

void losses_break_cpu(Losses *losses, uint32_t cpu)
{
    events_of(losses, cpu)->is_broken = true;
}

void losses_break_all_cpus(Losses *losses)
{
    for (size_t cpu = 0; cpu < losses->cpus.len; cpu++)
        losses->cpus.items[cpu].is_broken |= losses->cpus.items[cpu].count > 0;
}

void losses_note_kernel_wrap(Losses *losses)
{
    losses->kernel_wrapped = true;
}

void losses_note_trace_wrap(Losses *losses, TimeSpan gap)
{
    losses->trace_wrapped = true;
    losses->wrap = gap;
}

void losses_note_trace_full(Losses *losses, int64_t tracing_ended)
{
    losses->trace_filled = true;
    losses->tracing_ended = tracing_ended;
}

/* The CPUs' buffers are of one size, so one with far fewer events than another never filled: it
 * starts late only because it was quiet. */
static int64_t end_of_kernel_wrap(const Losses *losses)
{
    enum { EVENT_SIZES_DIFFER_BY = 4 };
    uint64_t most = 1;
    for (size_t cpu = 0; cpu < losses->cpus.len; cpu++)
        most = MAX_OF(most, losses->cpus.items[cpu].count);
    int64_t end = CELL_NULL;
    for (size_t cpu = 0; cpu < losses->cpus.len; cpu++)
        if (losses->cpus.items[cpu].count * EVENT_SIZES_DIFFER_BY >= most)
            end = MAX_OF(end, losses->cpus.items[cpu].seen.start);
    return end;
}

typedef struct {
    int64_t first_event;
    TimeSpan all; /* What every CPU's events cover. */
} Coverage;

/* The recorder's buffer cuts a round of reading anywhere, so only the rounds next to the first
 * and the last are sure to be whole. A CPU that is absent from those was quiet or offline. */
static Coverage coverage_of_bundles(const Losses *losses)
{
    Coverage coverage = {.first_event = INT64_MAX, .all = {INT64_MIN, INT64_MAX}};
    for (size_t cpu = 0; cpu < losses->cpus.len; cpu++) {
        const CpuEvents *events = &losses->cpus.items[cpu];
        if (events->count == 0)
            continue;
        coverage.first_event = MIN_OF(coverage.first_event, events->seen.start);
        if (events->first_round <= 1)
            coverage.all.start = MAX_OF(coverage.all.start, events->seen.start);
        if (events->last_round + 1 >= losses->round)
            coverage.all.end = MIN_OF(coverage.all.end, events->seen.end);
    }
    return coverage;
}

/* The time that a buffer which overflowed still holds whole. */
static TimeSpan kept_by_trace_buffer(const Losses *losses)
{
    const Model *model = losses->model;
    Coverage coverage = coverage_of_bundles(losses);
    if (coverage.all.start != INT64_MIN) {
        if (losses->trace_wrapped && losses->wrap.end != CELL_NULL)
            coverage.all.start = MAX_OF(losses->wrap.end, coverage.first_event);
        return coverage.all;
    }
    if (slice_row_count(model))
        return (TimeSpan){slice_ts(model, 0), slice_ts(model, slice_row_count(model) - 1)};
    return (TimeSpan){CELL_NULL, CELL_NULL};
}

static int compare_gaps(const void *left, const void *right)
{
    const Gap *a = left, *b = right;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu) : COMPARE(a->span.start, b->span.start);
}

static void write_gaps(Losses *losses)
{
    VEC_SORT(&losses->gaps, compare_gaps);
    for (size_t at = 0; at < losses->gaps.len;) {
        Gap gap = losses->gaps.items[at];
        for (at++; at < losses->gaps.len; at++) {
            const Gap *next = &losses->gaps.items[at];
            if (next->kind != gap.kind || next->cpu != gap.cpu || next->span.start > gap.span.end)
                break;
            gap.span.end = MAX_OF(gap.span.end, next->span.end);
        }
        DataLossRow row = {
            .what = model_intern_cstring(losses->model, loss_names[gap.kind]),
            .cpu = gap.cpu,
            .start_ts = gap.span.start,
            .end_ts = gap.span.end == OPEN_END ? CELL_NULL : gap.span.end,
        };
        data_loss_append(losses->model, &row);
    }
}

void losses_finish(Losses *losses)
{
    for (uint32_t cpu = 0; cpu < losses->cpus.len; cpu++)
        if (losses->cpus.items[cpu].is_broken)
            mend(losses, cpu, CELL_NULL);
    if (losses->kernel_wrapped)
        add_gap(losses, LOSS_KERNEL_WRAP, CELL_NULL, CELL_NULL, end_of_kernel_wrap(losses));
    TimeSpan kept = kept_by_trace_buffer(losses);
    if (losses->trace_wrapped)
        add_gap(losses, LOSS_TRACE_WRAP, CELL_NULL, losses->wrap.start, kept.start);
    if (losses->trace_filled)
        add_gap(losses, LOSS_TRACE_FULL, CELL_NULL, kept.end, losses->tracing_ended);
    write_gaps(losses);
}
