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

Reported reported_so_far(const Inquiry *inquiry, Arena *arena)
{
    Reported reported = {0};
    for (size_t i = 0; i < inquiry->explanation->findings.len; i++) {
        const Finding *finding = &inquiry->explanation->findings.items[i];
        if (finding->kind == FINDING_SLOW_START)
            VEC_PUSH(arena, &reported.spans, finding->span);
        for (size_t k = 0; k < finding->frames.len; k++)
            VEC_PUSH(arena, &reported.spans, finding->frames.items[k].span);
    }
    spans_sort(&reported.spans);
    return reported;
}

bool reported_covers(Reported *reported, TimeSpan span)
{
    Spans spans = reported->spans;
    while (reported->next < spans.len && spans.items[reported->next].end <= span.start)
        reported->next++;
    for (size_t i = reported->next; i < spans.len && spans.items[i].start < span.end; i++)
        if (span_length(span_overlap(spans.items[i], span)) > span_length(span) / 2)
            return true;
    return false;
}
