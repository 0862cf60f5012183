#include "analysis/facts/cpu_gaps.h"

#include "model/schema_trace.h"

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

CpuGaps *cpu_gaps_list(Arena *arena, const Model *model, size_t cpu_count)
{
    CpuGaps *by_cpu = ARENA_ARRAY(arena, CpuGaps, cpu_count);
    for (RowId row = 0; row < data_loss_row_count(model); row++) {
        DataLossRow gap = data_loss_row(model, row);
        if ((uint64_t)gap.cpu < cpu_count && gap.start_ts != CELL_NULL && gap.end_ts != CELL_NULL)
            VEC_PUSH(arena, &by_cpu[gap.cpu].starts, gap.start_ts);
    }
    for (size_t cpu = 0; cpu < cpu_count; cpu++)
        VEC_SORT(&by_cpu[cpu].starts, compare_times);
    return by_cpu;
}

void cpu_gaps_seek(CpuGaps *gaps, int64_t ts)
{
    size_t low = 0, high = gaps->starts.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (gaps->starts.items[middle] < ts)
            low = middle + 1;
        else
            high = middle;
    }
    gaps->previous = low > 0 ? gaps->starts.items[low - 1] : INT64_MIN;
    gaps->next = low < gaps->starts.len ? gaps->starts.items[low] : INT64_MAX;
}
