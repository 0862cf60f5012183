/* Most rows need no change, so the table shares the model's blocks and replaces only the few that
 * differ. */
#include "analysis/derived.h"
#include "analysis/facts/cores.h"
#include "analysis/facts/cpu_gaps.h"
#include "analysis/facts/thread_states.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

TABLE_DEFINE(sonde_thread_state, CLOSED_STATE_COLUMNS,
             "What each thread was doing, without overlaps or open ends")

_Static_assert(sizeof(ClosedStateRow) == sizeof(ThreadStateRow) &&
                   (int)sonde_thread_state_column_irq_context == thread_state_column_irq_context,
               "the two tables share blocks");

static bool is_asleep(const Model *model, StrId state)
{
    return model_cstring(model, state)[0] != 'R';
}

/* Copies the recorded states, with a runnable one for each sched_wakeup of a sleeping thread. */
static Table *with_wakeups(DerivedBuild *build)
{
    const Model *model = build->model;
    Table *states = table_new(build->arena, &sonde_thread_state_spec);
    RowId count = thread_state_row_count(model), next = 0;
    RowId *new_ids = ARENA_ARRAY(build->scratch, RowId, count);
    RowId *latest = ARENA_ARRAY(build->scratch, RowId, thread_row_count(model));
    memset(latest, 0xff, thread_row_count(model) * sizeof *latest);
    StrId runnable = model_find(model, "R"), running = model_find(model, "Running");

    for (RowId id = 0; id <= count; id++) {
        /* The recording's bounds are Perfetto's, which a last sched_wakeup does not move. */
        int64_t until = id < count ? thread_state_ts(model, id) : notes_bounds(model).end;
        for (; next < sched_wakeup_row_count(model) && sched_wakeup_ts(model, next) < until;
             next++) {
            SchedWakeupRow wakeup = sched_wakeup_row(model, next);
            RowId sleep = latest[wakeup.utid];
            if (thread_is_idle(model, wakeup.utid) ||
                (sleep != NO_ROW && !is_asleep(model, sonde_thread_state_state(states, sleep))))
                continue;
            if (sleep != NO_ROW)
                sonde_thread_state_set_dur(
                    states, sleep, wrapping_sub(wakeup.ts, sonde_thread_state_ts(states, sleep)));
            RowId source = wakeup.waker_utid == NO_ROW ? NO_ROW : latest[wakeup.waker_utid];
            bool runs =
                source != NO_ROW && str_same(sonde_thread_state_state(states, source), running);
            ClosedStateRow row = sonde_thread_state_blank();
            row.ts = wakeup.ts;
            row.dur = -1;
            row.utid = wakeup.utid;
            row.state = runnable;
            row.waker_utid = wakeup.waker_utid;
            row.waker_id = runs ? source : NO_ROW;
            row.irq_context = wakeup.irq_context;
            latest[row.utid] = sonde_thread_state_append(states, &row);
        }
        if (id == count)
            break;
        ThreadStateRow recorded = thread_state_row(model, id);
        ClosedStateRow row;
        memcpy(&row, &recorded, sizeof row);
        row.waker_id = row.waker_id < id ? new_ids[row.waker_id] : NO_ROW;
        RowId before = latest[row.utid];
        if (before != NO_ROW && str_same(row.state, running) &&
            str_same(sonde_thread_state_state(states, before), runnable))
            sonde_thread_state_set_dur(states, before,
                                       wrapping_sub(row.ts, sonde_thread_state_ts(states, before)));
        new_ids[id] = latest[row.utid] = sonde_thread_state_append(states, &row);
    }
    table_seal(states);
    return states;
}

/* Kernel events may stop before the recording does, as when a buffer fills. */
static int64_t end_of_events(const Model *model)
{
    int64_t end = notes_bounds(model).end;
    for (RowId gap = 0; gap < data_loss_row_count(model); gap++)
        if (data_loss_end_ts(model, gap) == CELL_NULL &&
            data_loss_start_ts(model, gap) != CELL_NULL)
            end = MIN_OF(end, data_loss_start_ts(model, gap));
    return end;
}

/* What a walk from the last row to the first knows about a thread. */
typedef struct {
    int64_t next_ts;
    bool has_next, is_next_running;
    bool runs_interrupts; /* They are all that it does, so it is no bystander. */
} Thread;

static Thread *start_threads(Arena *arena, const Model *model)
{
    Thread *threads = ARENA_ARRAY(arena, Thread, thread_row_count(model));
    int64_t end = end_of_events(model);
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        int64_t death = thread_end_ts(model, utid);
        threads[utid] = (Thread){
            .next_ts = death == CELL_NULL ? end : MIN_OF(death, end),
            .runs_interrupts =
                thread_is_idle(model, utid) ||
                bytes_starts_with(model_text(model, thread_name(model, utid)), "ksoftirqd/")};
    }
    return threads;
}

/* What the same walk knows about the CPUs. */
typedef struct {
    int64_t until[CORES_MOST]; /* When each next ran a thread. */
    CpuGaps *gaps;
} Cpus;

static Cpus *start_cpus(Arena *arena, const Model *model)
{
    Cpus *cpus = ARENA_NEW(arena, Cpus);
    for (size_t cpu = 0; cpu < CORES_MOST; cpu++)
        cpus->until[cpu] = INT64_MAX;
    cpus->gaps = cpu_gaps_list(arena, model, CORES_MOST);
    return cpus;
}

