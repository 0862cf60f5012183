#include "analysis/math/span_set.h"

static int compare_spans(const void *left, const void *right)
{
    const TimeSpan *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

void spans_sort(Spans *spans)
{
    VEC_SORT(spans, compare_spans);
}

void span_set_normalize(Spans *spans)
{
    spans_sort(spans);
    size_t kept = 0;
    for (size_t i = 0; i < spans->len; i++) {
        TimeSpan span = spans->items[i];
        if (kept && span.start <= spans->items[kept - 1].end)
            spans->items[kept - 1].end = MAX_OF(spans->items[kept - 1].end, span.end);
        else if (span.end > span.start)
            spans->items[kept++] = span;
    }
    spans->len = kept;
}

int64_t span_set_length(Spans set)
{
    int64_t length = 0;
    for (size_t i = 0; i < set.len; i++)
        length = wrapping_add(length, span_length(set.items[i]));
    return length;
}

static size_t first_ending_after(Spans set, int64_t ts)
{
    size_t low = 0, high = set.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set.items[middle].end <= ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t span_set_overlap(Spans set, TimeSpan span)
{
    int64_t overlap = 0;
    for (size_t i = first_ending_after(set, span.start);
         i < set.len && set.items[i].start < span.end; i++)
        overlap = wrapping_add(overlap, span_length(span_overlap(set.items[i], span)));
    return overlap;
}

bool span_set_holds(Spans set, int64_t ts)
{
    size_t i = first_ending_after(set, ts);
    return i < set.len && set.items[i].start <= ts;
}

void span_set_subtract(Arena *arena, Spans set, TimeSpan span, Spans *parts)
{
    for (size_t i = first_ending_after(set, span.start); span.start < span.end; i++) {
        TimeSpan taken = i < set.len ? set.items[i] : (TimeSpan){span.end, span.end};
        if (taken.start > span.start)
            VEC_PUSH(arena, parts, (TimeSpan){span.start, MIN_OF(taken.start, span.end)});
        span.start = taken.end;
    }
}
