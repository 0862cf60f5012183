#include "model/clocks.h"
#include "support/test.h"

static void relate(Clocks *clocks, ClockReading reading, ClockId other, int64_t value)
{
    clocks_add_snapshot(clocks, (ClockReading[]){reading, {other, value}}, 2);
}

static int64_t convert(Clocks *clocks, ClockId clock, int64_t value)
{
    int64_t ts;
    assert_true(clocks_convert(clocks, clock, value, &ts));
    return ts;
}

static void the_preceding_snapshot_counts(void **state)
{
    Clocks *clocks = clocks_new(*state, model_new(*state));
    relate(clocks, (ClockReading){TRACE_CLOCK_MONOTONIC, 2000}, TRACE_CLOCK_BOOTTIME, 9000);
    relate(clocks, (ClockReading){TRACE_CLOCK_MONOTONIC, 1000}, TRACE_CLOCK_BOOTTIME, 5000);
    assert_int_equal(convert(clocks, TRACE_CLOCK_MONOTONIC, 500), 4500);
    assert_int_equal(convert(clocks, TRACE_CLOCK_MONOTONIC, 1999), 5999);
    assert_int_equal(convert(clocks, TRACE_CLOCK_MONOTONIC, 2000), 9000);
    ClockShift shift;
    assert_true(clocks_shift(clocks, TRACE_CLOCK_MONOTONIC, 1500, &shift));
    assert_int_equal(shift.until, 2000);
}

static void incremental_clocks_add_up_through_a_chain(void **state)
{
    Clocks *clocks = clocks_new(*state, model_new(*state));
    ClockId scoped = clocks_id(64, 7);
    int64_t ts;
    relate(clocks, (ClockReading){scoped, 10, 1000, true}, TRACE_CLOCK_MONOTONIC, 100);
    assert_false(clocks_convert(clocks, scoped, 1, &ts));
    relate(clocks, (ClockReading){TRACE_CLOCK_MONOTONIC, 0}, TRACE_CLOCK_BOOTTIME, 50);
    assert_int_equal(convert(clocks, scoped, 1), 1150);
    assert_int_equal(convert(clocks, scoped, 2), 3150);
    assert_false(clocks_convert(clocks, clocks_id(64, 8), 1, &ts));
}

static void the_own_clock_is_fixed_by_use(void **state)
{
    Clocks *clocks = clocks_new(*state, model_new(*state));
    clocks_set_own(clocks, TRACE_CLOCK_MONOTONIC);
    relate(clocks, (ClockReading){TRACE_CLOCK_MONOTONIC, 0}, TRACE_CLOCK_BOOTTIME, 50);
    assert_int_equal(convert(clocks, TRACE_CLOCK_BOOTTIME, 60), 10);
    clocks_set_own(clocks, TRACE_CLOCK_BOOTTIME);
    assert_int_equal(convert(clocks, TRACE_CLOCK_BOOTTIME, 60), 10);
}

static Clocks *clocks_with_two_snapshots(Arena *arena, bool is_incremental)
{
    Clocks *clocks = clocks_new(arena, model_new(arena));
    relate(clocks, (ClockReading){clocks_id(64, 7), 60, 10, is_incremental}, TRACE_CLOCK_BOOTTIME,
           9000);
    relate(clocks, (ClockReading){clocks_id(64, 7), 10, 10, is_incremental}, TRACE_CLOCK_BOOTTIME,
           50);
    return clocks;
}

static void times_in_a_row_convert_as_each_would(void **state)
{
    enum { COUNT = 3 };
    static const int64_t rows[][COUNT] = {
        {11, 20, 12}, {0, 0, 0}, {20, 70, 30}, {15, -1, 15}, {1, INT64_MAX / 5, 2}};
    for (size_t i = 0; i < 2 * COUNT_OF(rows); i++) {
        Clocks *each = clocks_with_two_snapshots(*state, i % 2);
        Clocks *all = clocks_with_two_snapshots(*state, i % 2);
        int64_t times[COUNT], ts = 0;
        memcpy(times, rows[i / 2], sizeof times);
        ClockValues values = clock_values_of(times, COUNT);
        ClockScale scale;
        assert_true(clocks_convert_all(all, clocks_id(64, 7), times, &values, &scale));
        for (size_t at = 0; at < COUNT; at++) {
            ts = convert(each, clocks_id(64, 7), rows[i / 2][at]);
            assert_int_equal(clock_scale_next(&scale, times[at]), ts);
            assert_true(values.least <= ts && ts <= values.most);
        }
        assert_int_equal(values.last, ts);
        assert_int_equal(convert(all, clocks_id(64, 7), 1), convert(each, clocks_id(64, 7), 1));
    }
}

TEST_MAIN(TEST(times_in_a_row_convert_as_each_would), TEST(the_preceding_snapshot_counts),
          TEST(incremental_clocks_add_up_through_a_chain), TEST(the_own_clock_is_fixed_by_use))
