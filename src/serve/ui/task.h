/* Work that goes on after its request has been answered, one piece at a time. */
#pragma once

#include "base/monitor.h"
#include "base/os/thread.h"
#include "codec/json_writer.h"

enum { TASK_TEXT_SIZE = 256, TASK_NOTICES_SIZE = 4096 };

typedef enum { TASK_IDLE, TASK_PREPARING, TASK_RUNNING, TASK_DONE, TASK_FAILED } TaskState;

typedef struct {
    TaskState state;
    char step[TASK_TEXT_SIZE];
    uint64_t done, total;
    char notices[TASK_NOTICES_SIZE]; /* One a line. */
    char result[TASK_TEXT_SIZE];
    Error error;
} TaskStatus;

typedef struct Task Task;

/* Returns a short text for whoever asks after the task, or NULL on failure. */
typedef const char *(*TaskFunction)(Arena *arena, void *context, Monitor *monitor, Error *err);

struct Task {
    OsMutex lock; /* Of `status`. */
    TaskStatus status;
    Monitor monitor;
    Arena *arena;
    TaskFunction function;
    void *context;
    OsThread thread;
    bool has_thread;
};

/* Freeing `arena` stops the task and waits for it. */
void task_init(Arena *arena, Task *task);

/* `prepare` runs on this thread and returns the context for `function`, which gets a thread of its
 * own, or NULL on failure. Both get the task's arena. Fails with ERROR_CANCELLED if it is busy. */
bool task_start(Task *task, void *(*prepare)(Arena *arena, void *request, Error *err),
                void *request, TaskFunction function, Error *err);

/* Asks it to stop, without waiting. */
void task_stop(Task *task);
TaskStatus task_status(Task *task);
void task_write_status(Task *task, JsonWriter *json);
