#include "analysis/explain/reported.h"

static int compare_spans(const void *left, const void *right)
{
    const TimeSpan *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

void spans_sort(Spans *spans)
{
    VEC_SORT(spans, compare_spans);
}

static size_t first_ending_after(Spans spans, int64_t ts)
{
    size_t low = 0, high = spans.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans.items[middle].end <= ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t reported_overlap(const Reported *reported, TimeSpan span)
{
    Spans earlier = reported->earlier;
    int64_t overlap = 0;
    for (size_t i = first_ending_after(earlier, span.start);
         i < earlier.len && earlier.items[i].start < span.end; i++)
        overlap = wrapping_add(overlap, span_length(span_overlap(earlier.items[i], span)));
    return overlap;
}

Spans reported_claim(Reported *reported, TimeSpan span)
{
    Spans earlier = reported->earlier, *current = &reported->current;
    size_t first = current->len;
    if (current->len)
        span.start = MAX_OF(span.start, VEC_LAST(current).end);
    for (size_t i = first_ending_after(earlier, span.start); span.start < span.end; i++) {
        TimeSpan taken = i < earlier.len ? earlier.items[i] : (TimeSpan){span.end, span.end};
        if (taken.start > span.start)
            VEC_PUSH(reported->arena, current,
                     (TimeSpan){span.start, MIN_OF(taken.start, span.end)});
        span.start = taken.end;
    }
    return current->len > first ? (Spans){current->items + first, current->len - first}
                                : (Spans){0};
}

void reported_end_pass(Reported *reported)
{
    for (size_t i = 0; i < reported->current.len; i++)
        VEC_PUSH(reported->arena, &reported->earlier, reported->current.items[i]);
    spans_sort(&reported->earlier);
    reported->current.len = 0;
}
