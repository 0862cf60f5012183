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

TEST_MAIN(TEST(the_preceding_snapshot_counts), TEST(incremental_clocks_add_up_through_a_chain),
          TEST(the_own_clock_is_fixed_by_use))
