#include "sql/planner/run.h"

#include "base/parallel.h"

Run run_new(SqlEngine *engine, Arena *arena)
{
    return (Run){.engine = engine, .arena = arena, .args = engine->args, .width = parallel_width()};
}

void run_stop(Run *run, const char *reason)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&run->stopped_by, &none, reason);
}

bool run_is_stopped(Run *run)
{
    if (monitor_stop_requested(run->engine->options.monitor))
        run_stop(run, "a cancellation");
    return atomic_load_explicit(&run->stopped_by, memory_order_relaxed) != NULL;
}

typedef struct {
    void (*numbered)(void *context, size_t index);
    void (*single)(void *context);
    void *context;
} Job;

static bool run_numbered(void *context, size_t index, Error *err)
{
    (void)err;
    const Job *job = context;
    job->numbered(job->context, index);
    return true;
}

void run_in_parallel(Run *run, size_t count, void (*job)(void *context, size_t index),
                     void *context)
{
    Error err;
    if (!parallel_for(count, run_numbered, &(Job){.numbered = job, .context = context}, &err))
        run_stop(run, "a lack of memory");
}

static bool run_single(void *context, Error *err)
{
    (void)err;
    const Job *job = context;
    job->single(job->context);
    return true;
}

void run_locked(Run *run, Lock *lock, void (*job)(void *context), void *context)
{
    Error err;
    lock_acquire(lock);
    /* What the lock guards may be half changed once a job has run out of memory. */
    if (!atomic_load(&run->stopped_by) &&
        !guard_run(run_single, &(Job){.single = job, .context = context}, &err))
        run_stop(run, "a lack of memory");
    lock_release(lock);
}

size_t run_note(Run *run, const char *format, ...)
{
    Out *text = out_to_memory(run->arena);
    va_list args;
    va_start(args, format);
    out_vprintf(text, format, args);
    va_end(args);
    VEC_PUSH(run->arena, &run->lines, (PlanLine){run->open_line, out_cstring(text)});
    return run->lines.len;
}
