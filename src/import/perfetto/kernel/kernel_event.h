/* One kernel event as its handler sees it. Handlers come in groups, a file each, that share some
 * state: kernel_NAME_events.c defines `const KernelGroup kernel_NAME_events`, and the build lists
 * it in `all_kernel_groups`. */
#pragma once

#include "codec/perfetto/ftrace_catalog.h"
#include "import/perfetto/message.h"
#include "import/perfetto/module.h"

typedef struct {
    Trackers *trackers;
    Model *model;
    int64_t ts;
    uint32_t cpu, tid;
    Utid utid;           /* The thread that was running. */
    int64_t irq_context; /* 1, 0, or CELL_NULL if its flags were not recorded. */
    const Sequence *sequence;
    /* What the handler was registered with. */
    void *state;
    const void *rule;
    Bytes bytes;
    Message fields;
} KernelEvent;

typedef void (*KernelHandler)(const KernelEvent *event);

typedef struct {
    KernelHandler handle;
    void *state;
    const void *rule;
} KernelRoute;

typedef struct {
    /* Fills in `routes`, which has FTRACE_ID_LIMIT entries, for the events it handles. It is
     * called after the first pass. No two groups may share an event. */
    void (*start)(Trackers *trackers, KernelRoute *routes);
} KernelGroup;

extern const KernelGroup *const all_kernel_groups[]; /* Ends with NULL. */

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
    return threads_get(event->trackers->threads, event_u32(event, field));
}

/* The kernel function that the field refers to; NO_STR if the recorder did not name it. */
static inline StrId event_symbol(const KernelEvent *event, uint32_t field)
{
    return sequence_text(event->sequence, event->model, INTERNED_KERNEL_SYMBOLS,
                         event_uint(event, field));
}
