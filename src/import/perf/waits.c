#include "import/perf/waits.h"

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
    if (utid >= waits->open.len || waits->open.items[utid] == 0)
        return;
    RowId sample = waits->open.items[utid] - 1;
    int64_t duration = wrapping_sub(ts, perf_sample_ts(waits->model, sample));
    perf_sample_set_weight(waits->model, sample, MAX_OF(duration, 0));
    waits->open.items[utid] = 0;
}
