#include "import/art/call_order.h"

#include "model/slices.h"
#include "model/stacks.h"

typedef struct {
    CallTime from;
    uint32_t path;
    size_t position; /* Among all calls. */
    RowId number;
} OpenCall;

typedef struct {
    const CallThread *thread;
    uint32_t index; /* Of the thread. */
    const EventChunk *chunk;
    size_t next, next_in_chunk, next_jump;
    uint32_t method; /* Of the next event. */
    CallTime time;   /* Of the next event. */
    VEC(OpenCall) open;
} Walk;

typedef VEC(StackTip) StackTips;

struct CallOrder {
    const Calls *calls;
    Arena *arena; /* Of the open calls. */
    Stacks *stacks;
    RowId *frames;         /* By method. */
    StackTips *stack_tips; /* By thread: those of the open calls. */
    Walk **heap;           /* Those with events left. The earliest is first. */
    size_t count;
    size_t earlier_calls; /* In the batches before this one. */
    RowId next_number;
};

static inline CallTime time_between(CallTime from, CallTime to)
{
    return (CallTime){to.wall - from.wall, to.cpu - from.cpu};
}

/* Reads the walk's next event. */
static inline void advance(Walk *walk)
{
    if (UNLIKELY(walk->next_in_chunk == walk->chunk->count)) {
        walk->chunk = walk->chunk->next;
        walk->next_in_chunk = 0;
    }
    const CallEvent *event = &walk->chunk->events[walk->next_in_chunk++];
    walk->method = event->method;
    walk->time = UNLIKELY(event->wall == CALL_JUMP)
                     ? walk->thread->jumps.items[walk->next_jump++]
                     : (CallTime){walk->time.wall + event->wall, walk->time.cpu + event->cpu};
}

static void sift_down(Walk **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->time.wall < heap[child]->time.wall;
        if (heap[at]->time.wall <= heap[child]->time.wall)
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
                         .arena = arena_new(arena),
                         .stacks = stacks_new(arena, calls->model),
                         .frames = ARENA_ARRAY(arena, RowId, calls->methods.len),
                         .stack_tips = ARENA_ARRAY(arena, StackTips, calls->threads.len),
                         .heap = ARENA_ARRAY(arena, Walk *, calls->threads.len)};
    RowId mapping = stacks_named_mapping(order->stacks, BYTES("[Java]"), MAPPING_DEX);
    for (size_t at = 0; at < calls->methods.len; at++)
        order->frames[at] = stacks_frame(order->stacks, mapping, 0, calls->methods.items[at].name);

    for (uint32_t at = 0; at < calls->threads.len; at++) {
        const CallThread *thread = calls->threads.items[at];
        if (thread->event_count == 0)
            continue;
        Walk *walk = order->heap[order->count++] = ARENA_NEW(arena, Walk);
        *walk = (Walk){.thread = thread, .index = at, .chunk = thread->first_chunk};
        advance(walk);
    }
    for (size_t at = order->count; at-- > 0;)
        sift_down(order->heap, order->count, at);
    return order;
}

/* It lasts until the walk's next event. */
static inline void add_stretch(const Walk *walk, CallTime from, bool is_call, CallBatch *batch)
{
    CallStretch *stretch = &batch->stretches.items[batch->stretches.len++];
    stretch->start = from.wall;
    stretch->length = time_between(from, walk->time);
    stretch->thread = walk->index;
    stretch->open_calls = (uint32_t)walk->open.len;
    stretch->is_call = is_call;
}

