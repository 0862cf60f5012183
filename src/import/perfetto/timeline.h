/* Everything in a trace that must be read in order of time. The first pass queues small payloads
 * whole, and of each bundle of kernel events only where it lies. The second merges them. */
#pragma once

#include "codec/input.h"
#include "model/clocks.h"

typedef enum {
    ITEM_QUEUED,
    ITEM_BUNDLE,
    ITEM_KERNEL_EVENT,
    ITEM_COMPACT_SWITCH,
    ITEM_COMPACT_WAKING,
    ITEM_PLAIN_MARKER, /* See atrace_is_plain. */
} ItemForm;

/* Whether a kernel event happened in an interrupt. Only some recorders keep the flags that tell. */
typedef enum { IRQ_UNRECORDED, IRQ_OUTSIDE, IRQ_INSIDE } ItemIrq;

enum { ITEM_MAX_ID = (1 << 17) - 1, ITEM_PREFETCH_DISTANCE = 12 };

typedef struct {
    int64_t ts;
    union {
        uint32_t tid;         /* Who was running; for a compact event, who is to run. */
        uint32_t tag;         /* Of a queued payload. */
        uint32_t first_shift; /* Of a bundle, in Timeline.shifts. */
    };
    unsigned form : 3;
    unsigned irq : 2;
    unsigned cpu : 10;
    /* The FtraceEvent field, the module, or a waking's target CPU. For a bundle, 1 if spilled. */
    unsigned id : 17;
    union {
        struct {
            const uint8_t *ptr;
            uint32_t len, sequence;
        } message;
        struct {
            uint64_t offset;
            uint32_t len, sequence;
        } bundle;
        struct {
            /* A thread's name or a marker's stem, as in a StrPool of the decoder's own. */
            const uint8_t *name;
            StrId name_id;
            union {
                struct {
                    int16_t priority;
                    uint16_t bits; /* A switch's prev_state, or a waking's common_flags. */
                };
                int32_t value; /* Of a counter's marker. */
            };
        } compact;
    };
} Item;

typedef VEC(Item) ItemList;

/* The pool may be growing on another thread, but it keeps each text's length in front of it. */
static inline Bytes item_name(const Item *item)
{
    return (Bytes){item->compact.name, load_le32(item->compact.name - sizeof(uint32_t))};
}

/* Of the streams that are merged, each CPU has these. */
typedef enum { LANE_SWITCHES, LANE_WAKINGS, LANE_EVENTS, LANE_COUNT } Lane;

/* The two queues of payloads rank before every kernel stream. */
enum { TIMELINE_QUEUE_COUNT = 2 };

typedef struct Timeline {
    Arena *arena;
    ItemList queued, queued_late;
    ItemList bundles; /* Each at the time of its earliest event. */
    /* From a bundle's clock to the trace's: its run of shifts ends with one that never does. */
    VEC(ClockShift) shifts;
    Input file, spill; /* Where the bundles lie. */
    uint64_t bundle_bytes;
    int64_t latest_ts;
    /* For each lane and CPU, its place among streams with events at equal times. */
    VEC(uint16_t) ranks[LANE_COUNT];
    uint16_t rank_count;
    bool keeps_markers_whole; /* Otherwise plain ones are numbered as they are decoded. */
    uint64_t damaged_events;  /* Counted by the merge. */
} Timeline;

Timeline *timeline_new(Arena *arena, const Input *file);
/* Gives the lane a stream on every CPU up to this one. */
void timeline_open_lane(Timeline *timeline, Lane lane, uint32_t cpu);

/* Stable, and fast where the items come in sorted runs. */
void timeline_sort(Arena *arena, Item *items, size_t count);

typedef struct {
    /* Gets the items in order of time, on the calling thread. They last for the call. */
    bool (*consume)(void *context, const Item *items, size_t count, double progress, Error *err);
    void *context;
} ItemSink;

/* Decodes and merges on a second core, if there is one, with the same result. */
bool timeline_merge(Timeline *timeline, ItemSink sink, Error *err);
