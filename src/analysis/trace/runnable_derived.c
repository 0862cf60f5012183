/* Ties each time that a thread ran to its wait for a CPU, for sched.runnable. */
#include "analysis/derived.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

// clang-format off
#define RUN_COLUMNS(X, T) \
    X(T, running_id,  Ref, COL_SORTED,   "The state Running") \
    X(T, runnable_id, Ref, COL_NULLABLE, "The thread's last runnable state before it") \
    X(T, woken_id,    Ref, COL_NULLABLE, "The last one that another thread caused")
// clang-format on

TABLE_DECLARE(_run_after_wait, RunRow, RUN_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(_run_after_wait, RUN_COLUMNS, "Each finished state Running")

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    RunRow *threads = ARENA_ARRAY(build->scratch, RunRow, thread_row_count(model));
    for (Utid utid = 0; utid < thread_row_count(model); utid++)
        threads[utid] = _run_after_wait_blank();

    for (RowId id = 0; id < thread_state_row_count(model); id++) {
        Bytes state = model_text(model, thread_state_state(model, id));
        if (!bytes_starts_with(state, "R") || thread_state_dur(model, id) < 0)
            continue;
        RunRow *thread = &threads[thread_state_utid(model, id)];
        if (bytes_is(state, "Running")) {
            thread->running_id = id;
            _run_after_wait_append(build->result.tables[0], thread);
            continue;
        }
        thread->runnable_id = id;
        if (thread_state_waker_utid(model, id) != NO_ROW &&
            thread_state_irq_context(model, id) != 1)
            thread->woken_id = id;
    }
    return true;
}

const Derivation runnable_derived = {
    .build = derive, .specs = {&_run_after_wait_spec}, .module = "sched.runnable"};