static inline void enter(CallOrder *order, Walk *walk, uint32_t method, CallBatch *batch)
{
    size_t depth = walk->open.len;
    VEC_RESERVE(order->arena, &walk->open, 1);
    OpenCall *open = &walk->open.items[walk->open.len++];
    uint32_t path = depth ? open[-1].path : 0;
    if (LIKELY(depth < STACKS_MAX_DEPTH))
        path = stacks_extend_hash(path, order->frames[method]);
    open->from = walk->time;
    open->path = path;
    open->position = order->earlier_calls + batch->calls.len;
    open->number = LIKELY(depth < SLICES_MAX_DEPTH) ? order->next_number++ : NO_ROW;

    Call *call = &batch->calls.items[batch->calls.len++];
    call->from = walk->time;
    call->length = (CallTime){DUR_UNFINISHED, CELL_NULL};
    call->path = path;
    call->parent = depth ? open[-1].number : NO_ROW;
    call->thread = walk->index;
    call->method = method;
    call->depth = (uint32_t)depth;
}

static inline void leave(const CallOrder *order, Walk *walk, Arena *arena, CallBatch *batch)
{
    const OpenCall *open = &walk->open.items[--walk->open.len];
    CallTime length = time_between(open->from, walk->time);
    if (LIKELY(open->position >= order->earlier_calls))
        batch->calls.items[open->position - order->earlier_calls].length = length;
    else if (open->number != NO_ROW)
        VEC_PUSH(arena, &batch->ends, (CallEnd){open->number, length});
}

/* Takes at least one of the thread's events and at most `most`, while they are no later than
 * `until`. Returns how many. */
static size_t take_turn(CallOrder *order, Walk *walk, int64_t until, size_t most, Arena *arena,
                        CallBatch *batch)
{
    const CallThread *thread = walk->thread;
    size_t first = walk->next, end = MIN_OF(first + most, thread->event_count);
    size_t earlier = first == 0 ? thread->earlier.len : 0;
    VEC_RESERVE(arena, &batch->calls, earlier + most);
    VEC_RESERVE(arena, &batch->stretches, earlier + most);
    while (earlier-- > 0) {
        enter(order, walk, thread->earlier.items[earlier], batch);
        add_stretch(walk, walk->time, true, batch);
    }
    do {
        uint32_t method = walk->method;
        if (method != METHOD_UNSTATED)
            enter(order, walk, method, batch);
        else
            leave(order, walk, arena, batch);
        CallTime from = walk->time;
        if (++walk->next < thread->event_count)
            advance(walk);
        else
            walk->time.wall = MAX_OF(from.wall, order->calls->end);
        add_stretch(walk, from, method != METHOD_UNSTATED, batch);
    } while (walk->next < end && walk->time.wall <= until);
    return walk->next - first;
}

void call_order_next(CallOrder *order, size_t event_count, Arena *arena, CallBatch *batch)
{
    Walk **heap = order->heap;
    batch->calls.len = batch->ends.len = batch->stretches.len = 0;
    while (order->count > 0 && event_count > 0) {
        int64_t until = INT64_MAX;
        for (size_t child = 1; child <= 2 && child < order->count; child++)
            until = MIN_OF(until, heap[child]->time.wall);
        event_count -= take_turn(order, heap[0], until, event_count, arena, batch);
        if (heap[0]->next == heap[0]->thread->event_count)
            heap[0] = heap[--order->count];
        sift_down(heap, order->count, 0);
    }
    order->earlier_calls += batch->calls.len;
}

void call_order_find_callsites(const CallOrder *order, CallBatch *batch)
{
    enum { AHEAD = 32 };
    for (size_t at = 0, count = batch->calls.len; at < count; at++) {
        Call *call = &batch->calls.items[at];
        if (at + AHEAD < count)
            stacks_prefetch_hash(order->stacks, call[AHEAD].path);
        StackTips *open = &order->stack_tips[call->thread];
        open->len = call->depth;
        StackTip tip = open->len ? VEC_LAST(open) : STACK_EMPTY;
        if (LIKELY(call->depth < STACKS_MAX_DEPTH))
            tip = stacks_descend(order->stacks, tip, &order->frames[call->method], 1);
        VEC_PUSH(order->calls->arena, open, tip);
        call->callsite = tip.callsite;
    }
}
