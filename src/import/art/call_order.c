#include "import/art/call_order.h"

#include "model/stacks.h"

enum { STRETCHES_IN_BATCH = 4096 };

typedef struct {
    const CallThread *thread;
    uint32_t index; /* Of the thread. */
    size_t next;
    int64_t wall; /* Of the next event. */
    VEC(RowId) callsites;
} Walk;

struct CallOrder {
    const Calls *calls;
    Stacks *stacks;
    RowId *frames; /* By method. */
    Walk **heap;   /* Those with events left. The earliest is first. */
    size_t count;
};

static void sift_down(Walk **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->wall < heap[child]->wall;
        if (heap[at]->wall <= heap[child]->wall)
            return;
        Walk *later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

CallOrder *call_order_new(const Calls *calls)
{
    Arena *arena = calls->arena;
    CallOrder *order = ARENA_NEW(arena, CallOrder);
    *order = (CallOrder){.calls = calls,
                         .stacks = stacks_new(arena, calls->model),
                         .frames = ARENA_ARRAY(arena, RowId, calls->methods.len),
                         .heap = ARENA_ARRAY(arena, Walk *, calls->threads.len)};
    RowId mapping = stacks_named_mapping(order->stacks, BYTES("[Java]"), MAPPING_DEX);
    for (size_t at = 0; at < calls->methods.len; at++)
        order->frames[at] = stacks_frame(order->stacks, mapping, 0, calls->methods.items[at].name);

    for (uint32_t at = 0; at < calls->threads.len; at++) {
        const CallThread *thread = calls->threads.items[at];
        if (thread->events.len == 0)
            continue;
        Walk *walk = order->heap[order->count++] = ARENA_NEW(arena, Walk);
        *walk = (Walk){.thread = thread, .index = at, .wall = thread->events.items[0].time.wall};
    }
    for (size_t at = order->count; at-- > 0;)
        sift_down(order->heap, order->count, at);
    return order;
}

static inline void enter(CallOrder *order, Walk *walk, uint32_t method)
{
    RowId callsite = walk->callsites.len ? VEC_LAST(&walk->callsites) : NO_ROW;
    if (LIKELY(walk->callsites.len < STACKS_MAX_DEPTH))
        callsite = stacks_callsite(order->stacks, callsite, order->frames[method]);
    VEC_PUSH(order->calls->arena, &walk->callsites, callsite);
}

static inline CallStretch stretch_of(const Walk *walk, const CallEvent *event, CallTime to,
                                     bool has_exit)
{
    return (CallStretch){.from = event->time,
                         .to = to,
                         .thread = walk->index,
                         .callsite = VEC_LAST(&walk->callsites),
                         .method = event->method,
                         .depth = (uint32_t)walk->callsites.len - 1,
                         .exit = has_exit ? &walk->thread->events.items[event->exit].time : NULL};
}

/* Takes the thread's next event. False if it was the last. */
static bool step(CallOrder *order, Walk *walk, CallStretches *stretches)
{
    Arena *arena = order->calls->arena;
    const CallThread *thread = walk->thread;
    const CallEvent *event = &thread->events.items[walk->next];
    for (size_t at = walk->next ? 0 : thread->earlier.len; at-- > 0;) {
        CallEvent entry = thread->earlier.items[at];
        entry.time = event->time;
        enter(order, walk, entry.method);
        VEC_PUSH(arena, stretches, stretch_of(walk, &entry, entry.time, true));
    }
    if (event->method != METHOD_UNSTATED)
        enter(order, walk, event->method);
    else
        walk->callsites.len--;

    bool has_more = ++walk->next < thread->events.len;
    CallTime until = has_more ? event[1].time
                              : (CallTime){.wall = MAX_OF(event->time.wall, order->calls->end),
                                           .cpu = event->time.cpu};
    if (walk->callsites.len)
        VEC_PUSH(arena, stretches, stretch_of(walk, event, until, event->exit != 0));
    walk->wall = until.wall;
    return has_more;
}

bool call_order_next(CallOrder *order, CallStretches *stretches)
{
    stretches->len = 0;
    while (order->count > 0 && stretches->len < STRETCHES_IN_BATCH) {
        if (!step(order, order->heap[0], stretches))
            order->heap[0] = order->heap[--order->count];
        sift_down(order->heap, order->count, 0);
    }
    return order->count > 0;
}
