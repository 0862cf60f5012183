#include "model/sched.h"

#include <assert.h>

#include "model/stats.h"

/* No kernel sets a state bit above these. */
enum { STATE_BIT_PATTERNS = 1 << 13 };
enum { FIRST_BATCH_SIZE = 512, MAX_CHANGES_OF_EVENT = 3 };

static const Stat stat_invalid_state = {"task_state_invalid", SEVERITY_ERROR,
                                        "switches with a task state that cannot occur"};
static const Stat stat_mismatch = {"mismatched_sched_switch_tids", SEVERITY_DATA_LOSS,
                                   "switches away from a thread that was not seen to run"};

typedef struct {
    int64_t since;
    Utid utid;
    bool is_known;
} CpuRun;

struct Sched {
    Arena *arena;
    Model *model;
    Threads *identities;
    Losses *losses;
    uint32_t kernel_version;
    StrId running, runnable, preempted;
    CpuTurns *turns;
    ThreadStates *states;
    SchedBatch batch;
    SchedBatch *lent; /* Where `batch` came from, or NULL if it is the tracker's own. */
    bool has_unclaimed_wakeups;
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
    /* With neighbouring ids, the usual states take one byte a row. */
    static const char *const waits[] = {"S", "D", "DK", "I", "X", "Z", "x", "T", "t", "P"};
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        model_intern_cstring(model, waits[i]);
    sched->turns = cpu_turns_new(arena, model);
    sched->states = thread_states_new(arena, model);
    sched->batch.arena = arena;
    return sched;
}

void sched_write_turns(Sched *sched, const SchedBatch *batch)
{
    cpu_turns_add(sched->turns, batch->turns.items, batch->turns.len);
}

void sched_write_states(Sched *sched, const SchedBatch *batch)
{
    thread_states_add(sched->states, batch->changes.items, batch->changes.len, batch->thread_count);
}

static void write_own_batch(Sched *sched)
{
    sched->batch.thread_count = thread_row_count(sched->model);
    sched_write_turns(sched, &sched->batch);
    sched_write_states(sched, &sched->batch);
    sched->batch.turns.len = sched->batch.changes.len = 0;
}

void sched_begin_batch(Sched *sched, SchedBatch *batch, Arena *arena)
{
    assert(!sched->lent && sched->batch.turns.len == 0 && sched->batch.changes.len == 0);
    sched->lent = batch;
    sched->batch = *batch;
    sched->batch.arena = arena;
    sched->batch.turns.len = sched->batch.changes.len = 0;
}

void sched_end_batch(Sched *sched)
{
    sched->batch.thread_count = thread_row_count(sched->model);
    *sched->lent = sched->batch;
    sched->lent = NULL;
    sched->batch = (SchedBatch){.arena = sched->arena};
}

