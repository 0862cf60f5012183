/* The part of model/sched.h that fills `thread_state`, `spurious_sched_wakeup` and `sched_wakeup`.
 * It gets events whose threads are settled and asks the model nothing, so it can work on other
 * cores. It keeps its own tables until it finishes. Those with rows then replace the model's. */
#pragma once

#include "model/schema_trace.h"

typedef enum {
    CHANGE_RUNS,
    CHANGE_YIELDS,
    CHANGE_IS_PREEMPTED,
    CHANGE_WAITS,
    CHANGE_IS_WOKEN,
    CHANGE_IS_CREATED,
    /* These start no state. */
    CHANGE_WAIT_EXPLAINED,
    CHANGE_WAKEUP,        /* Its utid is NO_ROW if nothing has mentioned the thread yet. */
    CHANGE_CLAIMS_WAKEUP, /* Comes before CHANGE_RUNS, once there was such a wakeup. */
    CHANGE_KIND_COUNT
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
    uint32_t details; /* From change_details. */
} ThreadChange;

enum { CHANGE_FLAG_SHIFT = 8, CHANGE_CPU_SHIFT = 16 };

/* The flag is irq_context or io_wait. The CPU is zero if the kind has none. */
static inline uint32_t change_details(ChangeKind kind, ChangeFlag flag, uint32_t cpu)
{
    return kind | flag << CHANGE_FLAG_SHIFT | cpu << CHANGE_CPU_SHIFT;
}

static inline ChangeKind change_kind(const ThreadChange *change)
{
    return (ChangeKind)(change->details & UINT8_MAX);
}

static inline ChangeFlag change_flag(const ThreadChange *change)
{
    return (ChangeFlag)(change->details >> CHANGE_FLAG_SHIFT & UINT8_MAX);
}

static inline uint32_t change_cpu(const ThreadChange *change)
{
    return change->details >> CHANGE_CPU_SHIFT;
}

typedef struct StateRows StateRows;

/* What a batch learns of the rows of earlier ones. */
typedef struct {
    int64_t dur;
    RowId row;
} LateEnd;

typedef struct {
    RowId row;
    StrId function;
    ChangeFlag io_wait;
} LateReason;

/* Rows on their way into the table. All zeros but for its arena at first. It can be used again. */
typedef struct {
    Arena *arena;
    VEC(struct StateBlock *) blocks;
    VEC(LateEnd) late_ends;
    VEC(LateReason) late_reasons;
    BlockPool recycled; /* On its way to the pool that packs the next blocks. */
} StateBatch;

StateRows *state_rows_new(Arena *arena, Model *model);

/* A batch goes through these in turn, and all three may run at once on different batches. The first
 * and the last must get the batches in order. Every utid is below `thread_count`. */
void state_rows_link(StateRows *writer, const ThreadChange *changes, size_t count,
                     size_t thread_count, StateBatch *batch);
/* `pool` is the thread's own, and must last as long as the model. */
void state_rows_pack(StateBatch *batch, BlockPool *pool);
void state_rows_append(StateRows *writer, StateBatch *batch);

void state_rows_finish(StateRows *writer, Model *model);
