/* Turns the system's reusable tids and pids into rows of `thread` and `process` during an
 * import. Row 0 of each is the kernel's idle task. */
#pragma once

#include "model/schema_core.h"

#define IDLE_UTID ((Utid)0)

/* A name replaces one from the same or an earlier source in its list. */
typedef enum {
    THREAD_NAME_OTHER,
    THREAD_NAME_KERNEL_EVENT,
    THREAD_NAME_PROCESS_TREE, /* Also perf's comm records. */
    THREAD_NAME_DESCRIPTOR_TYPE,
    THREAD_NAME_DESCRIPTOR,
    THREAD_NAME_FIXED,
} ThreadNameSource;

typedef enum {
    PROCESS_NAME_OTHER,
    PROCESS_NAME_CHROME_LABEL,
    PROCESS_NAME_DESCRIPTOR,
    PROCESS_NAME_RENDERER_LABEL,
    PROCESS_NAME_SYSTEM,
} ProcessNameSource;

typedef struct Threads Threads;

/* Lives as long as `arena`. One for each model. */
Threads *threads_new(Arena *arena, Model *model);
/* For formats whose id 0 is an ordinary thread and process. Call it first. The idle task
 * then has no name, unless the second is called. */
void threads_treat_zero_as_ordinary(Threads *threads);
void threads_name_idle(Threads *threads);

/* Each finds the living holder of an id, or adds one. A process comes with its main thread. */
Utid threads_get(Threads *threads, int64_t tid);
Upid threads_get_process(Threads *threads, int64_t pid);
/* The same, and records that the thread belongs to the process. If the tid's holder is known to
 * be in another process, the tid was reused and this is a new thread. */
Utid threads_get_in(Threads *threads, int64_t tid, int64_t pid);
/* For kernels that number threads apart from processes: the process comes with no thread. */
Upid threads_get_bare_process(Threads *threads, int64_t pid);
Utid threads_get_member(Threads *threads, int64_t tid, Upid upid);
/* Like threads_get, and gives the thread the name that a kernel event has for it. */
Utid threads_get_named(Threads *threads, int64_t tid, StrId name);
/* NO_ROW if no living thread has the tid. */
Utid threads_find(Threads *threads, int64_t tid);

/* For an id from the kernel, whose 0 is the idle task whatever else a recording calls 0. */
static inline Utid threads_get_task(Threads *threads, int64_t tid)
{
    return tid ? threads_get(threads, tid) : IDLE_UTID;
}

/* The same for a task that is said to be in a process, unless `pid` is 0. The idle task is in
 * none: an interrupt that borrows it may speak for any. */
static inline Utid threads_get_task_in(Threads *threads, int64_t tid, int64_t pid)
{
    return tid && pid ? threads_get_in(threads, tid, pid) : threads_get_task(threads, tid);
}

/* The thread that had the same tid before this one, or NO_ROW. */
Utid threads_earlier_holder(const Threads *threads, Utid utid);

bool threads_is_alive(const Threads *threads, Utid utid);
/* NO_ROW while it is unknown. Once known, it never changes. */
Upid threads_process_of(const Threads *threads, Utid utid);

/* These start new identities even if the id is in use. `ts` may be CELL_NULL. `creator` may be
 * NO_ROW; otherwise its process, once known, becomes the thread's own or the process's parent. */
Utid threads_start(Threads *threads, int64_t ts, int64_t tid, Utid creator);
Upid threads_start_process(Threads *threads, int64_t ts, int64_t pid, Utid creator);
/* Frees the id. The end of a main thread ends its process and frees its other threads' ids. */
void threads_end(Threads *threads, int64_t ts, int64_t tid);

/* NO_STR changes nothing. */
void threads_set_name(Threads *threads, Utid utid, StrId name, ThreadNameSource source);
void threads_set_process_name(Threads *threads, Upid upid, StrId name, ProcessNameSource source);
/* Keeps the first parent: a later one only means that the process was orphaned. */
void threads_set_parent(Threads *threads, Upid upid, Upid parent);
void threads_set_uid(Threads *threads, Upid upid, int64_t uid);

/* A process in a pid namespace, as in a container, knows itself and its threads by inner ids.
 * Every other function here takes the outer ones, as `pid` is. */
void threads_note_namespace(Threads *threads, uint32_t pid, uint32_t inner_id, uint32_t outer_id);
/* Zero if it is unknown. */
uint32_t threads_outer_id(const Threads *threads, uint32_t pid, uint32_t inner_id);
