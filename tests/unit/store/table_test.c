#include "base/file.h"
#include "base/guard.h"
#include "store/block_packing.h"
#include "store/declare.h"
#include "store/index.h"
#include "store/store_file.h"
#include "store/table_shares.h"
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
    CellRange range = {INT64_MAX, CELL_NULL};
    for (RowId row = 0; row < ROWS; row++) {
        const Block *block = &table->columns[lap_column_number][row / BLOCK_ROWS];
        Cell cell = expected[row];
        assert_true(lap_number(table, row) == cell);
        assert_true(cell == CELL_NULL ? block->may_have_nulls
                                      : cell >= block->min && cell <= block->max);
        range.min = cell == CELL_NULL ? range.min : MIN_OF(range.min, cell);
        range.max = MAX_OF(range.max, cell);
    }
    CellRange found = table_range(table, lap_column_number);
    assert_true(found.min == range.min && found.max == range.max);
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

static void narrow_cells_pack_as_wide_ones_do(void **state)
{
    BlockPool pool = {.arena = *state};
    uint64_t seed = 1;
    for (unsigned bits = 0; bits <= 32; bits++) {
        for (size_t round = 0; round < 6; round++) {
            const NarrowCell highest = NARROW_NULL - (round > 0);
            const size_t count = round == 5 ? 100 : BLOCK_ROWS;
            NarrowCell narrow[BLOCK_ROWS];
            Cell wide[BLOCK_ROWS];
            for (size_t i = 0; i < count; i++) {
                NarrowCell offset = (NarrowCell)(test_random(&seed) % (UINT64_C(1) << bits));
                narrow[i] = round > 2 && i % 9 == 0 ? NARROW_NULL
                            : round % 2             ? offset
                                                    : highest - offset;
                wide[i] = narrow[i] == NARROW_NULL ? CELL_NULL : narrow[i];
            }
            Block block = block_pack_narrow(&pool, narrow, count);
            Block expected = block_pack(&pool, wide, count);
            assert_true(block.base == expected.base && block.min == expected.min &&
                        block.max == expected.max);
            assert_int_equal(block.may_have_nulls, expected.may_have_nulls);
            assert_int_equal(block.width, expected.width);
            assert_memory_equal(block.data, expected.data, block_data_size(block.width));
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
        const Index *built = index_build(*state, table, lap_column_number);
        Table *parts[INDEX_TABLES];
        for (size_t i = 0; i < INDEX_TABLES; i++)
            parts[i] = table_new(*state, &index_part_spec);
        index_to_tables(built, parts);
        const Index *restored = index_from_tables(*state, table, lap_column_number, parts);
        for (int trial = 0; trial < 100; trial++) {
            const Index *index = trial < 50 ? built : restored;
            Cell wanted = trial % 2 ? cells[trial] : random_cell(&seed, -101, bits);
            RowSpan found = index_find(index, wanted);
            size_t matches = 0, lower = 0;
            for (RowId row = 0; row < ROWS; row++) {
                lower += cells[row] < wanted;
                if (cells[row] == wanted)
                    assert_true(matches < found.len && found.rows[matches++] == row);
            }
            assert_int_equal(found.len, matches);
            assert_int_equal(index_find_last(index, wanted),
                             matches ? found.rows[matches - 1] : NO_ROW);
            assert_int_equal(index_lower_bound(index, wanted), lower);
        }
    }
}

static void an_index_is_the_same_from_any_number_of_threads(void **state)
{
    enum { MANY = 3 * TABLE_LEAST_BLOCKS_IN_SHARE * BLOCK_ROWS + 7, KINDS = 5 };
    Table *table = table_new(*state, &lap_spec);
    for (RowId row = 0; row < MANY; row++)
        lap_append(table, &(LapRow){row % KINDS ? row % KINDS : CELL_NULL});
    const char *const widths[] = {"1", "2", "8"};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        setenv("SONDE_THREADS", widths[i], 1);
        const Index *index = index_build(*state, table, lap_column_number);
        size_t right = 0;
        for (RowId kind = 0; kind < KINDS; kind++) {
            RowSpan found = index_find(index, kind ? kind : CELL_NULL);
            for (size_t at = 0; at < found.len; at++)
                right += found.rows[at] == at * KINDS + kind;
        }
        assert_int_equal(right, MANY);
    }
}

#define NO_REPAIR ((StoreRepair){0})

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
        assert_true(store_file_read(*state, &store, 42, path, NO_REPAIR, &err));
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

typedef struct {
    Store *store;
    const Cell *cells;
} Expected;

static bool check_cells(void *context, Error *err)
{
    (void)err;
    const Expected *expected = context;
    assert_cells(&expected->store->tables[1], expected->cells);
    return true;
}

