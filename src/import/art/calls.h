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

typedef struct {
    CallTime time;
    uint32_t method; /* METHOD_UNSTATED in an exit. */
    uint32_t exit;   /* In an entry: the index of its exit, or zero if it has none. */
} CallEvent;

typedef struct {
    int64_t id;
    StrId name;
    VEC(CallEvent) events;
    VEC(uint32_t) open;     /* Indexes of entries. */
    VEC(CallEvent) earlier; /* Calls that began before the trace, innermost first. */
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
    Clocks clocks;
    int64_t pid;   /* Zero if unknown. */
    int64_t start; /* What the times count from. */
    int64_t end;   /* Until when unfinished calls are known to have lasted, or zero. */
    int64_t stray_exits;
} Calls;

/* Each finds or adds. */
CallThread *calls_thread(Calls *calls, uint64_t id);
uint32_t calls_method(Calls *calls, uint64_t id);

void calls_enter(Calls *calls, CallThread *thread, uint32_t method, CallTime time);
/* `method` may be METHOD_UNSTATED. */
void calls_exit(Calls *calls, CallThread *thread, uint32_t method, CallTime time);

/* call_tables.c. False if the user cancelled. */
bool calls_store(Calls *calls, Monitor *monitor, Error *err);
