/* The insides of model/sched.h, for a reader that puts switches and wakings into a batch itself. */
#pragma once

#include "model/sched.h"

enum { SCHED_MAX_CHANGES_OF_EVENT = 3 };

typedef struct {
    int64_t since;
    Utid utid; /* NO_ROW before the first switch. */
} CpuRun;

typedef struct {
    StrId running, runnable, preempted;
} SchedNames;

/* Where the next of each goes. */
typedef struct {
    CpuTurn *turn;
    ThreadChange *change;
} SchedCursor;

struct Sched {
    SchedCursor next; /* In `batch`. */
    CpuTurn *turns_end;
    ThreadChange *last_change_start;
    SchedNames names;
    bool has_unclaimed_wakeups;

    Arena *arena;
    Model *model;
    Threads *identities;
    Losses *losses;
    uint32_t kernel_version;
    CpuTurns *turns;
    StateRows *states;
    BlockPool own_pool;
    SchedBatch own, *batch;
    CpuRun cpus[SCHED_MAX_CPUS];
    StrId state_names[UINT16_MAX + 1]; /* What sched_state_name_of_bits has given so far. */
};

/* How many changes the open batch has. */
static inline size_t sched_change_count(const Sched *sched)
{
    return (size_t)(sched->next.change - sched->batch->changes.items);
}

/* The caller fills in the rest, in place: a copy by way of the stack would stall. The idle task
 * has no states, so its change is overwritten by the next. */
static inline ThreadChange *sched_put_change(SchedCursor *next, int64_t ts, Utid utid, Utid waker,
                                             uint32_t details)
{
    ThreadChange *change = next->change;
    next->change += utid != IDLE_UTID;
    change->ts = ts;
    change->utid = utid;
    change->waker = waker;
    change->details = details;
    return change;
}

/* A switch is these three in turn. The second is needed once there are unclaimed wakeups. */
__attribute__((always_inline)) static inline void
sched_put_leaving(SchedCursor *next, const SchedNames *names, SchedSwitch event, bool ends_earlier)
{
    _Static_assert(CHANGE_WAITS - 1 == CHANGE_IS_PREEMPTED && CHANGE_WAITS - 2 == CHANGE_YIELDS,
                   "the kind is worked out without a branch");
    CpuTurn *turn = next->turn++;
    turn->ts = event.ts;
    turn->utid = event.next;
    turn->priority = event.next_priority;
    turn->earlier_state = event.prev_state;
    turn->cpu = (uint16_t)event.cpu;
    turn->ends_earlier = ends_earlier;
    int kind = CHANGE_WAITS - str_same(event.prev_state, names->preempted) -
               2 * str_same(event.prev_state, names->runnable);
    uint32_t details = change_details((ChangeKind)kind, SAID_NOTHING, 0);
    sched_put_change(next, event.ts, event.prev, IDLE_UTID, details)->state = event.prev_state;
}

static inline void sched_put_claim(SchedCursor *next, Utid utid, uint32_t tid)
{
    sched_put_change(next, 0, utid, IDLE_UTID,
                     change_details(CHANGE_CLAIMS_WAKEUP, SAID_NOTHING, 0))
        ->tid = tid;
}

__attribute__((always_inline)) static inline void
sched_put_running(SchedCursor *next, const SchedNames *names, SchedSwitch event)
{
    uint32_t details = change_details(CHANGE_RUNS, SAID_NOTHING, event.cpu);
    sched_put_change(next, event.ts, event.next, IDLE_UTID, details)->state = names->running;
}
