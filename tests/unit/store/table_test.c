#include "base/file.h"
#include "store/declare.h"
#include "store/index.h"
#include "store/store_file.h"
#include "support/test.h"

// clang-format off
#define LAP_COLUMNS(X, T) \
    X(T, number, Int,  COL_PLAIN,    "") \
    X(T, runner, Ref,  COL_NULLABLE, "") \
    X(T, speed,  Real, COL_NULLABLE, "") \
    X(T, remark, Text, COL_NULLABLE, "")
// clang-format on
TABLE_DECLARE(lap, LapRow, LAP_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(lap, LAP_COLUMNS, "")

enum { ROWS = 3 * BLOCK_ROWS + 100 };

/* Cells within 2^bits of a base, a tenth of them null. */
static Cell random_cell(uint64_t *seed, Cell base, unsigned bits)
{
    uint64_t offset = bits ? test_random(seed) >> (64 - bits) : 0;
    return bits && test_random(seed) % 10 == 0 ? CELL_NULL : wrapping_add(base, (int64_t)offset);
}

static void append_cells(Table *table, Cell *cells, uint64_t *seed, Cell base, unsigned bits)
{
    for (RowId row = 0; row < ROWS; row++) {
        cells[row] = random_cell(seed, base, bits);
        lap_append(table, &(LapRow){cells[row]});
        if (row == BLOCK_ROWS + 5)
            table_seal(table);
    }
}

static void assert_cells(const Table *table, const Cell *expected)
{
    Cell cells[ROWS];
    table_read(table, lap_column_number, 0, ROWS, cells);
    assert_memory_equal(cells, expected, sizeof cells);
    for (RowId row = 0; row < ROWS; row++) {
        const Block *block = &table->columns[lap_column_number][row / BLOCK_ROWS];
        Cell cell = expected[row];
        assert_true(lap_number(table, row) == cell);
        assert_true(cell == CELL_NULL ? block->may_have_nulls
                                      : cell >= block->min && cell <= block->max);
    }
}

static void cells_of_any_width_survive_packing_and_updates(void **state)
{
    const Cell bases[] = {0, -1, INT64_MAX - 200, CELL_NULL};
    uint64_t seed = 1;
    for (unsigned bits = 0; bits <= 64; bits += 4) {
        for (size_t b = 0; b < COUNT_OF(bases); b++) {
            Cell expected[ROWS];
            Table *table = table_new(*state, &lap_spec);
            append_cells(table, expected, &seed, bases[b], bits);
            assert_cells(table, expected);
            for (unsigned update = 0; update <= 128; update++) {
                RowId row = (RowId)(test_random(&seed) % ROWS);
                Cell base = update % 2 ? wrapping_sub(bases[b], 1000 * update) : bases[b];
                expected[row] = random_cell(&seed, base, update / 2);
                lap_set_number(table, row, expected[row]);
            }
            table_seal(table);
            assert_cells(table, expected);
        }
    }
}

static void close_values_take_few_bytes(void **state)
{
    Table *table = table_new(*state, &lap_spec);
    for (int64_t i = 0; i < BLOCK_ROWS; i++) {
        LapRow row = lap_blank();
        row.number = INT64_C(1000000000000000) + i * 1000;
        row.runner = (RowId)(5000 + i % 200);
        lap_append(table, &row);
    }
    table_seal(table);
    assert_int_equal(table->columns[lap_column_number][0].width, 3);
    assert_int_equal(table->columns[lap_column_runner][0].width, 1);
    assert_int_equal(table->columns[lap_column_remark][0].width, 0);
    assert_true(table_is_sorted(table, lap_column_number));
    assert_false(table_is_sorted(table, lap_column_runner));
    assert_int_equal(table_lower_bound(table, lap_column_number, INT64_C(1000000000002001)), 3);

    LapRow first = lap_row(table, 0);
    assert_true(first.runner == 5000 && first.remark.index == 0 && __builtin_isnan(first.speed));
    lap_set_speed(table, 0, -0.0);
    assert_true(lap_speed(table, 0) == 0);
}

static void an_index_finds_exactly_the_matching_rows(void **state)
{
    uint64_t seed = 2;
    for (unsigned bits = 0; bits <= 64; bits += 8) {
        Cell cells[ROWS];
        Table *table = table_new(*state, &lap_spec);
        append_cells(table, cells, &seed, -100, bits);
        const Index *index = index_build(*state, table, lap_column_number);
        for (int trial = 0; trial < 50; trial++) {
            Cell wanted = trial % 2 ? cells[trial] : random_cell(&seed, -101, bits);
            RowSpan found = index_find(index, wanted);
            size_t matches = 0, lower = 0;
            for (RowId row = 0; row < ROWS; row++) {
                lower += cells[row] < wanted;
                if (cells[row] == wanted)
                    assert_true(matches < found.len && found.rows[matches++] == row);
            }
            assert_int_equal(found.len, matches);
            assert_int_equal(index_lower_bound(index, wanted), lower);
        }
    }
}

static Store empty_store(Arena *arena)
{
    return store_new(arena, (const TableSpec *[]){&lap_spec, &lap_spec}, 2);
}

static const char *saved_store(Arena *arena, Cell *cells)
{
    Error err;
    Store store = empty_store(arena);
    append_cells(&store.tables[1], cells, &(uint64_t){3}, 7, 20);
    for (int i = 1; i <= 1000; i++)
        assert_int_equal(
            strpool_intern(store.strings, bytes_of(arena_printf(arena, "%d", i))).index, i);
    store_seal(&store);
    const char *path = file_join(arena, test_folder(arena), "store");
    assert_true(store_file_write(arena, &store, 42, path, &err));
    return path;
}

static void a_saved_store_can_be_read_and_changed(void **state)
{
    Error err;
    Cell cells[ROWS];
    const char *path = saved_store(*state, cells);
    for (int round = 0; round < 2; round++) {
        Store store = empty_store(*state);
        assert_true(store_file_read(*state, &store, 42, path, &err));
        assert_cells(&store.tables[1], cells);
        assert_int_equal(strpool_find(store.strings, BYTES("777")).index, 777);
        assert_bytes(strpool_get(store.strings, (StrId){1000}), "1000");

        assert_int_equal(strpool_intern(store.strings, BYTES("new")).index, 1001);
        lap_set_number(&store.tables[1], 0, 8);
        lap_set_number(&store.tables[1], 1, INT64_MAX);
        assert_int_equal(lap_append(&store.tables[1], &(LapRow){9}), ROWS);
        assert_true(lap_number(&store.tables[1], ROWS - 1) == cells[ROWS - 1]);
    }
}

static void any_damage_to_a_saved_store_is_noticed(void **state)
{
    Error err;
    Cell cells[ROWS];
    Bytes whole;
    const char *path = saved_store(*state, cells);
    Store other_key = empty_store(*state);
    assert_false(store_file_read(*state, &other_key, 43, path, &err));

    assert_true(file_read(*state, path, SIZE_MAX, &whole, &err));
    for (size_t at = 0; at < whole.len; at += 1 + at / 2) {
        uint8_t *flipped = (uint8_t *)arena_copy(*state, whole).ptr;
        flipped[at] ^= 1;
        const Bytes copies[] = {{flipped, whole.len}, bytes_take(whole, at)};
        for (size_t i = 0; i < COUNT_OF(copies); i++) {
            Store store = empty_store(*state);
            assert_false(store_file_read(*state, &store, 42, test_file(*state, copies[i]), &err));
            assert_error(err, ERROR_CORRUPT, "damaged");
        }
    }
}

TEST_MAIN(TEST(cells_of_any_width_survive_packing_and_updates), TEST(close_values_take_few_bytes),
          TEST(an_index_finds_exactly_the_matching_rows),
          TEST(a_saved_store_can_be_read_and_changed), TEST(any_damage_to_a_saved_store_is_noticed))
