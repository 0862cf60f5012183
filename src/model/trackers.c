#include "model/trackers.h"

#include "model/atrace.h"

enum { CLONE_FLAG_THREAD = 0x10000 };

Trackers *trackers_new(Arena *arena, Model *model)
{
    Trackers *trackers = ARENA_NEW(arena, Trackers);
    trackers->arena = arena;
    trackers->model = model;
    trackers->threads = threads_new(arena, model);
    trackers->tracks = tracks_new(arena, model);
    trackers->slices = slices_new(arena, model);
    trackers->flows = flows_new(arena, model);
    trackers->counters = counters_new(arena, model, trackers->threads, trackers->tracks);
    trackers->states = states_new(arena, model);
    trackers->losses = losses_new(arena, model);
    trackers->sched = sched_new(arena, model, trackers->threads, trackers->losses);
    trackers->atrace = atrace_new(trackers);
    return trackers;
}

void trackers_finish(Trackers *trackers)
{
    sched_finish(trackers->sched);
    slices_finish(trackers->slices);
    counters_finish(trackers->counters);
    losses_finish(trackers->losses);
}

RowId trackers_count(Trackers *trackers, int64_t ts, TrackKey key, double value)
{
    return counters_add(trackers->model, ts, tracks_get(trackers->tracks, key), value);
}

void trackers_add_thread_arg(Trackers *trackers, Utid utid, const char *key, Arg value)
{
    Model *model = trackers->model;
    value.key = model_intern_cstring(model, key);
    thread_set_arg_set_id(model, utid,
                          args_extend(model, thread_arg_set_id(model, utid), &value, 1));
}

void trackers_add_process_arg(Trackers *trackers, Upid upid, const char *key, Arg value)
{
    Model *model = trackers->model;
    value.key = model_intern_cstring(model, key);
    process_set_arg_set_id(model, upid,
                           args_extend(model, process_arg_set_id(model, upid), &value, 1));
}

void trackers_new_task(Trackers *trackers, int64_t ts, Utid creator, int64_t tid, StrId name,
                       uint64_t clone_flags)
{
    Threads *threads = trackers->threads;
    /* Bringing a CPU online makes another idle task. */
    if (tid == 0)
        return;
    if (clone_flags & CLONE_FLAG_THREAD)
        threads_start(threads, ts, tid, creator);
    else
        threads_set_process_name(threads, threads_start_process(threads, ts, tid, creator), name,
                                 PROCESS_NAME_SYSTEM);
    Utid utid = threads_get(threads, tid);
    threads_set_name(threads, utid, name, THREAD_NAME_KERNEL_EVENT);
    sched_new_task(trackers->sched, ts, utid, creator);
}

void trackers_rename_task(Trackers *trackers, int64_t tid, StrId name)
{
    Utid utid = threads_get(trackers->threads, tid);
    threads_set_name(trackers->threads, utid, name, THREAD_NAME_KERNEL_EVENT);
    Upid upid = threads_process_of(trackers->threads, utid);
    if (upid != NO_ROW && process_pid(trackers->model, upid) == tid)
        threads_set_process_name(trackers->threads, upid, name, PROCESS_NAME_SYSTEM);
}
