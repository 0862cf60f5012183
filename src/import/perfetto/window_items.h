/* The items of one window of time, in order, with compact switches and wakings set apart. Those are
 * most of a trace, and the replay needs only a glance at them. */
#pragma once

#include "import/perfetto/item_order.h"

#define NO_SWITCH UINT32_MAX

typedef struct {
    uint32_t cpu;
    uint32_t last_switch; /* A place among the compact items, or NO_SWITCH. */
} WindowCpu;

/* All zeros at first. It can be used again. */
typedef struct {
    /* Copies, so that whoever takes them reads memory in order. There is room for
     * ITEM_PREFETCH_DISTANCE more after the others. */
    ItemList compact, others;
    /* The rest holds only if there are compact items. */
    VEC(uint32_t) compact_before; /* How many of them come before each of the others. */
    VEC(WindowCpu) cpus;          /* Those that have any. */
    bool has_full_switches;
} WindowItems;

/* Takes note of the runs that are about to be sorted. */
void window_items_begin(Arena *arena, WindowItems *window, const ItemRun *runs, size_t count);
void window_items_fill(WindowItems *window, const ItemOrder *order);

/* How many of the others come before this compact item, which may be one past the last. */
static inline size_t window_items_others_before(const WindowItems *window, size_t compact)
{
    return compact < window->compact.len ? window->compact.items[compact].compact.others_before
                                         : window->others.len;
}
