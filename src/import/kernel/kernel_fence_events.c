/* DMA fences. Those of one context are signalled in order, so each is shown from when it reaches
 * the front of its queue until it is signalled. */
#include "import/kernel/kernel_event.h"
#include "model/words.h"

enum { FENCE_CONTEXT = 1, FENCE_NUMBER = 3, FENCE_TIMELINE = 4 };

static const TrackKind fence_kind = {"drm_fence", "fence-%s-%n", .label_key = "name",
                                     .number_key = "context"};

typedef struct {
    RowId track;
    /* Drivers that say when a fence is sent to the hardware are believed over its creation. */
    bool reports_emission;
    VEC(uint32_t) pending;
    size_t front;
} FenceQueue;

#define FENCE_WORDS(X) X(name, "fence") X(number, "fence seqno")

typedef struct {
    IntMap queue_by_context;
    struct {
        FENCE_WORDS(WORD_FIELD)
    } words;
} Fences;

/* NULL for fences that belong to no timeline. */
static FenceQueue *queue_of(const KernelEvent *event)
{
    Arena *arena = event->trackers->arena;
    Fences *fences = event->state;
    if (bytes_is(message_bytes(&event->fields, FENCE_TIMELINE), "unbound"))
        return NULL;
    uint32_t context = event_u32(event, FENCE_CONTEXT);
    uint64_t *slot = intmap_slot(arena, &fences->queue_by_context, context, NULL);
    if (*slot == 0) {
        FenceQueue *queue = ARENA_NEW(arena, FenceQueue);
        queue->track =
            tracks_add(event->trackers->tracks,
                       (TrackKey){&fence_kind, 0, event_text(event, FENCE_TIMELINE), context});
        *slot = (uintptr_t)queue;
    }
    return (FenceQueue *)(uintptr_t)*slot;
}

static void begin_front(const KernelEvent *event, const FenceQueue *queue)
{
    const Fences *fences = event->state;
    Arg number = arg_unsigned(fences->words.number, queue->pending.items[queue->front]);
    SliceEvent slice = {event->ts, queue->track, fences->words.name, NO_STR, &number, 1};
    slices_begin(event->trackers->slices, &slice);
}

static void enqueue(const KernelEvent *event, FenceQueue *queue)
{
    VEC_PUSH(event->trackers->arena, &queue->pending, event_u32(event, FENCE_NUMBER));
    if (queue->pending.len == 1)
        begin_front(event, queue);
}

static void on_init(const KernelEvent *event)
{
    FenceQueue *queue = queue_of(event);
    if (queue && !queue->reports_emission)
        enqueue(event, queue);
}

static void on_emit(const KernelEvent *event)
{
    FenceQueue *queue = queue_of(event);
    if (!queue)
        return;
    if (!queue->reports_emission) {
        slices_end(event->trackers->slices, &(SliceEvent){event->ts, queue->track});
        queue->pending.len = queue->front = 0;
        queue->reports_emission = true;
    }
    enqueue(event, queue);
}

static void on_signaled(const KernelEvent *event)
{
    FenceQueue *queue = queue_of(event);
    if (!queue || queue->pending.len == 0 ||
        event_u32(event, FENCE_NUMBER) < queue->pending.items[queue->front])
        return;
    slices_end(event->trackers->slices, &(SliceEvent){event->ts, queue->track});
    if (++queue->front < queue->pending.len)
        begin_front(event, queue);
    else
        queue->pending.len = queue->front = 0;
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    Fences *fences = ARENA_NEW(trackers->arena, Fences);
    WORDS_INTERN(trackers->model, &fences->words, FENCE_WORDS);
    routes[FTRACE_DMA_FENCE_INIT] = (KernelRoute){on_init, fences};
    routes[FTRACE_DMA_FENCE_EMIT] = (KernelRoute){on_emit, fences};
    routes[FTRACE_DMA_FENCE_SIGNALED] = (KernelRoute){on_signaled, fences};
}

const KernelGroup kernel_fence_events = {start};
