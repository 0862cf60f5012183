#include <stdatomic.h>
#include <stdlib.h>

#include "base/guard.h"
#include "base/stages.h"
#include "support/test.h"

enum { BATCHES = 2000, NEVER = BATCHES };

typedef struct {
    size_t squaring_fails_at, adding_fails_at;
    size_t numbered, added, checked, sum;
    atomic_bool is_busy[STAGES_MAX_WIDTH];
} Sums;

static bool number(const StageWork *work, Error *err)
{
    Sums *sums = work->context;
    *(size_t *)work->batch = sums->numbered++;
    return *(size_t *)work->batch == work->number || error_set(err, ERROR_IO, "out of order");
}

static bool square(const StageWork *work, Error *err)
{
    Sums *sums = work->context;
    if (work->number == sums->squaring_fails_at)
        guard_escape("squaring");
    if (atomic_exchange(&sums->is_busy[work->worker], true))
        return error_set(err, ERROR_IO, "a worker is in two places");
    *(size_t *)work->batch *= work->number;
    sums->is_busy[work->worker] = false;
    return true;
}

static bool add(const StageWork *work, Error *err)
{
    Sums *sums = work->context;
    if (work->number == sums->adding_fails_at)
        return error_set(err, ERROR_IO, "adding");
    sums->sum += *(size_t *)work->batch;
    return work->number == sums->added++ || error_set(err, ERROR_IO, "out of order");
}

static bool check(const StageWork *work, Error *err)
{
    Sums *sums = work->context;
    return work->number == sums->checked++ || error_set(err, ERROR_IO, "out of order");
}

static bool run_sums(Arena *arena, Sums *sums, size_t count, Error *err)
{
    Stages stages = {.stages = {{STAGE_ORDERED, number},
                                {STAGE_PARALLEL, square},
                                {STAGE_ORDERED, add},
                                {STAGE_ORDERED, check}},
                     .context = sums,
                     .batch_count = count,
                     .batch_size = sizeof(size_t)};
    return stages_run(arena, &stages, err);
}

static void ordered_stages_see_every_batch_in_order(void **state)
{
    const char *widths[] = {"1", "2", "3", "64"};
    const size_t counts[] = {0, 1, BATCHES};
    for (size_t i = 0; i < COUNT_OF(widths) * COUNT_OF(counts); i++) {
        setenv("SONDE_THREADS", widths[i / COUNT_OF(counts)], 1);
        size_t count = counts[i % COUNT_OF(counts)];
        Sums sums = {NEVER, NEVER};
        Error err;
        assert_true(run_sums(*state, &sums, count, &err));
        assert_int_equal(sums.checked, count);
        assert_int_equal(sums.sum, (count - 1) * count * (2 * count - 1) / 6);
    }
}

static void a_failure_in_any_stage_stops_them_all(void **state)
{
    const char *widths[] = {"1", "4"};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        setenv("SONDE_THREADS", widths[i], 1);
        Error err;
        Sums exhausted = {500, NEVER}, refused = {NEVER, 500};
        assert_false(run_sums(*state, &exhausted, BATCHES, &err));
        assert_error(err, ERROR_LIMIT, "squaring");
        assert_true(exhausted.added <= 500);
        assert_false(run_sums(*state, &refused, BATCHES, &err));
        assert_error(err, ERROR_IO, "adding");
        assert_true(refused.checked <= 500);
    }
}

TEST_MAIN(TEST(ordered_stages_see_every_batch_in_order),
          TEST(a_failure_in_any_stage_stops_them_all))
