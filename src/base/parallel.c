#include "base/parallel.h"

#include <stdlib.h>

#include "base/guard.h"
#include "base/os/memory.h"
#include "base/os/thread.h"

enum {
    MAX_THREADS = 64,
    MOST_CORES_KEPT_BUSY = 3,     /* With more, some wait for whatever must be done in order. */
    STACK_SIZE = 8 * 1024 * 1024, /* macOS would give a thread only 512 KiB. */
    /* Its stack and the heap that malloc reserves for it take over a quarter of this. */
    ADDRESS_SPACE_A_THREAD = 256 * 1024 * 1024,
    /* A whole stack counts against `ulimit -d`, used or not, and cannot spill. */
    DATA_A_THREAD = 8 * STACK_SIZE,
};

size_t parallel_width(void)
{
    int64_t width;
    if (!bytes_to_int(bytes_of(getenv("SONDE_THREADS")), &width))
        width = os_usable_cores();
    width = MIN_OF(width, (int64_t)(os_address_space_limit() / ADDRESS_SPACE_A_THREAD));
    width = MIN_OF(width, (int64_t)(os_data_limit() / DATA_A_THREAD));
    return (size_t)MIN_OF(MAX_OF(width, 1), MAX_THREADS);
}

/* Whether this thread is in a loop that keeps every core busy. */
static _Thread_local bool is_crowded;

bool parallel_has_spare_core(void)
{
    return !is_crowded && parallel_width() > 1;
}

typedef struct {
    bool (*job)(void *context, size_t index, Error *err);
    void *context;
    size_t count;
    bool fills_cores;

    OsMutex lock; /* Guards the rest. */
    size_t next, failed_index;
    Error *err;
} Loop;

typedef struct {
    const Loop *loop;
    size_t index;
} Turn;

static bool run_turn(void *context, Error *err)
{
    const Turn *turn = context;
    return turn->loop->job(turn->loop->context, turn->index, err);
}

static void *work_through(void *context)
{
    Loop *loop = context;
    bool was_crowded = is_crowded;
    is_crowded |= loop->fills_cores;
    os_mutex_lock(&loop->lock);
    while (loop->next < loop->count && loop->failed_index == SIZE_MAX) {
        Turn turn = {loop, loop->next++};
        Error err;
        os_mutex_unlock(&loop->lock);
        bool ok = guard_run(run_turn, &turn, &err);
        os_mutex_lock(&loop->lock);
        if (!ok && turn.index < loop->failed_index) {
            loop->failed_index = turn.index;
            *loop->err = err;
        }
    }
    os_mutex_unlock(&loop->lock);
    is_crowded = was_crowded;
    return NULL;
}

bool parallel_for(size_t count, bool (*job)(void *context, size_t index, Error *err), void *context,
                  Error *err)
{
    size_t width = parallel_width(), started = 0;
    Loop loop = {.job = job,
                 .context = context,
                 .count = count,
                 .fills_cores = count >= width && width <= MOST_CORES_KEPT_BUSY,
                 .lock = OS_MUTEX_INIT,
                 .failed_index = SIZE_MAX,
                 .err = err};
    OsThread threads[MAX_THREADS];
    while (started + 1 < MIN_OF(width, count) &&
           os_thread_start(&threads[started], STACK_SIZE, work_through, &loop))
        started++;
    work_through(&loop);
    while (started > 0)
        os_thread_join(threads[--started]);
    os_mutex_destroy(&loop.lock);
    return loop.failed_index == SIZE_MAX;
}

typedef struct {
    const Pipeline *pipeline;
    bool producer_ok;
    Error producer_err;

    OsMutex lock; /* Guards the rest. */
    OsCondition changed;
    size_t produced, consumed;
    bool producer_ended, consumer_ended;
} Ring;

static void *batch_at(const Pipeline *pipeline, size_t sequence)
{
    return (uint8_t *)pipeline->batches + sequence % pipeline->batch_count * pipeline->batch_size;
}

static void advance(Ring *ring, size_t *counter)
{
    os_mutex_lock(&ring->lock);
    ++*counter;
    os_condition_wake_one(&ring->changed);
    os_mutex_unlock(&ring->lock);
}

static void announce_end(Ring *ring, bool *ended)
{
    os_mutex_lock(&ring->lock);
    *ended = true;
    os_condition_wake_one(&ring->changed);
    os_mutex_unlock(&ring->lock);
}

static bool await_room(Ring *ring)
{
    os_mutex_lock(&ring->lock);
    while (!ring->consumer_ended && ring->produced - ring->consumed == ring->pipeline->batch_count)
        os_condition_wait(&ring->changed, &ring->lock);
    bool wanted = !ring->consumer_ended;
    os_mutex_unlock(&ring->lock);
    return wanted;
}

static bool await_batch(Ring *ring)
{
    os_mutex_lock(&ring->lock);
    while (!ring->producer_ended && ring->produced == ring->consumed)
        os_condition_wait(&ring->changed, &ring->lock);
    bool ready = ring->produced > ring->consumed;
    os_mutex_unlock(&ring->lock);
    return ready;
}

static bool produce_all(void *context, Error *err)
{
    Ring *ring = context;
    const Pipeline *pipeline = ring->pipeline;
    for (bool last = false; !last && await_room(ring); advance(ring, &ring->produced))
        if (!pipeline->produce(pipeline->context, batch_at(pipeline, ring->produced), &last, err))
            return false;
    return true;
}

static bool consume_all(void *context, Error *err)
{
    Ring *ring = context;
    const Pipeline *pipeline = ring->pipeline;
    for (; await_batch(ring); advance(ring, &ring->consumed))
        if (!pipeline->consume(pipeline->context, batch_at(pipeline, ring->consumed), err))
            return false;
    return true;
}

static void *run_producer(void *context)
{
    Ring *ring = context;
    ring->producer_ok = guard_run(produce_all, ring, &ring->producer_err);
    announce_end(ring, &ring->producer_ended);
    return NULL;
}

static bool alternate(const Pipeline *pipeline, Error *err)
{
    bool last = false;
    for (size_t sequence = 0; !last; sequence++) {
        void *batch = batch_at(pipeline, sequence);
        if (!pipeline->produce(pipeline->context, batch, &last, err) ||
            !pipeline->consume(pipeline->context, batch, err))
            return false;
    }
    return true;
}

bool parallel_pipeline(const Pipeline *pipeline, Error *err)
{
    Ring ring = {.pipeline = pipeline, .lock = OS_MUTEX_INIT, .changed = OS_CONDITION_INIT};
    OsThread producer;
    if (parallel_width() == 1 || !os_thread_start(&producer, STACK_SIZE, run_producer, &ring))
        return alternate(pipeline, err);

    bool consumer_ok = guard_run(consume_all, &ring, err);
    announce_end(&ring, &ring.consumer_ended);
    os_thread_join(producer);
    os_condition_destroy(&ring.changed);
    os_mutex_destroy(&ring.lock);
    if (consumer_ok && !ring.producer_ok)
        *err = ring.producer_err;
    return consumer_ok && ring.producer_ok;
}
