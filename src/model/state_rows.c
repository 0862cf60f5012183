#include "model/state_rows.h"

#include "base/intmap.h"
#include "model/slices.h"
#include "store/block_packing.h"

TABLE_DECLARE(state, StateRow, THREAD_STATE_COLUMNS, Table, TABLE_ITSELF)
TABLE_DECLARE(spurious, SpuriousRow, SPURIOUS_SCHED_WAKEUP_COLUMNS, Table, TABLE_ITSELF)

/* A thread's phase is the kind of change that began its state, as a bit. Zero before its first. */
#define PHASE(kind) (1U << CHANGE_##kind)

enum {
    STATE_KINDS = CHANGE_IS_CREATED + 1,
    PHASES_SEEN = (1 << STATE_KINDS) - 1,
    PHASES_OFF = PHASE(IS_PREEMPTED) | PHASE(WAITS),
};

/* The phases that each kind of change ends. From any other, events were lost. */
static const uint32_t phases_ended[CHANGE_KIND_COUNT] = {
    [CHANGE_RUNS] = PHASES_SEEN,         [CHANGE_YIELDS] = PHASE(RUNS),
    [CHANGE_IS_PREEMPTED] = PHASE(RUNS), [CHANGE_WAITS] = PHASE(RUNS),
    [CHANGE_IS_WOKEN] = PHASES_OFF,
};

static const Cell cell_of_flag[] = {[SAID_NOTHING] = CELL_NULL, [SAID_NO] = 0, [SAID_YES] = 1};

static inline NarrowCell narrow_of_flag(ChangeFlag flag)
{
    _Static_assert(SAID_NOTHING == 0 && SAID_NO == 1 && SAID_YES == 2, "one less is the cell");
    return (NarrowCell)flag - 1;
}

/* Not a power of two, so that the cells of one row fall into different cache sets. */
enum { STRIDE = BLOCK_ROWS + 16 };

typedef struct StateBlock {
    Cell ts[STRIDE], dur[STRIDE];
    /* As the changes have them, until finish_cells. `cpu` holds their details. */
    NarrowCell utid[STRIDE], state[STRIDE], waker_utid[STRIDE], cpu[STRIDE];
    NarrowCell waker_id[STRIDE], irq_context[STRIDE];
    bool has_reasons; /* Otherwise the next two are null, and not written. */
    NarrowCell io_wait[BLOCK_ROWS], blocked_function[BLOCK_ROWS];
    Block packed[state_width];
} StateBlock;

typedef struct {
    int64_t since;
    Cell *dur; /* Its row's, until a batch has taken that away. */
    RowId row;
    uint32_t phase;
    RowId latest_plus_one[STATE_KINDS]; /* The row that each kind of change last began. */
} ThreadPhase;

struct StateRows {
    Table *states; /* Only state_rows_append uses it, and the rest is state_rows_link's. */
    Arena *arena;
    Table *spurious;
    size_t row_count;
    StateBlock *open; /* Where the next row goes. NULL before the first batch. */
    VEC(StateBlock *) free_blocks;
    VEC(ThreadPhase) threads;
    /* Kept until the end, since a thread may be woken before anything else has mentioned it. */
    VEC(SchedWakeupRow) wakeups;
    IntMap unclaimed_wakeups; /* From such a thread's tid to its place in `wakeups`. */
};

StateRows *state_rows_new(Arena *arena, Model *model)
{
    Arena *own = arena_new(arena);
    StateRows *writer = ARENA_NEW(own, StateRows);
    *writer =
        (StateRows){.arena = own,
                    .states = table_new(arena_new(model->arena), &thread_state_spec),
                    .spurious = table_new(arena_new(model->arena), &spurious_sched_wakeup_spec)};
    return writer;
}

static StateBlock *open_block(StateRows *writer)
{
    writer->open = writer->free_blocks.len ? writer->free_blocks.items[--writer->free_blocks.len]
                                           : ARENA_NEW(writer->arena, StateBlock);
    writer->open->has_reasons = false;
    return writer->open;
}

/* The first row of the batch's blocks, which the open one follows. */
static size_t first_row_of(const StateRows *writer, const StateBatch *batch)
{
    return (writer->row_count / BLOCK_ROWS - batch->blocks.len) * BLOCK_ROWS;
}

static void explain_in_block(StateBlock *block, size_t at, const ThreadChange *change)
{
    if (!block->has_reasons) {
        memset(block->io_wait, UINT8_MAX, sizeof block->io_wait);
        memset(block->blocked_function, UINT8_MAX, sizeof block->blocked_function);
        block->has_reasons = true;
    }
    block->io_wait[at] = narrow_of_flag(change_flag(change));
    if (change->function.index)
        block->blocked_function[at] = change->function.index;
}

