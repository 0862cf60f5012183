/* One kernel event as its handler sees it, from a Perfetto trace or from text. Its fields have the
 * numbers that codec/perfetto/ftrace_catalog.c gives them. Handlers come in groups, a file each,
 * that share some state: kernel_NAME_events.c defines `const KernelGroup kernel_NAME_events`, and
 * the build lists it in `all_kernel_groups`. */
#pragma once

#include "codec/perfetto/ftrace_catalog.h"
#include "import/message.h"
#include "model/clocks.h"
#include "model/trackers.h"

typedef struct {
    Trackers *trackers;
    Model *model;
    Clocks *clocks; /* For events that hold a time on another clock. NULL for text. */
    int64_t ts;
    uint32_t cpu, tid;
    Utid utid;           /* The thread that was running. */
    int64_t irq_context; /* 1, 0, or CELL_NULL if its flags were not recorded. */
    /* Text leaves some fields out, while in a message an absent one is zero. */
    bool is_from_text;
    /* Names the function that a field refers to by number, or gives NO_STR. May be NULL. */
    StrId (*find_symbol)(const void *symbols, Model *model, uint64_t number);
    const void *symbols;
    /* What the handler was registered with. */
    void *state;
    const void *rule;
    Bytes bytes; /* The encoded message, for repeated fields. Empty for text. */
    Message fields;
} KernelEvent;

typedef void (*KernelHandler)(const KernelEvent *event);

typedef struct {
    KernelHandler handle;
    void *state;
    const void *rule;
} KernelRoute;

typedef struct {
    /* Fills in `routes`, which has FTRACE_ID_LIMIT entries, for the events it handles. No two
     * groups may share an event. */
    void (*start)(Trackers *trackers, KernelRoute *routes);
} KernelGroup;

extern const KernelGroup *const all_kernel_groups[]; /* Ends with NULL. */

/* Starts every group. The routes are by FtraceId, and live as long as the trackers. */
KernelRoute *kernel_routes_new(Trackers *trackers);

/* For a marker that does not go through its route: ends the system call that wrote it. */
void kernel_end_marker_write(const KernelRoute *routes, int64_t ts, Utid utid);

/* Gives the event to the route's handler, which it must have. */
static inline void kernel_event_handle(KernelEvent *event, const KernelRoute *route)
{
    event->state = route->state;
    event->rule = route->rule;
    route->handle(event);
}

static inline uint64_t event_uint(const KernelEvent *event, uint32_t field)
{
    return message_uint(&event->fields, field);
}

static inline int64_t event_int(const KernelEvent *event, uint32_t field)
{
    return message_int(&event->fields, field);
}

static inline uint32_t event_u32(const KernelEvent *event, uint32_t field)
{
    return message_u32(&event->fields, field);
}

static inline StrId event_text(const KernelEvent *event, uint32_t field)
{
    return model_intern(event->model, message_bytes(&event->fields, field));
}

/* The thread whose tid is in the field. */
static inline Utid event_thread(const KernelEvent *event, uint32_t field)
{
    return threads_get_task(event->trackers->threads, event_u32(event, field));
}

/* The kernel function that the field refers to; NO_STR if the recorder did not name it. */
static inline StrId event_symbol(const KernelEvent *event, uint32_t field)
{
    if (message_bytes(&event->fields, field).len)
        return event_text(event, field);
    return event->find_symbol
               ? event->find_symbol(event->symbols, event->model, event_uint(event, field))
               : NO_STR;
}
