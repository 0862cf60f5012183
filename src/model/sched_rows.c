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
    if (own->row_count > 0)
        *models = *own;
}

/* The rows of a table that are not packed yet. As a local variable it stays in registers, while
 * the table's own members would be read again after every store. */
typedef struct {
    Cell *cells;
    size_t first, next, end;
} Tail;

#define CELL(row, column) (row)[(size_t)(column)*TABLE_TAIL_STRIDE]

static inline Tail tail_of(Table *table)
{
    if (table->tail_end == 0)
        table_open_tail(table);
    return (Tail){table->tail, table->tail_end - BLOCK_ROWS, table->row_count, table->tail_end};
}

/* The caller fills every column, and in the end sets the table's row_count to `next`. */
static inline Cell *tail_add_row(Tail *tail, Table *table)
{
    if (UNLIKELY(tail->next == tail->end)) {
        table->row_count = (RowId)tail->next;
        table_open_tail(table);
        *tail = tail_of(table);
    }
    return tail->cells + tail->next++ % BLOCK_ROWS;
}

static inline void tail_set(const Tail *tail, Table *table, size_t column, size_t row, Cell cell)
{
    if (LIKELY(row >= tail->first))
        CELL(tail->cells + row % BLOCK_ROWS, column) = cell;
    else
        table_set(table, column, (RowId)row, cell);
}

