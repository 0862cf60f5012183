#include "analysis/facts/cpu_gaps.h"

#include "model/schema_trace.h"

static int compare_gaps(const void *left, const void *right)
{
    return COMPARE(((const CpuGap *)left)->ts, ((const CpuGap *)right)->ts);
}

CpuGaps cpu_gaps_list(Arena *arena, const Model *model, size_t cpu_count)
{
    CpuGaps gaps = {0};
    for (RowId row = 0; row < data_loss_row_count(model); row++) {
        DataLossRow gap = data_loss_row(model, row);
        if ((uint64_t)gap.cpu < cpu_count && gap.start_ts != CELL_NULL && gap.end_ts != CELL_NULL)
            VEC_PUSH(arena, &gaps, (CpuGap){.ts = gap.start_ts, .cpu = gap.cpu});
    }
    VEC_SORT(&gaps, compare_gaps);
    return gaps;
}
