#include <stdlib.h>

#include "base/guard.h"
#include "base/parallel.h"
#include "support/test.h"

enum { JOBS = 200, BATCHES = 1000, NEVER = -1 };

static bool square(void *results, size_t index, Error *err)
{
    ((size_t *)results)[index] = index * index;
    return index < JOBS || error_set(err, ERROR_IO, "job %zu", index);
}

static void every_job_runs_and_the_first_failure_wins(void **state)
{
    (void)state;
    setenv("SONDE_THREADS", "4", 1);
    size_t results[2 * JOBS] = {0};
    Error err;
    assert_true(parallel_for(JOBS, square, results, &err));
    for (size_t i = 0; i < JOBS; i++)
        assert_int_equal(results[i], i * i);
    assert_false(parallel_for(COUNT_OF(results), square, results, &err));
    assert_string_equal(err.message, "job 200");
}

typedef struct {
    int produced, consumed, producer_fails_at, consumer_fails_at;
} Counting;

static bool count_up(void *context, void *batch, bool *last, Error *err)
{
    (void)err;
    Counting *counting = context;
    if (counting->produced == counting->producer_fails_at)
        guard_escape("producer");
    *(int *)batch = counting->produced++;
    *last = counting->produced == BATCHES;
    return true;
}

static bool check_order(void *context, void *batch, Error *err)
{
    Counting *counting = context;
    if (counting->consumed == counting->consumer_fails_at)
        return error_set(err, ERROR_IO, "consumer");
    return *(int *)batch == counting->consumed++ || error_set(err, ERROR_IO, "out of order");
}

static bool run_counting(void *counting, Error *err)
{
    int batches[3];
    return parallel_pipeline(
        &(Pipeline){count_up, check_order, counting, batches, COUNT_OF(batches), sizeof(int)}, err);
}

static void a_pipeline_keeps_order_and_ends_on_either_failure(void **state)
{
    (void)state;
    const char *widths[] = {"1", "2"};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        setenv("SONDE_THREADS", widths[i], 1);
        Error err;
        Counting whole = {0, 0, NEVER, NEVER};
        assert_true(guard_run(run_counting, &whole, &err));
        assert_int_equal(whole.consumed, BATCHES);

        assert_false(guard_run(run_counting, &(Counting){0, 0, 500, NEVER}, &err));
        assert_error(err, ERROR_LIMIT, "producer");
        assert_false(guard_run(run_counting, &(Counting){0, 0, NEVER, 500}, &err));
        assert_error(err, ERROR_IO, "consumer");
    }
}

TEST_MAIN(TEST(every_job_runs_and_the_first_failure_wins),
          TEST(a_pipeline_keeps_order_and_ends_on_either_failure))
