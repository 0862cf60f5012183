#include "import/perf/order.h"

#include "support/test.h"

enum { CPUS = 5, ROUNDS = 40, PER_VISIT = 30, TOTAL = CPUS * ROUNDS * PER_VISIT };

typedef struct {
    TimedRecord last;
    size_t count;
} Seen;

static void check(RecordBatch batch, Seen *seen)
{
    for (size_t at = 0; at < batch.len; at++, seen->count++) {
        TimedRecord record = batch.items[at];
        assert_true(record.time > seen->last.time ||
                    (record.time == seen->last.time && record.header > seen->last.header));
        seen->last = record;
    }
}

/* Each buffer is emptied a little later than the one before, so rounds overlap in time. */
static void rounds_come_out_in_order_and_ties_as_they_came(void **state)
{
    RecordOrder order = {.arena = *state};
    const uint8_t *header = arena_alloc(*state, TOTAL, 1);
    Seen seen = {0};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        for (uint64_t cpu = 0; cpu < CPUS; cpu++)
            for (uint64_t step = 0; step < PER_VISIT; step++)
                order_add(&order, 1 + round * PER_VISIT + cpu * 3 + step, header++);
        check(order_end_round(&order), &seen);
        assert_true(order.queue.len <= 3 * CPUS * PER_VISIT);
    }
    check(order_drain(&order), &seen);
    assert_int_equal(seen.count, TOTAL);
}

TEST_MAIN(TEST(rounds_come_out_in_order_and_ties_as_they_came))