/* The thread's latest wait, until it runs again. Otherwise NO_ROW. */
static RowId wait_row_of(const ThreadPhase *thread)
{
    const RowId *latest = thread->latest_plus_one;
    RowId wait = MAX_OF(latest[CHANGE_WAITS], latest[CHANGE_IS_PREEMPTED]);
    return wait > latest[CHANGE_RUNS] ? wait - 1 : NO_ROW;
}

static void explain_wait(StateRows *writer, StateBatch *batch, const ThreadChange *change)
{
    RowId row = wait_row_of(&writer->threads.items[change->utid]);
    size_t first = first_row_of(writer, batch);
    if (row == NO_ROW)
        return;
    if (row < first) {
        VEC_PUSH(batch->arena, &batch->late_reasons,
                 (LateReason){row, change->function, change_flag(change)});
        return;
    }
    size_t index = (row - first) / BLOCK_ROWS;
    explain_in_block(index < batch->blocks.len ? batch->blocks.items[index] : writer->open,
                     row % BLOCK_ROWS, change);
}

static void add_wakeup(StateRows *writer, const ThreadChange *change)
{
    if (change->utid == NO_ROW)
        intmap_put(writer->arena, &writer->unclaimed_wakeups, change->tid, writer->wakeups.len);
    else if (writer->threads.items[change->utid].phase & ~PHASE(WAITS))
        return;
    SchedWakeupRow row = {.ts = change->ts,
                          .utid = change->utid,
                          .waker_utid = change->waker,
                          .cpu = change_cpu(change),
                          .irq_context = cell_of_flag[change_flag(change)]};
    VEC_PUSH(writer->arena, &writer->wakeups, row);
}

static void claim_wakeup(StateRows *writer, const ThreadChange *change)
{
    if (writer->threads.items[change->utid].phase != 0)
        return;
    const uint64_t *index = intmap_find(&writer->unclaimed_wakeups, change->tid);
    if (!index)
        return;
    writer->wakeups.items[*index].utid = change->utid;
    intmap_remove(&writer->unclaimed_wakeups, change->tid);
}

/* Deals with a change that ends no state, and says whether it starts one. */
__attribute__((noinline)) static bool starts_state(StateRows *writer, StateBatch *batch,
                                                   const ThreadChange *change)
{
    if (change_kind(change) == CHANGE_WAIT_EXPLAINED) {
        explain_wait(writer, batch, change);
    } else if (change_kind(change) == CHANGE_WAKEUP) {
        add_wakeup(writer, change);
    } else if (change_kind(change) == CHANGE_CLAIMS_WAKEUP) {
        claim_wakeup(writer, change);
    } else {
        const ThreadPhase *thread = &writer->threads.items[change->utid];
        if (change_kind(change) != CHANGE_IS_WOKEN || thread->phase == 0)
            return true;
        SpuriousRow row = {change->ts, thread->row, cell_of_flag[change_flag(change)], change->utid,
                           change->waker};
        spurious_append(writer->spurious, &row);
    }
    return false;
}

/* Kinds follow each other with no pattern, so nothing in these two branches. */
static inline void start_state(StateBlock *block, RowId row, const ThreadChange *change,
                               ThreadPhase *thread, const ThreadPhase *waker)
{
    const size_t at = row % BLOCK_ROWS, kind = change_kind(change);
    block->waker_id[at] = waker->row | -(RowId)(waker->phase != PHASE(RUNS));
    block->ts[at] = thread->since = change->ts;
    block->dur[at] = DUR_UNFINISHED;
    block->utid[at] = change->utid;
    block->state[at] = change->state.index;
    block->waker_utid[at] = change->waker;
    block->cpu[at] = change->details;
    thread->dur = &block->dur[at];
    thread->row = row;
    thread->latest_plus_one[kind] = row + 1;
    thread->phase = 1U << kind;
}

/* Returns where the next late end goes. */
static inline LateEnd *end_state(const ThreadPhase *thread, int64_t ts, size_t first_row,
                                 LateEnd *late)
{
    const bool is_late = thread->row < first_row;
    Cell *places[] = {thread->dur, &late->dur};
    late->row = thread->row;
    *places[is_late] = wrapping_sub(ts, thread->since);
    return late + is_late;
}

/* Stops when the open block is full, or earlier. Returns the first change that it left. */
static const ThreadChange *fill_block(StateRows *writer, StateBatch *batch,
                                      const ThreadChange *change, const ThreadChange *end)
{
    ThreadPhase *threads = writer->threads.items;
    StateBlock *block = writer->open;
    LateEnd *late = batch->late_ends.items + batch->late_ends.len;
    const size_t first_row = first_row_of(writer, batch);
    size_t row = writer->row_count;
    end = change + MIN_OF((size_t)(end - change), BLOCK_ROWS - row % BLOCK_ROWS);
    for (; change < end; change++) {
        const uint32_t ends = phases_ended[change_kind(change)];
        if (LIKELY(ends && threads[change->utid].phase & ends))
            late = end_state(&threads[change->utid], change->ts, first_row, late);
        else if (!starts_state(writer, batch, change))
            continue;
        start_state(block, (RowId)row++, change, &threads[change->utid], &threads[change->waker]);
    }
    batch->late_ends.len = (size_t)(late - batch->late_ends.items);
    writer->row_count = row;
    return change;
}

