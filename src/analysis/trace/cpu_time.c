#include "analysis/trace/cpu_time.h"

#include "analysis/facts/app.h"
#include "analysis/facts/cpu_gaps.h"
#include "analysis/math/span_set.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"
#include "model/threads.h"
#include "store/table_shares.h"

typedef struct {
    const Table *runs;
    RowId first, end;
    const bool *counts; /* By thread. */
    CpuGaps *gaps;      /* NULL if nothing was lost. */
    CpuTime time;
} Share;

/* As in sonde_thread_state, a run whose end was lost counts nothing. Reading `sched` spares a
 * summary from deriving that much larger table. */
static bool add_runs(void *shares, size_t index, Error *err)
{
    (void)err;
    const Share share = ((const Share *)shares)[index];
    const CpuTime time = share.time;
    CpuGaps *gaps = share.gaps;
    Cell starts[BLOCK_ROWS], durations[BLOCK_ROWS], utids[BLOCK_ROWS], cpus[BLOCK_ROWS];
    for (RowId row = share.first; row < share.end; row += BLOCK_ROWS) {
        size_t count = table_read_block(share.runs, sched_column_dur, row, durations);
        table_read(share.runs, sched_column_utid, row, count, utids);
        table_read(share.runs, sched_column_cpu, row, count, cpus);
        if (gaps)
            table_read(share.runs, sched_column_ts, row, count, starts);
        for (size_t i = 0; i < count; i++) {
            bool is_listed = (uint64_t)cpus[i] < time.cpu_count;
            int64_t dur = MAX_OF(durations[i], 0) * share.counts[utids[i]];
            if (gaps && is_listed && cpu_gaps_void_run(&gaps[cpus[i]], starts[i], dur))
                continue;
            time.by_thread[utids[i]] = wrapping_add(time.by_thread[utids[i]], dur);
            if (is_listed)
                time.by_cpu[cpus[i]] = wrapping_add(time.by_cpu[cpus[i]], dur);
        }
    }
    return true;
}

static void add_each(int64_t *totals, const int64_t *amounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        totals[i] = wrapping_add(totals[i], amounts[i]);
}

static CpuTime empty_time(Arena *arena, const Model *model, size_t cpu_count)
{
    return (CpuTime){.by_thread = ARENA_ARRAY(arena, int64_t, thread_row_count(model)),
                     .by_process = ARENA_ARRAY(arena, int64_t, process_row_count(model)),
                     .by_cpu = ARENA_ARRAY(arena, int64_t, cpu_count),
                     .cpu_count = cpu_count};
}

static void add_up_threads(CpuTime *time, const Model *model)
{
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        Upid upid = thread_upid(model, utid);
        time->total = wrapping_add(time->total, time->by_thread[utid]);
        if (upid != NO_ROW)
            time->by_process[upid] = wrapping_add(time->by_process[upid], time->by_thread[utid]);
    }
}

static CpuTime measure(Arena *arena, const Model *model, const bool *in_app)
{
    Cell highest_cpu = table_range(sched_table(model), sched_column_cpu).max;
    CpuTime time = empty_time(
        arena, model, highest_cpu < 0 ? 0 : (size_t)MIN_OF(highest_cpu, CPU_TIME_MAX_CPUS - 1) + 1);
    bool *counts = ARENA_ARRAY(arena, bool, thread_row_count(model));
    for (Utid utid = 0; utid < thread_row_count(model); utid++)
        counts[utid] = !thread_is_idle(model, utid) && app_has_thread(in_app, model, utid);

    const Table *runs = sched_table(model);
    size_t count = table_share_count(runs);
    Arena *scratch = arena_new(arena);
    Share *shares = ARENA_ARRAY(scratch, Share, count);
    for (size_t i = 0; i < count; i++)
        shares[i] = (Share){.runs = runs,
                            .first = table_share_start(runs, i, count),
                            .end = table_share_start(runs, i + 1, count),
                            .counts = counts,
                            .gaps = data_loss_row_count(model)
                                        ? cpu_gaps_list(scratch, model, time.cpu_count)
                                        : NULL,
                            .time = i == 0 ? time : empty_time(scratch, model, time.cpu_count)};
    table_shares_run(count, add_runs, shares);
    for (size_t i = 1; i < count; i++) {
        add_each(time.by_thread, shares[i].time.by_thread, thread_row_count(model));
        add_each(time.by_cpu, shares[i].time.by_cpu, time.cpu_count);
    }
    arena_free(scratch);
    add_up_threads(&time, model);
    return time;
}

