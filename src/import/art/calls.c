#include "import/art/calls.h"

/* How many exits in a row may be missing. */
enum { MOST_SKIPPED_EXITS = 64 };
enum { MOST_NUMBERED_METHODS = 1 << 20 };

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

uint32_t calls_find_method(Calls *calls, uint64_t id)
{
    const uint64_t *known = intmap_find(&calls->method_indexes, id);
    if (LIKELY(known))
        return (uint32_t)*known;
    intmap_put(calls->arena, &calls->method_indexes, id, calls->methods.len);
    VEC_PUSH(calls->arena, &calls->methods, (Method){0});
    uint64_t number = id / METHOD_ID_STEP;
    if (id % METHOD_ID_STEP == 0 && number < MOST_NUMBERED_METHODS) {
        VEC_EXTEND_TO(calls->arena, &calls->numbered_methods, number + 1);
        calls->numbered_methods.items[number] = (uint32_t)calls->methods.len;
    }
    return (uint32_t)calls->methods.len - 1;
}

void calls_add_chunk(Calls *calls, CallThread *thread)
{
    enum { LEAST_EVENTS = 8, MOST_EVENTS = 2048 };
    size_t count = MIN_OF(thread->event_count + LEAST_EVENTS, (size_t)MOST_EVENTS);
    EventChunk *chunk = arena_alloc(calls->arena, 1, sizeof *chunk + count * sizeof(CallEvent));
    chunk->count = count;
    *(thread->last_chunk ? &thread->last_chunk->next : &thread->first_chunk) = chunk;
    thread->last_chunk = chunk;
    thread->in_last_chunk = 0;
}

/* How many open calls an exit ends; zero if its method is not among them. */
static size_t calls_ended(const CallThread *thread, uint32_t method)
{
    for (size_t count = 1; count <= MIN_OF(thread->open.len, (size_t)MOST_SKIPPED_EXITS); count++)
        if (method == METHOD_UNSTATED || thread->open.items[thread->open.len - count] == method)
            return count;
    return 0;
}

void calls_add_unusual(Calls *calls, CallThread *thread, bool is_entry, uint32_t method,
                       CallTime time)
{
    if (is_entry) {
        VEC_PUSH(calls->arena, &thread->open, method);
        calls_add_event(calls, thread, method, time);
        return;
    }
    if (thread->open.len == 0) {
        if (method == METHOD_UNSTATED)
            return;
        VEC_PUSH(calls->arena, &thread->earlier, method);
        calls_add_event(calls, thread, METHOD_UNSTATED, time);
        return;
    }
    size_t count = calls_ended(thread, method);
    calls->stray_exits += count != 1;
    thread->open.len -= count;
    while (count-- > 0)
        calls_add_event(calls, thread, METHOD_UNSTATED, time);
}