void state_rows_link(StateRows *writer, const ThreadChange *changes, size_t count,
                     size_t thread_count, StateBatch *batch)
{
    for (size_t i = 0; i < batch->blocks.len; i++)
        VEC_PUSH(writer->arena, &writer->free_blocks, batch->blocks.items[i]);
    batch->blocks.len = batch->late_ends.len = batch->late_reasons.len = 0;
    if (count == 0)
        return;
    VEC_EXTEND_TO(writer->arena, &writer->threads, thread_count);
    VEC_RESERVE(batch->arena, &batch->late_ends, count);
    if (!writer->open)
        open_block(writer);
    for (const ThreadChange *end = changes + count; changes < end;) {
        size_t index = writer->row_count / BLOCK_ROWS;
        changes = fill_block(writer, batch, changes, end);
        if (writer->row_count / BLOCK_ROWS > index) {
            VEC_PUSH(batch->arena, &batch->blocks, writer->open);
            open_block(writer);
        }
    }
}

/* The compiler makes vector code of this, which a count that varies would prevent. */
static void finish_cells(StateBlock *block)
{
    for (size_t at = 0; at < BLOCK_ROWS; at++) {
        const ThreadChange change = {.details = block->cpu[at]};
        const int32_t kind = change_kind(&change);
        block->cpu[at] = change_cpu(&change) | -(NarrowCell)(kind != CHANGE_RUNS);
        block->waker_utid[at] |= -(NarrowCell)(kind < CHANGE_IS_WOKEN);
        block->irq_context[at] = narrow_of_flag(change_flag(&change));
        block->state[at] -= block->state[at] == 0;
    }
}

static void pack_block(StateBlock *block, size_t count, BlockPool *pool)
{
    _Static_assert(state_width == 10, "a new column must be packed here");
    static const NarrowCell null = NARROW_NULL;
    const bool has_reasons = block->has_reasons;
    Block *packed = block->packed;
    finish_cells(block);
    packed[state_column_ts] = block_pack(pool, block->ts, count);
    packed[state_column_dur] = block_pack(pool, block->dur, count);
    packed[state_column_cpu] = block_pack_narrow(pool, block->cpu, count);
    packed[state_column_utid] = block_pack_narrow(pool, block->utid, count);
    packed[state_column_state] = block_pack_narrow(pool, block->state, count);
    packed[state_column_waker_utid] = block_pack_narrow(pool, block->waker_utid, count);
    packed[state_column_waker_id] = block_pack_narrow(pool, block->waker_id, count);
    packed[state_column_irq_context] = block_pack_narrow(pool, block->irq_context, count);
    packed[state_column_io_wait] =
        block_pack_narrow(pool, has_reasons ? block->io_wait : &null, has_reasons ? count : 1);
    packed[state_column_blocked_function] = block_pack_narrow(
        pool, has_reasons ? block->blocked_function : &null, has_reasons ? count : 1);
}

void state_rows_pack(StateBatch *batch, BlockPool *pool)
{
    block_pool_move(&batch->recycled, pool);
    for (size_t i = 0; i < batch->blocks.len; i++)
        pack_block(batch->blocks.items[i], BLOCK_ROWS, pool);
}

void state_rows_append(StateRows *writer, StateBatch *batch)
{
    for (size_t i = 0; i < batch->blocks.len; i++)
        table_append_packed(writer->states, batch->blocks.items[i]->packed, BLOCK_ROWS);
    for (size_t i = 0; i < batch->late_ends.len; i++)
        state_set_dur(writer->states, batch->late_ends.items[i].row, batch->late_ends.items[i].dur);
    for (size_t i = 0; i < batch->late_reasons.len; i++) {
        const LateReason *reason = &batch->late_reasons.items[i];
        state_set_io_wait(writer->states, reason->row, cell_of_flag[reason->io_wait]);
        if (reason->function.index)
            state_set_blocked_function(writer->states, reason->row, reason->function);
    }
    block_pool_move(writer->states->pool, &batch->recycled);
}

/* `own` must live as long as the model. */
static void hand_over(const Table *own, Table *models)
{
    if (own->row_count > 0)
        *models = *own;
}

void state_rows_finish(StateRows *writer, Model *model)
{
    size_t count = writer->row_count % BLOCK_ROWS;
    if (count) {
        pack_block(writer->open, count, writer->states->pool);
        table_append_packed(writer->states, writer->open->packed, count);
    }
    hand_over(writer->states, thread_state_table(model));
    hand_over(writer->spurious, spurious_sched_wakeup_table(model));
    for (size_t index = 0; index < writer->wakeups.len; index++)
        if (writer->wakeups.items[index].utid != NO_ROW)
            sched_wakeup_append(model, &writer->wakeups.items[index]);
}
