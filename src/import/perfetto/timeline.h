/* Everything in a trace that must be read in order of time. The first pass queues small payloads
 * whole, and of each bundle of kernel events only where it lies. The second merges them. */
#pragma once

#include "codec/input.h"
#include "model/atrace.h"
#include "model/clocks.h"

typedef enum {
    ITEM_QUEUED,
    ITEM_TRACK_EVENT, /* The forms after it are the kernel's. */
    ITEM_BUNDLE,
    ITEM_KERNEL_EVENT,
    ITEM_SMALL_EVENT,  /* See bundle_small_field_count. */
    ITEM_PLAIN_MARKER, /* See model/atrace_plain.h. */
    ITEM_COMPACT_SWITCH,
    ITEM_COMPACT_WAKING,
} ItemForm;

/* Whether a kernel event happened in an interrupt. Only some recorders keep the flags that tell. */
typedef enum { IRQ_UNRECORDED, IRQ_OUTSIDE, IRQ_INSIDE } ItemIrq;

enum {
    ITEM_MAX_ID = (1 << 17) - 1,
    ITEM_EVENT_HAS_MORE = ITEM_MAX_ID,
    ITEM_PREFETCH_DISTANCE = 12,
    ITEM_MAX_SMALL_FIELDS = 3,
};

/* A thread's or a marker's name. Items with the same text mostly share one. */
typedef struct {
    StrId name; /* For the items' consumer to keep it in. NO_STR at first. */
    uint32_t len;
    uint8_t text[];
} ItemText;

typedef struct {
    int64_t ts;
    union {
        uint32_t tid;         /* Who was running; for a compact event, who is to run. */
        uint32_t tag;         /* Of a queued payload. */
        uint32_t track;       /* Of a track event. */
        uint32_t first_shift; /* Of a bundle, in Timeline.shifts. */
    };
    unsigned form : 3;
    unsigned irq : 2;
    unsigned cpu : 10;
    /* The FtraceEvent field, the module, a waking's target CPU or a plain marker's phase. For a
     * bundle, 1 if spilled. For a track event, its type or ITEM_EVENT_HAS_MORE. */
    unsigned id : 17;
    union {
        struct {
            const uint8_t *ptr;
            uint32_t len, sequence;
        } message;
        struct {
            uint32_t fields[ITEM_MAX_SMALL_FIELDS], sequence; /* The fields from number 1 on. */
        } small;
        struct {
            uint64_t offset;
            uint32_t len, sequence;
        } bundle;
        struct {
            ItemText *name;
            int16_t priority;
            uint16_t bits;          /* A switch's prev_state, or a waking's common_flags. */
            uint32_t others_before; /* Set by window_items_fill. */
        } compact;
        struct {
            ItemText *name; /* An end has none to read. */
            uint32_t pid;
            int32_t value;
        } marker;
        struct {
            StrId name, category;
            RowId args;
            uint32_t sequence;
        } event; /* With ITEM_EVENT_HAS_MORE, `message` is a PackedEvent instead. */
    };
} Item;

typedef VEC(Item) ItemList;

/* Compilers write a whole Item by way of the stack, which stalls. This is one store. */
static inline void item_set_kind(Item *item, ItemForm form, ItemIrq irq, unsigned cpu, unsigned id)
{
    item->form = form;
    item->irq = irq;
    item->cpu = cpu;
    item->id = id;
}

/* For a walk through a list that another core may have written. */
__attribute__((always_inline)) static inline void item_prefetch_ahead(const Item *item)
{
    enum { DISTANCE = 64 };
    __builtin_prefetch((const void *)((uintptr_t)item + DISTANCE * sizeof(Item)));
}

static inline bool item_is_compact(const Item *item)
{
    return item->form >= ITEM_COMPACT_SWITCH;
}

static inline StrId item_text_id(Model *model, ItemText *text)
{
    if (UNLIKELY(!text->name.index))
        text->name = model_intern(model, (Bytes){text->text, text->len});
    return text->name;
}

static inline Bytes item_name(const Item *item)
{
    return (Bytes){item->compact.name->text, item->compact.name->len};
}

/* Of the streams that are merged, each CPU has these. */
typedef enum { LANE_SWITCHES, LANE_WAKINGS, LANE_EVENTS, LANE_COUNT } Lane;

/* Track events follow their descriptors, and both rank before every kernel stream. */
enum { RANK_QUEUED, RANK_TRACK_EVENTS, RANK_FIRST_LANE };

typedef struct Timeline {
    Arena *arena;
    ItemList queued;
    struct EventQueue *events;
    ItemList bundles; /* Each at the time of its earliest event. */
    /* From a bundle's clock to the trace's: its run of shifts ends with one that never does. */
    VEC(ClockShift) shifts;
    Input file, spill; /* Where the bundles lie. */
    uint64_t bundle_bytes;
    int64_t latest_ts;
    /* For each lane and CPU, its place among streams with events at equal times. */
    VEC(uint16_t) ranks[LANE_COUNT];
    uint16_t rank_count;
    bool keeps_events_whole; /* Otherwise the commonest are taken apart as they are decoded. */
    uint64_t damaged_events; /* Counted by the merge. */
} Timeline;

Timeline *timeline_new(Arena *arena, const Input *file);
/* Gives the lane a stream on every CPU up to this one. */
void timeline_open_lane(Timeline *timeline, Lane lane, uint32_t cpu);

/* How many items of a sorted run have a time of at most `ts`. */
size_t timeline_count_until(const Item *items, size_t count, int64_t ts);
/* Stable, and fast where the items come in sorted runs. */
void timeline_sort(Arena *arena, Item *items, size_t count);
/* The same for many short lists, which can share an empty list to work in. */
void timeline_sort_with(Arena *arena, ItemList *spare, Item *items, size_t count);
