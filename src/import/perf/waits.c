#include "import/perf/waits.h"

#include "model/schema_core.h"

void waits_begin(Waits *waits, RowId sample)
{
    Utid utid = perf_sample_utid(waits->model, sample);
    waits_end(waits, utid, perf_sample_ts(waits->model, sample));
    VEC_EXTEND_TO(waits->arena, &waits->open, (size_t)utid + 1);
    waits->open.items[utid] = sample + 1;
    perf_sample_set_weight(waits->model, sample, 0);
}

void waits_end(Waits *waits, Utid utid, int64_t ts)
{
    waits->latest_ts = MAX_OF(waits->latest_ts, ts);
    if (utid >= waits->open.len || waits->open.items[utid] == 0)
        return;
    RowId sample = waits->open.items[utid] - 1;
    int64_t duration = wrapping_sub(ts, perf_sample_ts(waits->model, sample));
    perf_sample_set_weight(waits->model, sample, MAX_OF(duration, 0));
    waits->open.items[utid] = 0;
}

static bool has_user_frame(const Model *model, RowId callsite)
{
    for (; callsite != NO_ROW; callsite = stack_profile_callsite_parent_id(model, callsite)) {
        RowId frame = stack_profile_callsite_frame_id(model, callsite);
        RowId mapping = stack_profile_frame_mapping(model, frame);
        if (mapping == NO_ROW || stack_profile_mapping_kind(model, mapping) != MAPPING_KERNEL)
            return true;
    }
    return false;
}

void waits_finish(Waits *waits)
{
    const Model *model = waits->model;
    int64_t latest_ts = waits->latest_ts;
    for (Utid utid = 0; utid < waits->open.len; utid++) {
        RowId open = waits->open.items[utid];
        /* A thread that exits leaves the CPU for good, and by then has no user stack. */
        if (open == 0 || !has_user_frame(model, perf_sample_callsite_id(model, open - 1)))
            continue;
        int64_t exit_ts = thread_end_ts(model, utid);
        waits_end(waits, utid, exit_ts == CELL_NULL ? latest_ts : exit_ts);
    }
}
