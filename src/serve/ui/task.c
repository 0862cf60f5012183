#include "serve/ui/task.h"

#include <stdio.h>

#include "base/guard.h"
#include "base/os/thread.h"

static void on_progress(Monitor *monitor, const char *step, uint64_t done, uint64_t total)
{
    Task *task = monitor->context;
    os_mutex_lock(&task->lock);
    if (step || *task->status.step)
        snprintf(task->status.step, sizeof task->status.step, "%s", step ? step : "Finishing");
    task->status.done = done;
    task->status.total = total;
    os_mutex_unlock(&task->lock);
}

static void on_notice(Monitor *monitor, NoticeKind kind, const char *text)
{
    Task *task = monitor->context;
    if (kind != NOTICE_WARNING)
        return;
    os_mutex_lock(&task->lock);
    size_t used = strlen(task->status.notices);
    snprintf(task->status.notices + used, TASK_NOTICES_SIZE - used, "%s%s", used ? "\n" : "", text);
    os_mutex_unlock(&task->lock);
}

static void end_task(void *context)
{
    Task *task = context;
    task_stop(task);
    if (task->has_thread)
        os_thread_join(task->thread);
    os_mutex_destroy(&task->lock);
}

void task_init(Arena *arena, Task *task)
{
    *task = (Task){.monitor = {on_progress, on_notice, task}};
    task->lock = (OsMutex)OS_MUTEX_INIT;
    arena_on_free(arena, end_task, task);
}

typedef struct {
    Task *task;
    void *(*prepare)(Arena *arena, void *request, Error *err);
    void *request;
    const char *result;
} Step;

static bool run_function(void *context, Error *err)
{
    Step *step = context;
    Task *task = step->task;
    step->result = task->function(task->arena, task->context, &task->monitor, err);
    return step->result != NULL;
}

static void *run(void *context)
{
    Task *task = context;
    Step step = {task};
    Error error = {0};
    char result[TASK_TEXT_SIZE] = "";
    bool ok = guard_run(run_function, &step, &error);
    if (ok)
        snprintf(result, sizeof result, "%s", step.result);
    arena_free(task->arena);

    os_mutex_lock(&task->lock);
    task->status.state = ok ? TASK_DONE : TASK_FAILED;
    task->status.error = error;
    memcpy(task->status.result, result, sizeof result);
    os_mutex_unlock(&task->lock);
    return NULL;
}

static bool run_prepare(void *context, Error *err)
{
    const Step *step = context;
    Task *task = step->task;
    task->context = step->prepare(task->arena, step->request, err);
    return task->context != NULL;
}

bool task_start(Task *task, void *(*prepare)(Arena *arena, void *request, Error *err),
                void *request, TaskFunction function, Error *err)
{
    os_mutex_lock(&task->lock);
    bool busy = task->status.state == TASK_PREPARING || task->status.state == TASK_RUNNING;
    if (!busy) {
        task->status = (TaskStatus){TASK_PREPARING};
        atomic_store(&task->monitor.stop_requested, false);
    }
    os_mutex_unlock(&task->lock);
    if (busy)
        return error_set(err, ERROR_CANCELLED, "another is still running\nStop that one first.");

    if (task->has_thread)
        os_thread_join(task->thread);
    task->function = function;
    task->arena = arena_new(NULL);
    bool ok = task->arena ? guard_run(run_prepare, &(Step){task, prepare, request}, err)
                          : error_set(err, ERROR_LIMIT, "out of memory");

    os_mutex_lock(&task->lock);
    ok = ok && (os_thread_start(&task->thread, 0, run, task) ||
                error_set(err, ERROR_LIMIT, "no thread could be started"));
    if (!ok && task->arena)
        arena_free(task->arena);
    task->has_thread = ok;
    task->status.state = ok ? TASK_RUNNING : TASK_IDLE;
    os_mutex_unlock(&task->lock);
    return ok;
}

void task_stop(Task *task)
{
    atomic_store(&task->monitor.stop_requested, true);
}

TaskStatus task_status(Task *task)
{
    os_mutex_lock(&task->lock);
    TaskStatus status = task->status;
    os_mutex_unlock(&task->lock);
    return status;
}

void task_write_status(Task *task, JsonWriter *json)
{
    static const char *const STATES[] = {"idle", "running", "running", "done", "failed"};
    TaskStatus status = task_status(task);
    json_begin_object(json, NULL);
    json_put_string(json, "state", STATES[status.state]);
    json_put_bool(json, "stopping", monitor_stop_requested(&task->monitor));
    json_put_string(json, "step", status.step);
    json_put_int(json, "done", (int64_t)status.done);
    json_put_int(json, "total", (int64_t)status.total);
    json_begin_array(json, "warnings");
    for (Bytes rest = bytes_of(status.notices); rest.len > 0;)
        json_put_text(json, NULL, bytes_cut(&rest, '\n'));
    json_end_array(json);
    json_put_string(json, "result", status.result);
    json_put_string(json, "failure", status.state == TASK_FAILED ? status.error.message : "");
    json_end_object(json);
}