struct CpuTurns {
    Table *table;
    struct LatestTurn {
        int64_t since;
        size_t row;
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
    _Static_assert(sizeof(TurnRow) == 40, "a new column must be filled here");
    if (count == 0)
        return;
    Table *table = writer->table;
    Tail tail = tail_of(table);
    for (size_t i = 0; i < count; i++) {
        const CpuTurn *turn = &turns[i];
        struct LatestTurn *latest = &writer->cpus[turn->cpu];
        int64_t ts = turn->ts;
        if (LIKELY(turn->ends_earlier)) {
            size_t row = latest->row;
            tail_set(&tail, table, turn_column_dur, row, wrapping_sub(ts, latest->since));
            tail_set(&tail, table, turn_column_end_state, row, cell_from_text(turn->earlier_state));
        }
        size_t row = tail.next;
        Cell *cells = tail_add_row(&tail, table);
        CELL(cells, turn_column_ts) = ts;
        CELL(cells, turn_column_dur) = DUR_UNFINISHED;
        CELL(cells, turn_column_cpu) = turn->cpu;
        CELL(cells, turn_column_utid) = turn->utid;
        CELL(cells, turn_column_end_state) = CELL_NULL;
        CELL(cells, turn_column_priority) = turn->priority;
        latest->since = ts;
        latest->row = row;
    }
    table->row_count = (RowId)tail.next;
}

bool cpu_turns_finish(CpuTurns *writer, Model *model)
{
    hand_over(writer->table, sched_table(model));
    return writer->table->row_count > 0;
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

/* Kinds follow each other with no pattern, so the usual ones are told apart by masks and not by
 * branches. From any phase but those that a kind ends, events were lost. */
typedef struct {
    Cell no_cpu, no_waker; /* CELL_NULL if it has none. */
    Cell is_running;
    uint16_t ends, starts;
    int16_t keeps_wait, is_wait;
} Rule;

enum { ALL_BITS = -1, CHANGES_AHEAD = 12 };

static const Rule rules[] = {
    [CHANGE_RUNS] = {0, CELL_NULL, .is_running = ALL_BITS, PHASES_SEEN, PHASE_RUNNING},
    [CHANGE_YIELDS] = {CELL_NULL, CELL_NULL, .ends = PHASE_RUNNING, PHASE_RUNNABLE,
                       .keeps_wait = ALL_BITS},
    [CHANGE_IS_PREEMPTED] = {CELL_NULL, CELL_NULL, .ends = PHASE_RUNNING, PHASE_PREEMPTED,
                             .is_wait = ALL_BITS},
    [CHANGE_WAITS] = {CELL_NULL, CELL_NULL, .ends = PHASE_RUNNING, PHASE_WAITING,
                      .is_wait = ALL_BITS},
    [CHANGE_IS_WOKEN] = {CELL_NULL, .ends = PHASES_OFF, PHASE_RUNNABLE, .keeps_wait = ALL_BITS},
    [CHANGE_IS_CREATED] = {CELL_NULL, .starts = PHASE_RUNNABLE, .keeps_wait = ALL_BITS},
};

static const Cell cell_of_flag[] = {[SAID_NOTHING] = CELL_NULL, [SAID_NO] = 0, [SAID_YES] = 1};

typedef struct {
    int64_t since;
    Cell running; /* Its row or null, XOR CELL_NULL, so that it starts as null. */
    RowId row;
    RowId wait_row_plus_one; /* Its latest wait, until it runs again. */
    uint32_t phase;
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

static void explain_wait(ThreadStates *writer, const ThreadChange *change)
{
    RowId row_plus_one = writer->threads.items[change->utid].wait_row_plus_one;
    if (row_plus_one == 0)
        return;
    state_set_io_wait(writer->states, row_plus_one - 1, cell_of_flag[change->flag]);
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
                          .irq_context = cell_of_flag[change->flag]};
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

/* Deals with a change that ends no state, and says whether it starts one. */
__attribute__((noinline)) static bool starts_state(ThreadStates *writer, const ThreadChange *change)
{
    if (change->kind == CHANGE_WAIT_EXPLAINED) {
        explain_wait(writer, change);
    } else if (change->kind == CHANGE_WAKEUP) {
        add_wakeup(writer, change);
    } else if (change->kind == CHANGE_CLAIMS_WAKEUP) {
        claim_wakeup(writer, change);
    } else {
        const ThreadPhase *thread = &writer->threads.items[change->utid];
        if (change->kind != CHANGE_IS_WOKEN || thread->phase == PHASE_UNSEEN)
            return true;
        SpuriousRow row = {change->ts, thread->row, cell_of_flag[change->flag], change->utid,
                           change->waker};
        spurious_append(writer->spurious, &row);
    }
    return false;
}

void thread_states_add(ThreadStates *writer, const ThreadChange *changes, size_t count,
                       size_t thread_count)
{
    _Static_assert(sizeof(StateRow) == 64, "a new column must be filled here");
    if (count == 0)
        return;
    VEC_EXTEND_TO(writer->arena, &writer->threads, thread_count);
    ThreadPhase *threads = writer->threads.items;
    Tail tail = tail_of(writer->states);
    for (const ThreadChange *change = changes, *end = changes + count; change < end; change++) {
        if (LIKELY(end - change > CHANGES_AHEAD))
            __builtin_prefetch(&threads[MIN_OF(change[CHANGES_AHEAD].utid, thread_count)]);
        if (LIKELY(change->kind < COUNT_OF(rules) &&
                   threads[change->utid].phase & rules[change->kind].ends))
            tail_set(&tail, writer->states, state_column_dur, threads[change->utid].row,
                     wrapping_sub(change->ts, threads[change->utid].since));
        else if (!starts_state(writer, change))
            continue;
        size_t row = tail.next;
        Cell *cells = tail_add_row(&tail, writer->states);
        const Rule *rule = &rules[change->kind];
        ThreadPhase *thread = &threads[change->utid];
        CELL(cells, state_column_utid) = change->utid;
        CELL(cells, state_column_cpu) = change->cpu | rule->no_cpu;
        CELL(cells, state_column_state) = cell_from_text(change->state);
        CELL(cells, state_column_dur) = DUR_UNFINISHED;
        CELL(cells, state_column_io_wait) = CELL_NULL;
        CELL(cells, state_column_blocked_function) = CELL_NULL;
        CELL(cells, state_column_waker_utid) = change->waker | rule->no_waker;
        CELL(cells, state_column_waker_id) = threads[change->waker].running ^ CELL_NULL;
        CELL(cells, state_column_irq_context) = cell_of_flag[change->flag];
        CELL(cells, state_column_ts) = thread->since = change->ts;
        thread->running = ((Cell)row ^ CELL_NULL) & rule->is_running;
        thread->row = (RowId)row;
        thread->wait_row_plus_one = (thread->wait_row_plus_one & (RowId)rule->keeps_wait) |
                                    (((RowId)row + 1) & (RowId)rule->is_wait);
        thread->phase = rule->starts;
    }
    writer->states->row_count = (RowId)tail.next;
}

void thread_states_finish(ThreadStates *writer, Model *model)
{
    hand_over(writer->states, thread_state_table(model));
    hand_over(writer->spurious, spurious_sched_wakeup_table(model));
    for (size_t index = 0; index < writer->wakeups.len; index++)
        if (writer->wakeups.items[index].utid != NO_ROW)
            sched_wakeup_append(model, &writer->wakeups.items[index]);
}
