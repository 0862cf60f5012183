#include "model/sched.h"

#include "base/intmap.h"
#include "model/slices.h"
#include "model/stats.h"

/* No kernel sets a state bit above these. */
enum { STATE_BIT_PATTERNS = 1 << 13 };

static const Stat stat_invalid_state = {"task_state_invalid", SEVERITY_ERROR,
                                        "switches with a task state that cannot occur"};
static const Stat stat_mismatch = {"mismatched_sched_switch_tids", SEVERITY_DATA_LOSS,
                                   "switches away from a thread that was not seen to run"};

typedef enum { PHASE_UNSEEN, PHASE_RUNNING, PHASE_RUNNABLE, PHASE_OFF } Phase;

typedef struct {
    int64_t since;
    RowId row;
    RowId wait_row; /* Its latest wait, until it runs again. */
    Phase phase;
} ThreadPhase;

typedef struct {
    int64_t since;
    RowId row_plus_one;
    Utid utid;
} CpuRun;

struct Sched {
    Arena *arena;
    Model *model;
    Threads *identities;
    Losses *losses;
    uint32_t kernel_version;
    StrId running, runnable, preempted;
    /* Kept until the end, since a thread may be woken before anything else has mentioned it. */
    VEC(SchedWakeupRow) wakeups;
    IntMap unclaimed_wakeups; /* From such a thread's tid to its place in `wakeups`. */
    VEC(ThreadPhase) threads;
    CpuRun cpus[SCHED_MAX_CPUS];
    StrId state_names[STATE_BIT_PATTERNS];
};

Sched *sched_new(Arena *arena, Model *model, Threads *threads, Losses *losses)
{
    Sched *sched = ARENA_NEW(arena, Sched);
    sched->arena = arena;
    sched->model = model;
    sched->identities = threads;
    sched->losses = losses;
    sched->kernel_version = KERNEL_VERSION_ASSUMED;
    sched->running = model_intern(model, BYTES("Running"));
    sched->runnable = model_intern(model, BYTES("R"));
    sched->preempted = model_intern(model, BYTES("R+"));
    return sched;
}

void sched_finish(Sched *sched)
{
    for (size_t index = 0; index < sched->wakeups.len; index++)
        if (sched->wakeups.items[index].utid != NO_ROW)
            sched_wakeup_append(sched->model, &sched->wakeups.items[index]);
    sched->wakeups.len = 0;
}

void sched_set_kernel_version(Sched *sched, uint32_t version)
{
    sched->kernel_version = version;
}

StrId sched_state_name(Sched *sched, TaskState state)
{
    if (state.text[0])
        return model_intern_cstring(sched->model, state.text);
    stats_add(sched->model, &stat_invalid_state, 1);
    return NO_STR;
}

StrId sched_state_name_of_bits(Sched *sched, uint16_t bits)
{
    if (LIKELY(bits < STATE_BIT_PATTERNS && sched->state_names[bits].index))
        return sched->state_names[bits];
    StrId name = sched_state_name(sched, task_state_from_bits(bits, sched->kernel_version));
    if (bits < STATE_BIT_PATTERNS)
        sched->state_names[bits] = name;
    return name;
}

void sched_see_cpu(Model *model, uint32_t cpu)
{
    while (cpu_row_count(model) <= cpu) {
        CpuRow row = cpu_blank();
        row.cpu = cpu_row_count(model);
        cpu_append(model, &row);
    }
}

static inline ThreadPhase *phase_of(Sched *sched, Utid utid)
{
    if (UNLIKELY(utid >= sched->threads.len))
        VEC_EXTEND_TO(sched->arena, &sched->threads, (size_t)utid + 1);
    return &sched->threads.items[utid];
}

static inline void close_state(Sched *sched, const ThreadPhase *thread, int64_t ts)
{
    thread_state_set_dur(sched->model, thread->row, wrapping_sub(ts, thread->since));
}

static inline ThreadStateRow state_row(int64_t ts, Utid utid, StrId state)
{
    ThreadStateRow row = thread_state_blank();
    row.ts = ts;
    row.dur = DUR_UNFINISHED;
    row.utid = utid;
    row.state = state;
    return row;
}

__attribute__((always_inline)) static inline void open_state(Sched *sched, ThreadPhase *thread,
                                                             const ThreadStateRow *row, Phase phase)
{
    if (phase == PHASE_RUNNING || thread->phase == PHASE_UNSEEN)
        thread->wait_row = NO_ROW;
    thread->row = thread_state_append(sched->model, row);
    thread->since = row->ts;
    thread->phase = phase;
    if (phase == PHASE_OFF)
        thread->wait_row = thread->row;
}

