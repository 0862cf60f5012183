/* The part of model/sched.h that makes rows. It gets events whose threads are settled and asks the
 * model nothing, so each of its two writers can work on a core of its own. */
#pragma once

#include "model/schema_trace.h"

/* A thread gets a CPU. */
typedef struct {
    int64_t ts;
    Utid utid;
    int32_t priority;
    StrId earlier_state; /* In which the turn before it left its thread. */
    uint16_t cpu;
    bool ends_earlier; /* Otherwise events were lost, or there was none. */
} CpuTurn;

typedef enum {
    CHANGE_RUNS,
    CHANGE_YIELDS,
    CHANGE_IS_PREEMPTED,
    CHANGE_WAITS,
    CHANGE_IS_WOKEN,
    CHANGE_IS_CREATED,
    /* These start no state. */
    CHANGE_WAIT_EXPLAINED,
    CHANGE_WAKEUP,       /* Its utid is NO_ROW if nothing has mentioned the thread yet. */
    CHANGE_CLAIMS_WAKEUP /* Comes before CHANGE_RUNS, once there was such a wakeup. */
} ChangeKind;

typedef enum { SAID_NOTHING, SAID_NO, SAID_YES } ChangeFlag;

typedef struct {
    int64_t ts;
    Utid utid;
    Utid waker; /* The idle task, if the kind has none. */
    union {
        StrId state;
        StrId function; /* Of CHANGE_WAIT_EXPLAINED. */
        uint32_t tid;   /* Of the two kinds for wakeups. */
    };
    uint16_t cpu; /* Zero, if the kind has none. */
    uint8_t flag; /* A ChangeFlag: irq_context or io_wait. */
    uint8_t kind; /* A ChangeKind. */
} ThreadChange;

/* Each keeps its tables apart from the model's until it finishes. Any rows then replace those. */
typedef struct CpuTurns CpuTurns;
typedef struct ThreadStates ThreadStates;

/* Fills `sched`. */
CpuTurns *cpu_turns_new(Arena *arena, Model *model);
void cpu_turns_add(CpuTurns *writer, const CpuTurn *turns, size_t count);
/* Whether it had any rows. */
bool cpu_turns_finish(CpuTurns *writer, Model *model);

/* Fills `thread_state`, `spurious_sched_wakeup` and `sched_wakeup`. */
ThreadStates *thread_states_new(Arena *arena, Model *model);
/* Every utid is below `thread_count`. */
void thread_states_add(ThreadStates *writer, const ThreadChange *changes, size_t count,
                       size_t thread_count);
void thread_states_finish(ThreadStates *writer, Model *model);