#define TOTAL_COLUMNS(X, T) X(T, dur, Int, COL_PLAIN, "")
TABLE_DECLARE(cpu_total, TotalRow, TOTAL_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(cpu_total, TOTAL_COLUMNS, "")

enum { BY_THREAD, BY_CPU };

static void add_totals(Table *table, const int64_t *totals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cpu_total_append(table, &(TotalRow){totals[i]});
}

static void read_totals(DerivedBuild *build)
{
    const Table *threads = build->result.tables[BY_THREAD], *cpus = build->result.tables[BY_CPU];
    CpuTime *time = ARENA_NEW(build->arena, CpuTime);
    *time = empty_time(build->arena, build->model, cpus->row_count);
    table_read(threads, cpu_total_column_dur, 0, threads->row_count, time->by_thread);
    table_read(cpus, cpu_total_column_dur, 0, cpus->row_count, time->by_cpu);
    add_up_threads(time, build->model);
    build->result.value = time;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    CpuTime time = measure(build->scratch, build->model, NULL);
    add_totals(build->result.tables[BY_THREAD], time.by_thread, thread_row_count(build->model));
    add_totals(build->result.tables[BY_CPU], time.by_cpu, time.cpu_count);
    read_totals(build);
    return true;
}

const Derivation cpu_time_derivation = {.build = derive,
                                        .specs = {&cpu_total_spec, &cpu_total_spec},
                                        .cached = {.name = "CPU time", .from_tables = read_totals}};

CpuTime cpu_time_measure(Arena *arena, const Model *model, const bool *in_app)
{
    return in_app ? measure(arena, model, in_app)
                  : *(const CpuTime *)derived_of(model, &cpu_time_derivation)->value;
}

/* The last switch ends it, unless the format has no rows for the idle thread. */
static TimeSpan scheduled_span(const Model *model)
{
    CellRange switches = table_range(sched_table(model), sched_column_ts);
    TimeSpan span = {switches.min, switches.max};
    bool shows_idle = table_range(sched_table(model), sched_column_utid).min == IDLE_UTID;
    for (RowId row = 0; !shows_idle && row < sched_row_count(model); row++)
        span.end =
            MAX_OF(span.end, wrapping_add(sched_ts(model, row), MAX_OF(sched_dur(model, row), 0)));
    return span;
}

/* When a ring buffer wraps, each CPU's events begin at a time of their own. */
static void add_late_starts(Arena *arena, const Model *model, int64_t start, Spans *gaps,
                            size_t cpu_count)
{
    bool *is_seen = ARENA_ARRAY(arena, bool, cpu_count);
    size_t unseen = cpu_count;
    for (RowId row = 0; unseen && row < sched_row_count(model); row++) {
        uint64_t cpu = (uint64_t)sched_cpu(model, row);
        if (cpu >= cpu_count || is_seen[cpu])
            continue;
        is_seen[cpu] = true;
        unseen--;
        VEC_PUSH(arena, &gaps[cpu], (TimeSpan){start, sched_ts(model, row)});
    }
}

const int64_t *cpu_time_observed(Arena *arena, const Model *model, size_t cpu_count)
{
    TimeSpan whole = scheduled_span(model);
    bool lost_start = false;
    Spans *gaps = ARENA_ARRAY(arena, Spans, cpu_count);
    for (RowId row = 0; row < data_loss_row_count(model); row++) {
        DataLossRow gap = data_loss_row(model, row);
        lost_start |=
            gap.cpu == CELL_NULL && (gap.start_ts == CELL_NULL || gap.start_ts <= whole.start);
        /* Without a start or an end, it reaches the recording's. */
        if ((uint64_t)gap.cpu < cpu_count && (gap.start_ts != CELL_NULL || gap.end_ts != CELL_NULL))
            VEC_PUSH(arena, &gaps[gap.cpu],
                     (TimeSpan){gap.start_ts == CELL_NULL ? whole.start : gap.start_ts,
                                gap.end_ts == CELL_NULL ? whole.end : gap.end_ts});
    }
    if (lost_start)
        add_late_starts(arena, model, whole.start, gaps, cpu_count);
    int64_t *observed = ARENA_ARRAY(arena, int64_t, cpu_count);
    for (size_t cpu = 0; cpu < cpu_count; cpu++) {
        span_set_normalize(&gaps[cpu]);
        observed[cpu] = span_length(whole) - span_set_overlap(gaps[cpu], whole);
    }
    return observed;
}
