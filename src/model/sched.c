#include "model/sched.h"

#include <assert.h>

#include "model/sched_inline.h"
#include "model/stats.h"

enum { LEAST_ROOM = 512 };

static const Stat stat_invalid_state = {"task_state_invalid", SEVERITY_ERROR,
                                        "switches with a task state that cannot occur"};
static const Stat stat_mismatch = {"mismatched_sched_switch_tids", SEVERITY_DATA_LOSS,
                                   "switches away from a thread that was not seen to run"};

static void use_batch(Sched *sched, SchedBatch *batch)
{
    VEC_RESERVE(batch->arena, &batch->changes, LEAST_ROOM);
    VEC_RESERVE(batch->arena, &batch->turns, LEAST_ROOM);
    sched->batch = batch;
    sched->next_turn = batch->turns.items + batch->turns.len;
    sched->next_change = batch->changes.items + batch->changes.len;
    sched->turns_end = batch->turns.items + batch->turns.cap;
    sched->last_change_start =
        batch->changes.items + batch->changes.cap - SCHED_MAX_CHANGES_OF_EVENT;
}

static void count_batch(const Sched *sched)
{
    SchedBatch *batch = sched->batch;
    batch->turns.len = (size_t)(sched->next_turn - batch->turns.items);
    batch->changes.len = (size_t)(sched->next_change - batch->changes.items);
    batch->thread_count = thread_row_count(sched->model);
}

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
    sched->own.arena = arena;
    for (size_t cpu = 0; cpu < SCHED_MAX_CPUS; cpu++)
        sched->cpus[cpu].utid = NO_ROW;
    use_batch(sched, &sched->own);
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

void sched_make_room(Sched *sched)
{
    SchedBatch *batch = sched->batch;
    count_batch(sched);
    if (batch == &sched->own) {
        sched_write_turns(sched, batch);
        sched_write_states(sched, batch);
        batch->turns.len = batch->changes.len = 0;
    }
    use_batch(sched, batch);
}

void sched_begin_batch(Sched *sched, SchedBatch *batch, Arena *arena)
{
    assert(sched->next_turn == sched->own.turns.items &&
           sched->next_change == sched->own.changes.items);
    batch->arena = arena;
    batch->turns.len = batch->changes.len = 0;
    use_batch(sched, batch);
}

void sched_end_batch(Sched *sched)
{
    count_batch(sched);
    use_batch(sched, &sched->own);
}

void sched_finish(Sched *sched)
{
    sched_make_room(sched);
    /* The tasks of a kernel other than Linux go straight into the model. */
    bool has_other_kernel = thread_state_row_count(sched->model) > 0;
    if (!cpu_turns_finish(sched->turns, sched->model) && has_other_kernel)
        return;
    if (has_other_kernel)
        notes_warn(sched->model,
                   "one machine has the scheduling of two kernels; only Linux's is read");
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
    if (LIKELY(bits < SCHED_STATE_BIT_PATTERNS && sched->state_names[bits].index))
        return sched->state_names[bits];
    StrId name = sched_state_name(sched, task_state_from_bits(bits, sched->kernel_version));
    if (bits < SCHED_STATE_BIT_PATTERNS)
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

static ChangeFlag flag_of(int64_t value)
{
    return value == CELL_NULL ? SAID_NOTHING : value ? SAID_YES : SAID_NO;
}

bool sched_ends_other_turn(Sched *sched, int64_t ts, uint32_t cpu, Utid prev)
{
    Model *model = sched->model;
    const CpuRun *run = &sched->cpus[cpu];
    if (run->utid == NO_ROW) {
        sched_see_cpu(model, cpu);
        return false;
    }
    /* A thread may be freed before it has left the CPU. */
    if (thread_tid(model, run->utid) == thread_tid(model, prev))
        return true;
    stats_add(model, &stat_mismatch, 1);
    losses_add_kernel_gap(sched->losses, cpu, (TimeSpan){run->since, ts});
    return false;
}

void sched_claim_wakeup(Sched *sched, Utid utid)
{
    sched_add_change(sched, CHANGE_CLAIMS_WAKEUP, 0, utid)->tid =
        (uint32_t)thread_tid(sched->model, utid);
}

void sched_switch(Sched *sched, const SchedSwitch *event)
{
    sched_inline_switch(sched, *event);
}

void sched_waking(Sched *sched, int64_t ts, Utid utid, Utid waker, int64_t irq_context)
{
    sched_inline_wake(sched, CHANGE_IS_WOKEN, ts, utid, waker, flag_of(irq_context));
}

void sched_new_task(Sched *sched, int64_t ts, Utid utid, Utid creator)
{
    sched_inline_wake(sched, CHANGE_IS_CREATED, ts, utid, creator, SAID_NO);
}

void sched_wakeup(Sched *sched, const SchedWakeup *event)
{
    Utid utid = threads_find(sched->identities, event->tid);
    sched->has_unclaimed_wakeups |= utid == NO_ROW;
    sched_need_room(sched);
    ThreadChange *change = sched_add_change(sched, CHANGE_WAKEUP, event->ts, utid);
    change->waker = event->waker;
    change->tid = event->tid;
    change->cpu = (uint16_t)event->cpu;
    change->flag = (uint8_t)flag_of(event->irq_context);
}

void sched_blocked_reason(Sched *sched, Utid utid, bool io_wait, StrId function)
{
    sched_need_room(sched);
    ThreadChange *change = sched_add_change(sched, CHANGE_WAIT_EXPLAINED, 0, utid);
    change->function = function;
    change->flag = (uint8_t)flag_of(io_wait);
}