static inline void switch_cpu(Sched *sched, const SchedSwitch *event)
{
    Model *model = sched->model;
    CpuRun *run = &sched->cpus[event->cpu];
    if (UNLIKELY(run->row_plus_one == 0)) {
        sched_see_cpu(model, event->cpu);
    } else if (LIKELY(run->utid == event->prev) ||
               thread_tid(model, run->utid) == thread_tid(model, event->prev)) {
        /* The second test finds a thread that was freed before it had left the CPU. */
        sched_set_dur(model, run->row_plus_one - 1, wrapping_sub(event->ts, run->since));
        sched_set_end_state(model, run->row_plus_one - 1, event->prev_state);
    } else {
        stats_add(model, &stat_mismatch, 1);
        losses_add_kernel_gap(sched->losses, event->cpu, (TimeSpan){run->since, event->ts});
    }
    SchedRow row = {
        .ts = event->ts,
        .dur = DUR_UNFINISHED,
        .cpu = event->cpu,
        .utid = event->next,
        .priority = event->next_priority,
    };
    *run = (CpuRun){event->ts, sched_append(model, &row) + 1, event->next};
}

static void claim_wakeup(Sched *sched, Utid utid)
{
    uint64_t tid = (uint64_t)thread_tid(sched->model, utid);
    const uint64_t *index = intmap_find(&sched->unclaimed_wakeups, tid);
    if (!index)
        return;
    sched->wakeups.items[*index].utid = utid;
    intmap_remove(&sched->unclaimed_wakeups, tid);
}

void sched_switch(Sched *sched, const SchedSwitch *event)
{
    switch_cpu(sched, event);
    if (event->prev != IDLE_UTID) {
        ThreadPhase *prev = phase_of(sched, event->prev);
        /* In any other phase, events were lost and the phase's end is unknown. */
        if (LIKELY(prev->phase == PHASE_RUNNING))
            close_state(sched, prev, event->ts);
        ThreadStateRow row = state_row(event->ts, event->prev, event->prev_state);
        open_state(sched, prev, &row,
                   str_same(event->prev_state, sched->runnable) ? PHASE_RUNNABLE : PHASE_OFF);
    }
    if (event->next != IDLE_UTID) {
        ThreadPhase *next = phase_of(sched, event->next);
        if (LIKELY(next->phase != PHASE_UNSEEN))
            close_state(sched, next, event->ts);
        else
            claim_wakeup(sched, event->next);
        ThreadStateRow row = state_row(event->ts, event->next, sched->running);
        row.cpu = event->cpu;
        open_state(sched, next, &row, PHASE_RUNNING);
    }
}

static inline void open_runnable(Sched *sched, int64_t ts, Utid utid, Utid waker,
                                 int64_t irq_context)
{
    ThreadStateRow row = state_row(ts, utid, sched->runnable);
    const ThreadPhase *source = phase_of(sched, waker);
    row.waker_utid = waker;
    row.waker_id = source->phase == PHASE_RUNNING ? source->row : NO_ROW;
    row.irq_context = irq_context;
    open_state(sched, phase_of(sched, utid), &row, PHASE_RUNNABLE);
}

void sched_waking(Sched *sched, int64_t ts, Utid utid, Utid waker, int64_t irq_context)
{
    if (UNLIKELY(utid == IDLE_UTID))
        return;
    const ThreadPhase *thread = phase_of(sched, utid);
    if (LIKELY(thread->phase == PHASE_OFF)) {
        close_state(sched, thread, ts);
    } else if (thread->phase != PHASE_UNSEEN) {
        SpuriousWakeupRow row = {ts, thread->row, irq_context, utid, waker};
        spurious_sched_wakeup_append(sched->model, &row);
        return;
    }
    open_runnable(sched, ts, utid, waker, irq_context);
}

static bool is_awake(Sched *sched, Utid utid)
{
    const ThreadPhase *thread = phase_of(sched, utid);
    if (thread->phase == PHASE_OFF)
        return str_same(thread_state_state(sched->model, thread->row), sched->preempted);
    return thread->phase != PHASE_UNSEEN;
}

void sched_wakeup(Sched *sched, const SchedWakeup *event)
{
    Utid utid = threads_find(sched->identities, event->tid);
    if (utid == NO_ROW)
        intmap_put(sched->arena, &sched->unclaimed_wakeups, event->tid, sched->wakeups.len);
    else if (utid == IDLE_UTID || is_awake(sched, utid))
        return;
    SchedWakeupRow row = {
        .ts = event->ts,
        .utid = utid,
        .waker_utid = event->waker,
        .cpu = event->cpu,
        .irq_context = event->irq_context,
    };
    VEC_PUSH(sched->arena, &sched->wakeups, row);
}

void sched_new_task(Sched *sched, int64_t ts, Utid utid, Utid creator)
{
    if (utid != IDLE_UTID)
        open_runnable(sched, ts, utid, creator, 0);
}

void sched_blocked_reason(Sched *sched, Utid utid, bool io_wait, StrId function)
{
    const ThreadPhase *thread = phase_of(sched, utid);
    if (thread->phase == PHASE_UNSEEN || thread->wait_row == NO_ROW)
        return;
    thread_state_set_io_wait(sched->model, thread->wait_row, io_wait);
    if (function.index)
        thread_state_set_blocked_function(sched->model, thread->wait_row, function);
}
