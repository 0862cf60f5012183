#include "model/sched.h"

#include <assert.h>

#include "model/sched_insides.h"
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
    sched->next.turn = batch->turns.items + batch->turns.len;
    sched->next.change = batch->changes.items + batch->changes.len;
    sched->turns_end = batch->turns.items + batch->turns.cap;
    sched->last_change_start =
        batch->changes.items + batch->changes.cap - SCHED_MAX_CHANGES_OF_EVENT;
}

static void count_batch(const Sched *sched)
{
    SchedBatch *batch = sched->batch;
    batch->turns.len = (size_t)(sched->next.turn - batch->turns.items);
    batch->changes.len = (size_t)(sched->next.change - batch->changes.items);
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
    sched->names.running = model_intern(model, BYTES("Running"));
    sched->names.runnable = model_intern(model, BYTES("R"));
    sched->names.preempted = model_intern(model, BYTES("R+"));
    /* With neighbouring ids, the usual states take one byte a row. */
    static const char *const waits[] = {"S", "D", "DK", "I", "X", "Z", "x", "T", "t", "P"};
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        model_intern_cstring(model, waits[i]);
    sched->turns = cpu_turns_new(arena, model);
    sched->states = state_rows_new(arena, model);
    sched->own_pool.arena = arena_new(model->arena);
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

void sched_link_states(Sched *sched, SchedBatch *batch)
{
    batch->states.arena = batch->arena;
    state_rows_link(sched->states, batch->changes.items, batch->changes.len, batch->thread_count,
                    &batch->states);
}

void sched_pack_states(SchedBatch *batch, BlockPool *pool)
{
    state_rows_pack(&batch->states, pool);
}

void sched_append_states(Sched *sched, SchedBatch *batch)
{
    state_rows_append(sched->states, &batch->states);
}

static void make_room(Sched *sched)
{
    SchedBatch *batch = sched->batch;
    count_batch(sched);
    if (batch == &sched->own) {
        sched_write_turns(sched, batch);
        sched_link_states(sched, batch);
        sched_pack_states(batch, &sched->own_pool);
        sched_append_states(sched, batch);
        batch->turns.len = batch->changes.len = 0;
    }
    use_batch(sched, batch);
}

void sched_begin_batch(Sched *sched, SchedBatch *batch, Arena *arena)
{
    assert(sched->next.turn == sched->own.turns.items &&
           sched->next.change == sched->own.changes.items);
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
    make_room(sched);
    /* The tasks of a kernel other than Linux go straight into the model. */
    bool has_other_kernel = thread_state_row_count(sched->model) > 0;
    if (!cpu_turns_finish(sched->turns, sched->model) && has_other_kernel)
        return;
    if (has_other_kernel)
        notes_warn(sched->model,
                   "one machine has the scheduling of two kernels; only Linux's is read");
    state_rows_finish(sched->states, sched->model);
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
    StrId *name = &sched->state_names[bits];
    if (UNLIKELY(!name->index))
        *name = sched_state_name(sched, task_state_from_bits(bits, sched->kernel_version));
    return *name;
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

/* Whether a switch away from another thread than the CPU last got still ends that turn. */
static bool ends_other_turn(Sched *sched, int64_t ts, uint32_t cpu, Utid prev)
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

static inline void need_room(Sched *sched)
{
    if (UNLIKELY(sched->next.change >= sched->last_change_start))
        make_room(sched);
}

void sched_switch(Sched *sched, const SchedSwitch *event)
{
    if (UNLIKELY(sched->next.turn == sched->turns_end))
        make_room(sched);
    need_room(sched);
    CpuRun *run = &sched->cpus[event->cpu];
    bool ends_earlier = LIKELY(run->utid == event->prev) ||
                        ends_other_turn(sched, event->ts, event->cpu, event->prev);
    *run = (CpuRun){event->ts, event->next};
    sched_put_leaving(&sched->next, &sched->names, *event, ends_earlier);
    if (UNLIKELY(sched->has_unclaimed_wakeups))
        sched_put_claim(&sched->next, event->next, (uint32_t)thread_tid(sched->model, event->next));
    sched_put_running(&sched->next, &sched->names, *event);
}

static void wake(Sched *sched, ChangeKind kind, int64_t ts, Utid utid, Utid waker,
                 ChangeFlag irq_context)
{
    need_room(sched);
    sched_put_change(&sched->next, ts, utid, waker, change_details(kind, irq_context, 0))->state =
        sched->names.runnable;
}

void sched_waking(Sched *sched, int64_t ts, Utid utid, Utid waker, int64_t irq_context)
{
    wake(sched, CHANGE_IS_WOKEN, ts, utid, waker, flag_of(irq_context));
}

void sched_new_task(Sched *sched, int64_t ts, Utid utid, Utid creator)
{
    wake(sched, CHANGE_IS_CREATED, ts, utid, creator, SAID_NO);
}

void sched_wakeup(Sched *sched, const SchedWakeup *event)
{
    Utid utid = threads_find(sched->identities, event->tid);
    sched->has_unclaimed_wakeups |= utid == NO_ROW;
    need_room(sched);
    uint32_t details = change_details(CHANGE_WAKEUP, flag_of(event->irq_context), event->cpu);
    sched_put_change(&sched->next, event->ts, utid, event->waker, details)->tid = event->tid;
}

void sched_blocked_reason(Sched *sched, Utid utid, bool io_wait, StrId function)
{
    need_room(sched);
    uint32_t details = change_details(CHANGE_WAIT_EXPLAINED, flag_of(io_wait), 0);
    sched_put_change(&sched->next, 0, utid, IDLE_UTID, details)->function = function;
}