void sched_finish(Sched *sched)
{
    write_own_batch(sched);
    cpu_turns_finish(sched->turns, sched->model);
    thread_states_finish(sched->states, sched->model);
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

__attribute__((noinline)) static void make_room(Sched *sched)
{
    SchedBatch *batch = &sched->batch;
    if (!sched->lent)
        write_own_batch(sched);
    VEC_RESERVE(batch->arena, &batch->turns, FIRST_BATCH_SIZE);
    VEC_RESERVE(batch->arena, &batch->changes, FIRST_BATCH_SIZE);
}

static inline void need_room(Sched *sched)
{
    const SchedBatch *batch = &sched->batch;
    if (UNLIKELY((batch->changes.cap - batch->changes.len < MAX_CHANGES_OF_EVENT) |
                 (batch->turns.cap == batch->turns.len)))
        make_room(sched);
}

/* The caller fills in the rest, in place: a copy by way of the stack would stall. The idle task
 * has no states, so its change is overwritten by the next. */
static inline ThreadChange *add_change(Sched *sched, ChangeKind kind, int64_t ts, Utid utid)
{
    ThreadChange *change = &sched->batch.changes.items[sched->batch.changes.len];
    sched->batch.changes.len += utid != IDLE_UTID;
    change->ts = ts;
    change->utid = utid;
    change->waker = IDLE_UTID;
    change->cpu = CHANGE_UNSAID;
    change->flag = CHANGE_UNSAID;
    change->kind = (uint8_t)kind;
    return change;
}

static inline int8_t flag_of(int64_t irq_context)
{
    return (int8_t)(irq_context == CELL_NULL ? CHANGE_UNSAID : irq_context);
}

/* Whether a switch away from another thread than the CPU last got still ends that turn. */
__attribute__((noinline)) static bool ends_other_turn(Sched *sched, const SchedSwitch *event)
{
    Model *model = sched->model;
    const CpuRun *run = &sched->cpus[event->cpu];
    if (!run->is_known) {
        sched_see_cpu(model, event->cpu);
        return false;
    }
    /* A thread may be freed before it has left the CPU. */
    if (thread_tid(model, run->utid) == thread_tid(model, event->prev))
        return true;
    stats_add(model, &stat_mismatch, 1);
    losses_add_kernel_gap(sched->losses, event->cpu, (TimeSpan){run->since, event->ts});
    return false;
}

void sched_switch(Sched *sched, const SchedSwitch *event)
{
    _Static_assert(CHANGE_WAITS - 1 == CHANGE_IS_PREEMPTED && CHANGE_WAITS - 2 == CHANGE_YIELDS,
                   "the kind is worked out without a branch");
    need_room(sched);
    CpuRun *run = &sched->cpus[event->cpu];
    bool ends_earlier =
        LIKELY(run->is_known && run->utid == event->prev) || ends_other_turn(sched, event);
    int64_t ts = event->ts;
    Utid prev = event->prev, next = event->next;
    StrId state = event->prev_state;
    uint32_t cpu = event->cpu;
    *run = (CpuRun){.since = ts, .utid = next, .is_known = true};

    CpuTurn *turn = &sched->batch.turns.items[sched->batch.turns.len++];
    turn->ts = ts;
    turn->utid = next;
    turn->priority = event->next_priority;
    turn->earlier_state = state;
    turn->cpu = (uint16_t)cpu;
    turn->ends_earlier = ends_earlier;

    int leaving =
        CHANGE_WAITS - str_same(state, sched->preempted) - 2 * str_same(state, sched->runnable);
    add_change(sched, (ChangeKind)leaving, ts, prev)->state = state;
    if (UNLIKELY(sched->has_unclaimed_wakeups))
        add_change(sched, CHANGE_CLAIMS_WAKEUP, ts, next)->tid =
            (uint32_t)thread_tid(sched->model, next);
    ThreadChange *running = add_change(sched, CHANGE_RUNS, ts, next);
    running->state = sched->running;
    running->cpu = (int16_t)cpu;
}

static inline void make_runnable(Sched *sched, ChangeKind kind, int64_t ts, Utid utid, Utid waker,
                                 int64_t irq_context)
{
    need_room(sched);
    ThreadChange *change = add_change(sched, kind, ts, utid);
    change->waker = waker;
    change->state = sched->runnable;
    change->flag = flag_of(irq_context);
}

void sched_waking(Sched *sched, int64_t ts, Utid utid, Utid waker, int64_t irq_context)
{
    make_runnable(sched, CHANGE_IS_WOKEN, ts, utid, waker, irq_context);
}

void sched_new_task(Sched *sched, int64_t ts, Utid utid, Utid creator)
{
    make_runnable(sched, CHANGE_IS_CREATED, ts, utid, creator, 0);
}

void sched_wakeup(Sched *sched, const SchedWakeup *event)
{
    Utid utid = threads_find(sched->identities, event->tid);
    sched->has_unclaimed_wakeups |= utid == NO_ROW;
    need_room(sched);
    ThreadChange *change = add_change(sched, CHANGE_WAKEUP, event->ts, utid);
    change->waker = event->waker;
    change->tid = event->tid;
    change->cpu = (int16_t)event->cpu;
    change->flag = flag_of(event->irq_context);
}

void sched_blocked_reason(Sched *sched, Utid utid, bool io_wait, StrId function)
{
    need_room(sched);
    ThreadChange *change = add_change(sched, CHANGE_WAIT_EXPLAINED, 0, utid);
    change->function = function;
    change->flag = (int8_t)io_wait;
}
