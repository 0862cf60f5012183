#include "model/sched_rows.h"

#include <assert.h>

#include "base/intmap.h"
#include "model/sched.h"
#include "model/slices.h"

TABLE_DECLARE(turn, TurnRow, SCHED_COLUMNS, Table, TABLE_ITSELF)
TABLE_DECLARE(state, StateRow, THREAD_STATE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DECLARE(spurious, SpuriousRow, SPURIOUS_SCHED_WAKEUP_COLUMNS, Table, TABLE_ITSELF)

/* `own` must live as long as the model. */
static void hand_over(const Table *own, Table *models)
{
    if (own->row_count == 0)
        return;
    assert(models->row_count == 0);
    *models = *own;
}

struct CpuTurns {
    Table *table;
    struct {
        int64_t since;
        RowId row;
    } cpus[SCHED_MAX_CPUS];
};

CpuTurns *cpu_turns_new(Arena *arena, Model *model)
{
    CpuTurns *writer = ARENA_NEW(arena_new(arena), CpuTurns);
    writer->table = table_new(arena_new(model->arena), &sched_spec);
    return writer;
}

void cpu_turns_add(CpuTurns *writer, const CpuTurn *turns, size_t count)
{
    Table *table = writer->table;
    for (size_t i = 0; i < count; i++) {
        const CpuTurn *turn = &turns[i];
        if (LIKELY(turn->ends_earlier)) {
            RowId earlier = writer->cpus[turn->cpu].row;
            turn_set_dur(table, earlier, wrapping_sub(turn->ts, writer->cpus[turn->cpu].since));
            turn_set_end_state(table, earlier, turn->earlier_state);
        }
        TurnRow row = {.ts = turn->ts,
                       .dur = DUR_UNFINISHED,
                       .cpu = turn->cpu,
                       .utid = turn->utid,
                       .priority = turn->priority};
        writer->cpus[turn->cpu].row = turn_append(table, &row);
        writer->cpus[turn->cpu].since = turn->ts;
    }
}

void cpu_turns_finish(CpuTurns *writer, Model *model)
{
    hand_over(writer->table, sched_table(model));
}

/* A bit each, so that a set of them is one number. */
typedef enum {
    PHASE_UNSEEN = 0,
    PHASE_RUNNING = 1 << 0,
    PHASE_RUNNABLE = 1 << 1,
    PHASE_PREEMPTED = 1 << 2,
    PHASE_WAITING = 1 << 3,
    PHASES_OFF = PHASE_PREEMPTED | PHASE_WAITING,
    PHASES_SEEN = PHASE_RUNNING | PHASE_RUNNABLE | PHASES_OFF,
} Phase;

/* Kinds follow each other with no pattern, so the usual ones are told apart by data and not by
 * branches. From any other phase, events were lost and the phase's end is unknown. */
static const struct {
    uint8_t ends, starts;
    bool has_waker;
} rules[] = {
    [CHANGE_RUNS] = {PHASES_SEEN, PHASE_RUNNING},
    [CHANGE_YIELDS] = {PHASE_RUNNING, PHASE_RUNNABLE},
    [CHANGE_IS_PREEMPTED] = {PHASE_RUNNING, PHASE_PREEMPTED},
    [CHANGE_WAITS] = {PHASE_RUNNING, PHASE_WAITING},
    [CHANGE_IS_WOKEN] = {PHASES_OFF, PHASE_RUNNABLE, true},
    [CHANGE_IS_CREATED] = {0, PHASE_RUNNABLE, true},
};

typedef struct {
    int64_t since;
    RowId row;
    RowId wait_row_plus_one; /* Its latest wait, until it runs again. */
    uint8_t phase;
} ThreadPhase;

struct ThreadStates {
    Arena *arena;
    Table *states, *spurious;
    VEC(ThreadPhase) threads;
    /* Kept until the end, since a thread may be woken before anything else has mentioned it. */
    VEC(SchedWakeupRow) wakeups;
    IntMap unclaimed_wakeups; /* From such a thread's tid to its place in `wakeups`. */
};

ThreadStates *thread_states_new(Arena *arena, Model *model)
{
    Arena *own = arena_new(arena), *kept = arena_new(model->arena);
    ThreadStates *writer = ARENA_NEW(own, ThreadStates);
    *writer = (ThreadStates){.arena = own,
                             .states = table_new(kept, &thread_state_spec),
                             .spurious = table_new(kept, &spurious_sched_wakeup_spec)};
    return writer;
}

/* A choice that compilers do not turn into a branch. */
static inline int64_t either(bool is_first, int64_t first, int64_t second)
{
    return second ^ ((first ^ second) & -(int64_t)is_first);
}

static inline int64_t unless_unsaid(int64_t value)
{
    return either(value == CHANGE_UNSAID, CELL_NULL, value);
}

static void explain_wait(ThreadStates *writer, const ThreadChange *change)
{
    RowId row_plus_one = writer->threads.items[change->utid].wait_row_plus_one;
    if (row_plus_one == 0)
        return;
    state_set_io_wait(writer->states, row_plus_one - 1, change->flag);
    if (change->function.index)
        state_set_blocked_function(writer->states, row_plus_one - 1, change->function);
}

static void add_wakeup(ThreadStates *writer, const ThreadChange *change)
{
    if (change->utid == NO_ROW)
        intmap_put(writer->arena, &writer->unclaimed_wakeups, change->tid, writer->wakeups.len);
    else if (writer->threads.items[change->utid].phase & ~PHASE_WAITING)
        return;
    SchedWakeupRow row = {.ts = change->ts,
                          .utid = change->utid,
                          .waker_utid = change->waker,
                          .cpu = change->cpu,
                          .irq_context = unless_unsaid(change->flag)};
    VEC_PUSH(writer->arena, &writer->wakeups, row);
}

static void claim_wakeup(ThreadStates *writer, const ThreadChange *change)
{
    if (writer->threads.items[change->utid].phase != PHASE_UNSEEN)
        return;
    const uint64_t *index = intmap_find(&writer->unclaimed_wakeups, change->tid);
    if (!index)
        return;
    writer->wakeups.items[*index].utid = change->utid;
    intmap_remove(&writer->unclaimed_wakeups, change->tid);
}

static inline void change_state(ThreadStates *writer, const ThreadChange *change)
{
    ThreadPhase *thread = &writer->threads.items[change->utid];
    const ThreadPhase *waker = &writer->threads.items[change->waker];
    unsigned starts = rules[change->kind].starts;
    if (LIKELY(thread->phase & rules[change->kind].ends)) {
        state_set_dur(writer->states, thread->row, wrapping_sub(change->ts, thread->since));
    } else if (change->kind == CHANGE_IS_WOKEN && thread->phase != PHASE_UNSEEN) {
        SpuriousRow row = {change->ts, thread->row, unless_unsaid(change->flag), change->utid,
                           change->waker};
        spurious_append(writer->spurious, &row);
        return;
    }
    RowId id = writer->states->row_count;
    Cell *cells = table_add_row(writer->states);
#define CELL(column) cells[(size_t)state_column_##column * TABLE_TAIL_STRIDE]
    _Static_assert(sizeof(StateRow) == 64, "a new column must be filled here");
    CELL(ts) = change->ts;
    CELL(dur) = DUR_UNFINISHED;
    CELL(cpu) = unless_unsaid(change->cpu);
    CELL(utid) = change->utid;
    CELL(state) = cell_from_text(change->state);
    CELL(io_wait) = CELL(blocked_function) = CELL_NULL;
    CELL(waker_utid) = either(rules[change->kind].has_waker, change->waker, CELL_NULL);
    CELL(waker_id) = either(waker->phase == PHASE_RUNNING, waker->row, CELL_NULL);
    CELL(irq_context) = unless_unsaid(change->flag);
#undef CELL
    int64_t wait = either(starts == PHASE_RUNNABLE, thread->wait_row_plus_one, 0);
    *thread = (ThreadPhase){.since = change->ts,
                            .row = id,
                            .wait_row_plus_one = (RowId)either(starts & PHASES_OFF, id + 1, wait),
                            .phase = (uint8_t)starts};
}

void thread_states_add(ThreadStates *writer, const ThreadChange *changes, size_t count,
                       size_t thread_count)
{
    VEC_EXTEND_TO(writer->arena, &writer->threads, count ? thread_count : 0);
    for (size_t i = 0; i < count; i++) {
        const ThreadChange *change = &changes[i];
        if (LIKELY(change->kind < COUNT_OF(rules)))
            change_state(writer, change);
        else if (change->kind == CHANGE_WAIT_EXPLAINED)
            explain_wait(writer, change);
        else if (change->kind == CHANGE_WAKEUP)
            add_wakeup(writer, change);
        else
            claim_wakeup(writer, change);
    }
}

void thread_states_finish(ThreadStates *writer, Model *model)
{
    hand_over(writer->states, thread_state_table(model));
    hand_over(writer->spurious, spurious_sched_wakeup_table(model));
    for (size_t index = 0; index < writer->wakeups.len; index++)
        if (writer->wakeups.items[index].utid != NO_ROW)
            sched_wakeup_append(model, &writer->wakeups.items[index]);
}
