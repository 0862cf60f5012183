/* The calls of a method trace. ART writes each thread's in order but flushes threads as it likes,
 * so all are gathered first, and then merged into slices and samples. */
#pragma once

#include "base/vec.h"
#include "import/format.h"

typedef enum { CLOCKS_WALL, CLOCKS_CPU, CLOCKS_BOTH } Clocks;

typedef struct {
    int64_t wall, cpu; /* Nanoseconds. A trace with one clock uses `wall`, whichever it is. */
} CallTime;

#define METHOD_UNSTATED UINT32_MAX

/* There are millions, so each holds only the time since its thread's event before. */
typedef struct {
    uint32_t wall, cpu; /* If `wall` is CALL_JUMP, its time is the thread's next jump. */
    uint32_t method;    /* METHOD_UNSTATED in an exit. */
} CallEvent;

#define CALL_JUMP UINT32_MAX

/* Small enough for an arena to carve from memory that it has faulted in ahead, and never copied. */
typedef struct EventChunk {
    struct EventChunk *next;
    size_t count; /* That it has room for. */
    CallEvent events[];
} EventChunk;

/* Each exit ends the innermost call, and there always is one. */
typedef struct {
    int64_t id;
    StrId name;
    EventChunk *first_chunk, *last_chunk;
    size_t event_count, in_last_chunk;
    VEC(CallTime) jumps;
    CallTime last;
    VEC(uint32_t) open;    /* Methods. */
    VEC(uint32_t) earlier; /* Those that were entered before the trace, innermost first. */
} CallThread;

typedef struct {
    StrId name, with_signature;
} Method;

/* All zeros but for the first two is an empty one. */
typedef struct {
    Arena *arena;
    Model *model;
    VEC(CallThread *) threads;
    VEC(Method) methods;
    IntMap thread_indexes, method_indexes; /* By the trace's ids. */
    VEC(uint32_t) numbered_methods;        /* By a small id: one more than its index, or zero. */
    Clocks clocks;
    int64_t pid;   /* Zero if unknown. */
    int64_t start; /* What the times count from. */
    int64_t end;   /* Until when unfinished calls are known to have lasted, or zero. */
    int64_t stray_exits;
} Calls;

/* Each finds or adds. */
CallThread *calls_thread(Calls *calls, uint64_t id);
uint32_t calls_find_method(Calls *calls, uint64_t id);

/* Most versions number methods in steps of this. The others use their addresses. */
enum { METHOD_ID_STEP = 4 };

/* The same, but quicker. */
static inline uint32_t calls_method(Calls *calls, uint64_t id)
{
    uint64_t number = id / METHOD_ID_STEP;
    bool is_known = id % METHOD_ID_STEP == 0 && number < calls->numbered_methods.len &&
                    calls->numbered_methods.items[number];
    return LIKELY(is_known) ? calls->numbered_methods.items[number] - 1
                            : calls_find_method(calls, id);
}

void calls_add_chunk(Calls *calls, CallThread *thread);

/* No clock runs backwards, or below zero. */
static inline void calls_add_event(Calls *calls, CallThread *thread, uint32_t method, CallTime time)
{
    CallTime last = thread->last;
    time = (CallTime){.wall = MAX_OF(time.wall, last.wall), .cpu = MAX_OF(time.cpu, last.cpu)};
    int64_t wall = time.wall - last.wall, cpu = time.cpu - last.cpu;
    if (UNLIKELY((wall | cpu) >= CALL_JUMP)) {
        VEC_PUSH(calls->arena, &thread->jumps, time);
        wall = CALL_JUMP;
    }
    if (UNLIKELY(!thread->last_chunk || thread->in_last_chunk == thread->last_chunk->count))
        calls_add_chunk(calls, thread);
    thread->last_chunk->events[thread->in_last_chunk++] =
        (CallEvent){(uint32_t)wall, (uint32_t)cpu, method};
    thread->event_count++;
    thread->last = time;
}

/* The same as calls_add, in any case. */
void calls_add_unusual(Calls *calls, CallThread *thread, bool is_entry, uint32_t method,
                       CallTime time);

/* An exit's `method` may be METHOD_UNSTATED. Nothing here branches on `is_entry`, which is hard to
 * predict. */
static inline void calls_add(Calls *calls, CallThread *thread, bool is_entry, uint32_t method,
                             CallTime time)
{
    size_t depth = thread->open.len;
    uint32_t if_exit = (uint32_t)is_entry - 1; /* All ones, or none. */
    if (UNLIKELY(depth == 0 || depth == thread->open.cap ||
                 ((thread->open.items[depth - 1] ^ method) & if_exit))) {
        calls_add_unusual(calls, thread, is_entry, method, time);
        return;
    }
    thread->open.items[depth] = method;
    thread->open.len = depth + 2 * (size_t)is_entry - 1;
    calls_add_event(calls, thread, method | (METHOD_UNSTATED & if_exit), time);
}

/* call_tables.c. False if the user cancelled. */
bool calls_store(Calls *calls, Monitor *monitor, Error *err);