static void damage_to_a_saved_store_never_gives_a_wrong_cell(void **state)
{
    Error err;
    Cell cells[ROWS];
    Bytes whole;
    const char *path = saved_store(*state, cells);
    Store other_key = empty_store(*state);
    assert_false(store_file_read(*state, &other_key, 43, path, NO_REPAIR, &err));

    assert_true(file_read(*state, path, SIZE_MAX, &whole, &err));
    size_t at_opening = 0, at_reading = 0;
    for (size_t at = 0; at < whole.len; at += 1 + at / 8) {
        uint8_t *flipped = (uint8_t *)arena_copy(*state, whole).ptr;
        flipped[at] ^= 1;
        const Bytes copies[] = {{flipped, whole.len}, bytes_take(whole, at)};
        for (size_t i = 0; i < COUNT_OF(copies); i++) {
            Store store = empty_store(*state);
            path = test_file(*state, copies[i]);
            if (!store_file_read(*state, &store, 42, path, NO_REPAIR, &err)) {
                assert_error(err, ERROR_CORRUPT, "damaged");
                at_opening++;
            } else if (!guard_run(check_cells, &(Expected){&store, cells}, &err)) {
                assert_error(err, ERROR_LIMIT, "damaged");
                at_reading++;
            }
        }
    }
    assert_true(at_opening > 0 && at_reading > 0);
}

static const Store *remake(void *count, Arena *arena, Error *err)
{
    (void)err;
    Cell cells[ROWS];
    ++*(int *)count;
    Store *store = ARENA_NEW(arena, Store);
    *store = empty_store(arena);
    append_cells(&store->tables[1], cells, &(uint64_t){3}, 7, 20);
    return store;
}

static void damaged_blocks_are_remade_once_and_only_when_read(void **state)
{
    Error err;
    Cell cells[ROWS];
    Bytes whole;
    assert_true(file_read(*state, saved_store(*state, cells), SIZE_MAX, &whole, &err));
    memset((uint8_t *)whole.ptr + 100, 0x5a, block_data_size(3)); /* In the first two blocks. */

    int remakes = 0;
    Store store = empty_store(*state);
    assert_true(store_file_read(*state, &store, 42, test_file(*state, whole),
                                (StoreRepair){remake, &remakes}, &err));
    assert_true(lap_number(&store.tables[1], ROWS - 1) == cells[ROWS - 1]);
    assert_int_equal(remakes, 0);
    assert_cells(&store.tables[1], cells);
    assert_int_equal(remakes, 1);
}

static void a_saved_fork_borrows_from_its_base_again(void **state)
{
    Error err;
    Cell cells[ROWS];
    Store base = empty_store(*state), fork = empty_store(*state), read = empty_store(*state);
    assert_true(store_file_read(*state, &base, 42, saved_store(*state, cells), NO_REPAIR, &err));
    fork.base = read.base = &base;
    fork.tables[1] = *table_fork(*state, &lap_spec, &base.tables[1]);
    Cell changed[ROWS];
    memcpy(changed, cells, sizeof cells);
    lap_set_number(&fork.tables[1], 5, changed[5] = 8);
    assert_true(store_file_size(&fork) < store_file_size(&base) / 2);

    const char *path = file_join(*state, test_folder(*state), "fork");
    assert_true(store_file_write(*state, &fork, 1, path, &err));
    assert_true(store_file_read(*state, &read, 1, path, NO_REPAIR, &err));
    assert_cells(&read.tables[1], changed);
    assert_cells(&base.tables[1], cells);
}

static void any_change_since_saving_changes_the_hash(void **state)
{
    Error err;
    Cell cells[ROWS];
    Store store = empty_store(*state);
    assert_true(store_file_read(*state, &store, 42, saved_store(*state, cells), NO_REPAIR, &err));
    store_note_saved(&store);
    uint64_t hashes[4] = {store_hash_changes(&store)};
    strpool_intern(store.strings, BYTES("new"));
    hashes[1] = store_hash_changes(&store);
    lap_set_number(&store.tables[1], 0, 1);
    hashes[2] = store_hash_changes(&store);
    lap_append(&store.tables[0], &(LapRow){9});
    hashes[3] = store_hash_changes(&store);
    for (size_t i = 1; i < COUNT_OF(hashes); i++)
        assert_true(hashes[i] != hashes[i - 1]);
}

TEST_MAIN(TEST(cells_of_any_width_survive_packing_and_updates),
          TEST(narrow_cells_pack_as_wide_ones_do), TEST(close_values_take_few_bytes),
          TEST(an_index_finds_exactly_the_matching_rows),
          TEST(an_index_is_the_same_from_any_number_of_threads),
          TEST(a_saved_store_can_be_read_and_changed),
          TEST(damage_to_a_saved_store_never_gives_a_wrong_cell),
          TEST(damaged_blocks_are_remade_once_and_only_when_read),
          TEST(a_saved_fork_borrows_from_its_base_again),
          TEST(any_change_since_saving_changes_the_hash))
