#include "store/declare.h"
#include "store/table_packer.h"
#include "support/test.h"

// clang-format off
#define LAP_COLUMNS(X, T) \
    X(T, number, Int, COL_PLAIN,    "") \
    X(T, time,   Int, COL_NULLABLE, "")
// clang-format on
TABLE_DECLARE(lap, LapRow, LAP_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(lap, LAP_COLUMNS, "")

enum { EARLIER_ROWS = 100, ROWS = 12 * BLOCK_ROWS + 7, TURN = 1500, TURNS = ROWS / TURN + 1 };

/* A writer that reads and changes earlier rows. Each list is packed `delay` turns after it was
 * taken. */
static Table *write_laps(Arena *arena, size_t delay, Cell *times)
{
    Table *table = table_new(arena, &lap_spec);
    BlockPool pool = {.arena = arena};
    Arena *scratch = arena_new(arena);
    TablePacker *packer = NULL;
    FullTail *lists[TURNS];
    size_t taken = 0, packed = 0;
    uint64_t seed = 1;
    for (RowId row = 0; row < ROWS; row++) {
        if (row == EARLIER_ROWS)
            packer = table_packer_new(scratch, table);
        times[row] = row % 200;
        lap_append(table, &(LapRow){row, times[row]});
        if (test_random(&seed) % 700 == 0) {
            RowId earlier = (RowId)(test_random(&seed) % (row + 1));
            assert_int_equal(lap_time(table, earlier / 2), times[earlier / 2]);
            times[earlier] = (Cell)(test_random(&seed) % 100000);
            lap_set_time(table, earlier, times[earlier]);
        }
        if (row % TURN == TURN - 1)
            lists[taken++] = table_packer_take(packer);
        if (taken > packed + delay)
            table_packer_pack(lists[packed++], &pool);
    }
    while (packed < taken)
        table_packer_pack(lists[packed++], &pool);
    table_packer_finish(packer);
    arena_free(scratch);
    return table;
}

static void blocks_are_the_same_whenever_they_are_packed(void **state)
{
    Cell *times = ARENA_ARRAY(*state, Cell, ROWS);
    const Table *prompt = write_laps(*state, 0, times);
    for (size_t delay = 1; delay < 2 * TURNS; delay *= 3) {
        Table *table = write_laps(*state, delay, times);
        for (size_t index = 0; index < table_block_count(table); index++) {
            const Block *block = &table->columns[lap_column_time][index];
            const Block *expected = &prompt->columns[lap_column_time][index];
            assert_in_range(block->width, 1, 3);
            assert_int_equal(block->width, expected->width);
            assert_memory_equal(block->data, expected->data, (size_t)BLOCK_ROWS * block->width);
        }
        lap_append(table, &(LapRow){ROWS});
        for (RowId row = 0; row < ROWS; row++) {
            assert_int_equal(lap_number(table, row), row);
            assert_int_equal(lap_time(table, row), times[row]);
        }
        assert_int_equal(lap_number(table, ROWS), ROWS);
    }
}

TEST_MAIN(TEST(blocks_are_the_same_whenever_they_are_packed))