/* Whether the switch that took a thread off its CPU was lost. Runs must come latest first. */
static bool lost_its_end(Cpus *cpus, Cell cpu, int64_t ts, int64_t dur)
{
    if ((uint64_t)cpu >= CORES_MOST)
        return false;
    int64_t until = cpus->until[cpu];
    cpus->until[cpu] = ts;
    return dur > span_length((TimeSpan){ts, until}) || cpu_gaps_void_run(&cpus->gaps[cpu], ts, dur);
}

static void close_block(const Model *model, Table *states, RowId first, Thread *threads, Cpus *cpus)
{
    Cell ts[BLOCK_ROWS], durs[BLOCK_ROWS], utids[BLOCK_ROWS], names[BLOCK_ROWS], places[BLOCK_ROWS];
    size_t count = table_read_block(states, sonde_thread_state_column_ts, first, ts);
    table_read(states, sonde_thread_state_column_dur, first, count, durs);
    table_read(states, sonde_thread_state_column_utid, first, count, utids);
    table_read(states, sonde_thread_state_column_state, first, count, names);
    table_read(states, sonde_thread_state_column_cpu, first, count, places);
    Cell running = cell_from_text(model_find(model, "Running"));
    bool has_changed = false;
    for (size_t i = count; i-- > 0;) {
        Thread *thread = &threads[utids[i]];
        int64_t room = span_length((TimeSpan){ts[i], thread->next_ts}), dur = durs[i];
        bool is_running = names[i] == running;
        if (UNLIKELY(dur < 0))
            dur =
                thread->has_next || thread_states_is_dead(model, cell_to_text(names[i])) ? 0 : room;
        else if (UNLIKELY(is_running && thread->is_next_running))
            dur = 0; /* It left the CPU at some time in between. */
        else if (thread->has_next)
            dur = MIN_OF(dur, room);
        if (is_running && lost_its_end(cpus, places[i], ts[i], dur))
            dur = 0;
        has_changed |= dur != durs[i];
        durs[i] = dur;
        thread->next_ts = thread->has_next ? MIN_OF(thread->next_ts, ts[i]) : ts[i];
        thread->has_next = true;
        thread->is_next_running = is_running;
    }
    if (has_changed)
        table_replace_block(states, sonde_thread_state_column_dur, first, durs);
}

static void clear_bystanders(Table *states, RowId first, const Thread *threads)
{
    Cell wakers[BLOCK_ROWS], interrupts[BLOCK_ROWS];
    size_t count = table_read_block(states, sonde_thread_state_column_waker_utid, first, wakers);
    table_read(states, sonde_thread_state_column_irq_context, first, count, interrupts);
    bool has_unmarked = false, has_bystanders = false;
    for (size_t i = 0; i < count; i++) {
        if (wakers[i] == CELL_NULL)
            continue;
        if (threads[wakers[i]].runs_interrupts) {
            has_unmarked |= interrupts[i] != 1;
            interrupts[i] = 1;
        } else if (interrupts[i] == 1) {
            has_bystanders = true;
            wakers[i] = CELL_NULL;
        }
    }
    if (has_unmarked)
        table_replace_block(states, sonde_thread_state_column_irq_context, first, interrupts);
    if (!has_bystanders)
        return;
    Cell rows[BLOCK_ROWS];
    table_read(states, sonde_thread_state_column_waker_id, first, count, rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = wakers[i] == CELL_NULL ? CELL_NULL : rows[i];
    table_replace_block(states, sonde_thread_state_column_waker_utid, first, wakers);
    table_replace_block(states, sonde_thread_state_column_waker_id, first, rows);
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    Table *states =
        sched_wakeup_row_count(model)
            ? with_wakeups(build)
            : table_fork(build->arena, &sonde_thread_state_spec, thread_state_table(model));
    Thread *threads = start_threads(build->scratch, model);
    Cpus *cpus = start_cpus(build->scratch, model);
    for (size_t block = ((size_t)states->row_count + BLOCK_ROWS - 1) >> BLOCK_SHIFT; block-- > 0;) {
        close_block(model, states, (RowId)(block << BLOCK_SHIFT), threads, cpus);
        clear_bystanders(states, (RowId)(block << BLOCK_SHIFT), threads);
    }
    build->result.tables[0] = states;
    return true;
}

const Derivation thread_states_derived = {.build = derive,
                                          .specs = {&sonde_thread_state_spec},
                                          .module = FACTS_MODULE,
                                          .cached.name = "thread states"};

Utid thread_states_waker(const Model *model, const Table *states, RowId row)
{
    Utid waker = sonde_thread_state_waker_utid(states, row);
    Utid woken = sonde_thread_state_utid(states, row);
    int64_t in_interrupt = sonde_thread_state_irq_context(states, row);
    if (waker == NO_ROW || waker == woken || in_interrupt == 1)
        return NO_ROW;
    Upid upid = thread_upid(model, waker);
    return in_interrupt == 0 || (upid != NO_ROW && upid == thread_upid(model, woken)) ? waker
                                                                                      : NO_ROW;
}
