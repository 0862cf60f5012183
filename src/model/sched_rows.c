#include "model/sched_rows.h"

#include "model/sched.h"
#include "model/slices.h"

TABLE_DECLARE(turn, TurnRow, SCHED_COLUMNS, Table, TABLE_ITSELF)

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
    if (writer->table->row_count > 0)
        *sched_table(model) = *writer->table;
    return writer->table->row_count > 0;
}
