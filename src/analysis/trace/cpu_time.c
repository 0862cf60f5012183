#include "analysis/trace/cpu_time.h"

#include "analysis/facts/app.h"
#include "analysis/facts/thread_states.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

/* Where events were lost, `sched` has runs that span the gaps. Otherwise it is the quicker way. */
static void add_runs(CpuTime *time, const Model *model, const bool *counts)
{
    _Static_assert((int)sched_column_dur == sonde_thread_state_column_dur &&
                       (int)sched_column_cpu == sonde_thread_state_column_cpu &&
                       (int)sched_column_utid == sonde_thread_state_column_utid,
                   "either table is read");
    const Table *runs = data_loss_row_count(model) ? thread_states_of(model) : sched_table(model);
    Cell durations[BLOCK_ROWS], utids[BLOCK_ROWS], cpus[BLOCK_ROWS];
    size_t count;
    for (RowId row = 0; (count = table_read_block(runs, sched_column_dur, row, durations));
         row += count) {
        table_read(runs, sched_column_utid, row, count, utids);
        table_read(runs, sched_column_cpu, row, count, cpus);
        for (size_t i = 0; i < count; i++) {
            int64_t dur = counts[utids[i]] && cpus[i] != CELL_NULL ? MAX_OF(durations[i], 0) : 0;
            time->by_thread[utids[i]] = wrapping_add(time->by_thread[utids[i]], dur);
            if ((uint64_t)cpus[i] < time->cpu_count)
                time->by_cpu[cpus[i]] = wrapping_add(time->by_cpu[cpus[i]], dur);
        }
    }
}

static CpuTime measure(Arena *arena, const Model *model, const bool *in_app)
{
    Cell highest_cpu = table_range(sched_table(model), sched_column_cpu).max;
    size_t thread_count = thread_row_count(model);
    CpuTime time = {
        .by_thread = ARENA_ARRAY(arena, int64_t, thread_count),
        .by_process = ARENA_ARRAY(arena, int64_t, process_row_count(model)),
        .cpu_count = highest_cpu < 0 ? 0 : (size_t)MIN_OF(highest_cpu, CPU_TIME_MAX_CPUS - 1) + 1,
    };
    time.by_cpu = ARENA_ARRAY(arena, int64_t, time.cpu_count);

    bool *counts = ARENA_ARRAY(arena, bool, thread_count);
    for (Utid utid = 0; utid < thread_count; utid++)
        counts[utid] = !thread_is_idle(model, utid) && app_has_thread(in_app, model, utid);
    add_runs(&time, model, counts);

    for (Utid utid = 0; utid < thread_count; utid++) {
        Upid upid = thread_upid(model, utid);
        time.total = wrapping_add(time.total, time.by_thread[utid]);
        if (upid != NO_ROW)
            time.by_process[upid] = wrapping_add(time.by_process[upid], time.by_thread[utid]);
    }
    return time;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    CpuTime *time = ARENA_NEW(build->arena, CpuTime);
    *time = measure(build->arena, build->model, NULL);
    build->result.value = time;
    return true;
}

const Derivation cpu_time_derivation = {.build = derive, .needs = {&thread_states_derived}};

CpuTime cpu_time_measure(Arena *arena, const Model *model, const bool *in_app)
{
    return in_app ? measure(arena, model, in_app)
                  : *(const CpuTime *)derived_of(model, &cpu_time_derivation)->value;
}
