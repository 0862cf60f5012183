/* The two events of model/sched.h that come by the million, for a reader's inner loop. Everything
 * else here is private to the tracker. */
#pragma once

#include "model/sched.h"

enum {
    SCHED_STATE_BIT_PATTERNS = 1 << 13, /* No kernel sets a state bit above these. */
    SCHED_MAX_CHANGES_OF_EVENT = 3,
};

typedef struct {
    int64_t since;
    Utid utid; /* NO_ROW before the first switch. */
} CpuRun;

struct Sched {
    /* Where the next go in `batch`. */
    CpuTurn *next_turn, *turns_end;
    ThreadChange *next_change, *last_change_start;
    StrId running, runnable, preempted;
    bool has_unclaimed_wakeups;

    Arena *arena;
    Model *model;
    Threads *identities;
    Losses *losses;
    uint32_t kernel_version;
    CpuTurns *turns;
    ThreadStates *states;
    SchedBatch own, *batch;
    CpuRun cpus[SCHED_MAX_CPUS];
    StrId state_names[SCHED_STATE_BIT_PATTERNS];
};

void sched_make_room(Sched *sched);
/* Whether a switch away from another thread than the CPU last got still ends that turn. */
bool sched_ends_other_turn(Sched *sched, int64_t ts, uint32_t cpu, Utid prev);
void sched_claim_wakeup(Sched *sched, Utid utid);

static inline void sched_need_room(Sched *sched)
{
    if (UNLIKELY(sched->next_change >= sched->last_change_start))
        sched_make_room(sched);
}

/* The caller fills in the rest, in place: a copy by way of the stack would stall. The idle task
 * has no states, so its change is overwritten by the next. */
static inline ThreadChange *sched_add_change(Sched *sched, ChangeKind kind, int64_t ts, Utid utid)
{
    ThreadChange *change = sched->next_change;
    sched->next_change += utid != IDLE_UTID;
    change->ts = ts;
    change->utid = utid;
    change->waker = IDLE_UTID;
    change->cpu = 0;
    change->flag = SAID_NOTHING;
    change->kind = (uint8_t)kind;
    return change;
}

static inline StrId sched_inline_state_name(Sched *sched, uint16_t bits)
{
    return LIKELY(bits < SCHED_STATE_BIT_PATTERNS && sched->state_names[bits].index)
               ? sched->state_names[bits]
               : sched_state_name_of_bits(sched, bits);
}

__attribute__((always_inline)) static inline void sched_inline_switch(Sched *sched,
                                                                      SchedSwitch event)
{
    _Static_assert(CHANGE_WAITS - 1 == CHANGE_IS_PREEMPTED && CHANGE_WAITS - 2 == CHANGE_YIELDS,
                   "the kind is worked out without a branch");
    if (UNLIKELY(sched->next_turn == sched->turns_end))
        sched_make_room(sched);
    sched_need_room(sched);
    CpuRun *run = &sched->cpus[event.cpu];
    CpuTurn *turn = sched->next_turn++;
    turn->ts = event.ts;
    turn->utid = event.next;
    turn->priority = event.next_priority;
    turn->earlier_state = event.prev_state;
    turn->cpu = (uint16_t)event.cpu;
    turn->ends_earlier = LIKELY(run->utid == event.prev) ||
                         sched_ends_other_turn(sched, event.ts, event.cpu, event.prev);
    run->since = event.ts;
    run->utid = event.next;

    int leaving = CHANGE_WAITS - str_same(event.prev_state, sched->preempted) -
                  2 * str_same(event.prev_state, sched->runnable);
    sched_add_change(sched, (ChangeKind)leaving, event.ts, event.prev)->state = event.prev_state;
    if (UNLIKELY(sched->has_unclaimed_wakeups))
        sched_claim_wakeup(sched, event.next);
    ThreadChange *running = sched_add_change(sched, CHANGE_RUNS, event.ts, event.next);
    running->state = sched->running;
    running->cpu = (uint16_t)event.cpu;
}

/* `kind` is CHANGE_IS_WOKEN or CHANGE_IS_CREATED. */
static inline void sched_inline_wake(Sched *sched, ChangeKind kind, int64_t ts, Utid utid,
                                     Utid waker, ChangeFlag irq_context)
{
    sched_need_room(sched);
    ThreadChange *change = sched_add_change(sched, kind, ts, utid);
    change->waker = waker;
    change->state = sched->runnable;
    change->flag = (uint8_t)irq_context;
}
