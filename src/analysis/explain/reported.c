#include "analysis/explain/reported.h"

Spans reported_claim(Reported *reported, TimeSpan span)
{
    Spans *current = &reported->current;
    size_t first = current->len;
    if (current->len)
        span.start = MAX_OF(span.start, VEC_LAST(current).end);
    span_set_subtract(reported->arena, reported->earlier, span, current);
    return current->len > first ? (Spans){current->items + first, current->len - first}
                                : (Spans){0};
}

void reported_end_pass(Reported *reported)
{
    reported_add(reported, reported->current);
    reported->current.len = 0;
}

void reported_add(Reported *reported, Spans spans)
{
    for (size_t i = 0; i < spans.len; i++)
        VEC_PUSH(reported->arena, &reported->earlier, spans.items[i]);
    span_set_normalize(&reported->earlier);
}
