/* PerfettoSQL: its statements, macros, span joins and virtual tables, over a small model. */
#include <signal.h>
#include <sys/time.h>

#include "fuzz.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"
#include "sql/engine.h"

enum { ROWS = 20, LONGEST_QUERY_US = 200000 };

/* A valid query may run for ever, so each is cancelled as a user would. */
static Monitor impatient;

static void cancel(int signal_number)
{
    (void)signal_number;
    impatient.stop_requested = true;
}

static Model *small_model(Arena *arena)
{
    Model *model = model_new(arena);
    StrId name = model_intern(model, BYTES("a"));
    process_append(model, &(ProcessRow){.name = name, .parent_upid = NO_ROW, .arg_set_id = NO_ROW});
    thread_append(model, &(ThreadRow){.name = name, .arg_set_id = NO_ROW});
    TrackRow track = track_blank();
    track.type = name;
    track.utid = 0;
    track_append(model, &track);
    for (RowId i = 0; i < ROWS; i++) {
        sched_append(model, &(SchedRow){.ts = INT64_C(10) * i, .dur = i % 11, .cpu = i % 2});
        slice_append(model, &(SliceRow){.ts = INT64_C(10) * i,
                                        .dur = i % 2 ? 5 : 18,
                                        .name = name,
                                        .depth = i % 2,
                                        .parent_id = i % 2 ? i - 1 : NO_ROW,
                                        .arg_set_id = NO_ROW});
    }
    store_seal(&model->store);
    return model;
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    impatient.stop_requested = false;
    signal(SIGVTALRM, cancel);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = LONGEST_QUERY_US}, NULL);
    SqlEngine *engine =
        sql_open(arena, small_model(arena),
                 &(SqlOptions){&impatient, .sandboxed = true, .planner = PLANNER_ALWAYS}, err);
    return engine && sql_write(arena, engine, (SqlScript){arena_copy(arena, data)},
                               out_to_memory(arena), (OutputStyle){0}, err);
}
