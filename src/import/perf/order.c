#include "import/perf/order.h"

static void drop_released(RecordOrder *order)
{
    if (order->released == 0)
        return;
    order->queue.len -= order->released;
    memmove(order->queue.items, order->queue.items + order->released,
            order->queue.len * sizeof(TimedRecord));
    order->released = 0;
}

static size_t end_of_run(const TimedRecord *items, size_t start, size_t count)
{
    size_t end = MIN_OF(start + 1, count);
    while (end < count && items[end - 1].time <= items[end].time)
        end++;
    return end;
}

static void merge(const TimedRecord *from, size_t start, size_t middle, size_t end, TimedRecord *to)
{
    size_t left = start;
    size_t right = middle;
    for (size_t at = start; at < end; at++) {
        bool takes_left = right == end || (left < middle && from[left].time <= from[right].time);
        to[at] = from[takes_left ? left++ : right++];
    }
}

/* Each ring buffer's records are in order already, so this merges the runs that it finds. */
static void sort_queue(RecordOrder *order)
{
    size_t count = order->queue.len;
    VEC_EXTEND_TO(order->arena, &order->spare, count);
    TimedRecord *from = order->queue.items;
    TimedRecord *to = order->spare.items;
    while (end_of_run(from, 0, count) < count) {
        for (size_t start = 0, end; start < count; start = end) {
            size_t middle = end_of_run(from, start, count);
            end = end_of_run(from, middle, count);
            merge(from, start, middle, end, to);
        }
        TimedRecord *merged = to;
        to = from;
        from = merged;
    }
    if (from != order->queue.items)
        memcpy(order->queue.items, from, count * sizeof *from);
}

static RecordBatch release_until(RecordOrder *order, uint64_t time)
{
    drop_released(order);
    sort_queue(order);
    while (order->released < order->queue.len && order->queue.items[order->released].time <= time)
        order->released++;
    return (RecordBatch){order->queue.items, order->released};
}

RecordBatch order_end_round(RecordOrder *order)
{
    uint64_t settled = order->latest_of_last_round;
    order->latest_of_last_round = order->latest;
    return release_until(order, settled);
}

RecordBatch order_drain(RecordOrder *order)
{
    return release_until(order, UINT64_MAX);
}
