#include "analysis/facts/blind_spots.h"

#include "model/schema_trace.h"

typedef struct {
    int64_t ts;
    int change; /* In the number of CPUs that are lost. */
} Edge;

static int compare_edges(const void *left, const void *right)
{
    const Edge *a = left, *b = right;
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->change, b->change);
}

/* One CPU's gaps never overlap each other. */
Spans blind_spots_find(Arena *arena, const Model *model)
{
    VEC(Edge) edges = {0};
    for (RowId row = 0; row < data_loss_row_count(model); row++) {
        DataLossRow gap = data_loss_row(model, row);
        if (gap.cpu == CELL_NULL || gap.start_ts == CELL_NULL || gap.end_ts <= gap.start_ts)
            continue;
        VEC_PUSH(arena, &edges, (Edge){gap.start_ts, 1});
        VEC_PUSH(arena, &edges, (Edge){gap.end_ts, -1});
    }
    VEC_SORT(&edges, compare_edges);
    Spans spots = {0};
    int64_t lost = 0;
    for (size_t i = 0; i + 1 < edges.len; i++)
        if ((lost += edges.items[i].change) >= (int64_t)MAX_OF(cpu_row_count(model), 1))
            VEC_PUSH(arena, &spots, (TimeSpan){edges.items[i].ts, edges.items[i + 1].ts});
    span_set_normalize(&spots);
    return spots;
}
