#include "import/art/calls.h"

/* How many exits in a row may be missing. */
enum { MOST_SKIPPED_EXITS = 64 };

CallThread *calls_thread(Calls *calls, uint64_t id)
{
    bool added;
    uint64_t *index = intmap_slot(calls->arena, &calls->thread_indexes, id, &added);
    if (added) {
        *index = calls->threads.len;
        VEC_PUSH(calls->arena, &calls->threads, ARENA_NEW(calls->arena, CallThread));
        VEC_LAST(&calls->threads)->id = (int64_t)id;
    }
    return calls->threads.items[*index];
}

uint32_t calls_method(Calls *calls, uint64_t id)
{
    const uint64_t *known = intmap_find(&calls->method_indexes, id);
    if (LIKELY(known))
        return (uint32_t)*known;
    intmap_put(calls->arena, &calls->method_indexes, id, calls->methods.len);
    VEC_PUSH(calls->arena, &calls->methods, (Method){0});
    return (uint32_t)calls->methods.len - 1;
}

/* No clock runs backwards, or below zero. */
static inline void add_event(Calls *calls, CallThread *thread, uint32_t method, CallTime time)
{
    CallTime last = thread->events.len ? VEC_LAST(&thread->events).time : (CallTime){0};
    time = (CallTime){.wall = MAX_OF(time.wall, last.wall), .cpu = MAX_OF(time.cpu, last.cpu)};
    VEC_PUSH(calls->arena, &thread->events, (CallEvent){.time = time, .method = method});
}

void calls_enter(Calls *calls, CallThread *thread, uint32_t method, CallTime time)
{
    VEC_PUSH(calls->arena, &thread->open, (uint32_t)thread->events.len);
    add_event(calls, thread, method, time);
}

/* How many open calls an exit ends; zero if its method is not among them. */
static size_t calls_ended(const CallThread *thread, uint32_t method)
{
    for (size_t count = 1; count <= MIN_OF(thread->open.len, (size_t)MOST_SKIPPED_EXITS); count++)
        if (method == METHOD_UNSTATED ||
            thread->events.items[thread->open.items[thread->open.len - count]].method == method)
            return count;
    return 0;
}

void calls_exit(Calls *calls, CallThread *thread, uint32_t method, CallTime time)
{
    if (UNLIKELY(thread->open.len == 0)) {
        if (method == METHOD_UNSTATED)
            return;
        CallEvent entry = {.method = method, .exit = (uint32_t)thread->events.len};
        VEC_PUSH(calls->arena, &thread->earlier, entry);
        add_event(calls, thread, METHOD_UNSTATED, time);
        return;
    }
    size_t count = calls_ended(thread, method);
    calls->stray_exits += count != 1;
    while (count-- > 0) {
        uint32_t entry = thread->open.items[--thread->open.len];
        thread->events.items[entry].exit = (uint32_t)thread->events.len;
        add_event(calls, thread, METHOD_UNSTATED, time);
    }
}
