/* Fills `sched`, `thread_state` and `cpu` from the scheduler's events, given in order of time.
 * Every `cpu` must be below SCHED_MAX_CPUS. The model gets the rows at the end. */
#pragma once

#include "model/losses.h"
#include "model/sched_rows.h"
#include "model/state_rows.h"
#include "model/task_state.h"
#include "model/threads.h"

enum { SCHED_MAX_CPUS = 1024 };

typedef struct {
    int64_t ts;
    uint32_t cpu;
    int32_t next_priority;
    Utid prev, next;
    StrId prev_state; /* From sched_state_name; NO_STR if unknown. */
} SchedSwitch;

typedef struct {
    int64_t ts;
    int64_t irq_context; /* 1, 0 or CELL_NULL. */
    uint32_t cpu, tid;
    Utid waker;
} SchedWakeup;

typedef struct Sched Sched;

/* Lives as long as `arena`. One for each model. */
Sched *sched_new(Arena *arena, Model *model, Threads *threads, Losses *losses);
/* Call it once, after the last event. */
void sched_finish(Sched *sched);

/* Call it before the first event. */
void sched_set_kernel_version(Sched *sched, uint32_t version);
/* Each gives NO_STR for a state that cannot occur, and counts it. */
StrId sched_state_name(Sched *sched, TaskState state);
StrId sched_state_name_of_bits(Sched *sched, uint16_t bits);

/* Makes sure that `cpu` has rows up to this one. */
void sched_see_cpu(Model *model, uint32_t cpu);

void sched_switch(Sched *sched, const SchedSwitch *event);
/* `irq_context` is 1, 0 or CELL_NULL. */
void sched_waking(Sched *sched, int64_t ts, Utid utid, Utid waker, int64_t irq_context);
/* The kernel's later event for a wakeup, and the only one on most phones before Android 12. It
 * goes to `sched_wakeup` unless the thread is known to be awake. As in Perfetto, it changes no
 * thread's state and adds no thread. */
void sched_wakeup(Sched *sched, const SchedWakeup *event);
/* A new thread starts out runnable. */
void sched_new_task(Sched *sched, int64_t ts, Utid utid, Utid creator);
/* Explains the thread's latest wait. `function` may be NO_STR. */
void sched_blocked_reason(Sched *sched, Utid utid, bool io_wait, StrId function);

typedef VEC(ThreadChange) ThreadChanges;

/* Lets other threads make the rows. Events between the first two calls go into `batch`, which is
 * all zeros or was used before with the same arena. It then goes through the others in turn, beside
 * later events. All but sched_pack_states must get the batches in order. Give no event outside a
 * batch until they have had them all. */
typedef struct {
    Arena *arena;
    VEC(CpuTurn) turns;
    ThreadChanges changes;
    size_t thread_count;
    StateBatch states;
} SchedBatch;

void sched_begin_batch(Sched *sched, SchedBatch *batch, Arena *arena);
void sched_end_batch(Sched *sched);
void sched_write_turns(Sched *sched, const SchedBatch *batch);
void sched_link_states(Sched *sched, SchedBatch *batch);
/* `pool` is the thread's own, and must last as long as the model. */
void sched_pack_states(SchedBatch *batch, BlockPool *pool);
void sched_append_states(Sched *sched, SchedBatch *batch);
