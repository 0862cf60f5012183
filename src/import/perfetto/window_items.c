#include "import/perfetto/window_items.h"

#include "codec/perfetto/ftrace_catalog.h"
#include "model/sched.h"

void window_items_begin(Arena *arena, WindowItems *window, const ItemRun *runs, size_t count)
{
    uint16_t place_plus_one[SCHED_MAX_CPUS] = {0};
    size_t compact = 0, others = 0;
    window->cpus.len = window->compact.len = window->others.len = window->compact_before.len = 0;
    for (const ItemRun *run = runs; run < runs + count; run++) {
        const Item *item = run->items;
        *(item_is_compact(item) ? &compact : &others) += run->count;
        if (item_is_compact(item) && !place_plus_one[item->cpu]) {
            VEC_PUSH(arena, &window->cpus, (WindowCpu){item->cpu, NO_SWITCH});
            place_plus_one[item->cpu] = (uint16_t)window->cpus.len;
        }
        if (item->form == ITEM_COMPACT_SWITCH) /* It has one, which is still to be found. */
            window->cpus.items[place_plus_one[item->cpu] - 1].last_switch = 0;
    }
    /* Filling may write one spare item of each. */
    VEC_RESERVE(arena, &window->compact, compact + 1);
    VEC_RESERVE(arena, &window->others, others + ITEM_PREFETCH_DISTANCE);
    VEC_RESERVE(arena, &window->compact_before, others + 1);
}

/* Which list is next cannot be predicted, so each item is written to both. */
static void fill_both(WindowItems *window, const Item *const *items, size_t count)
{
    Item *compact = window->compact.items, *others = window->others.items;
    uint32_t *compact_before = window->compact_before.items;
    size_t compact_count = 0;
    for (size_t i = 0; i < count; i++) {
        const Item item = *items[i];
        compact[compact_count] = others[i - compact_count] = item;
        compact[compact_count].compact.others_before = (uint32_t)(i - compact_count);
        compact_before[i - compact_count] = (uint32_t)compact_count;
        compact_count += item_is_compact(items[i]);
    }
    window->compact.len = compact_count;
    window->others.len = window->compact_before.len = count - compact_count;
}

static void find_last_switches(WindowItems *window)
{
    WindowCpu *wanted[SCHED_MAX_CPUS];
    size_t left = 0;
    for (WindowCpu *cpu = window->cpus.items; cpu < window->cpus.items + window->cpus.len; cpu++) {
        wanted[cpu->cpu] = cpu->last_switch == NO_SWITCH ? NULL : cpu;
        left += cpu->last_switch != NO_SWITCH;
    }
    for (size_t at = window->compact.len; left > 0;) {
        const Item *item = &window->compact.items[--at];
        if (wanted[item->cpu] && item->form == ITEM_COMPACT_SWITCH) {
            wanted[item->cpu]->last_switch = (uint32_t)at;
            wanted[item->cpu] = NULL;
            left--;
        }
    }
}

static bool has_full_switches(const ItemList *items)
{
    for (const Item *item = items->items; item < items->items + items->len; item++)
        if (UNLIKELY(item->id == FTRACE_SCHED_SWITCH) && item->form == ITEM_KERNEL_EVENT)
            return true;
    return false;
}

void window_items_fill(WindowItems *window, const ItemOrder *order)
{
    if (window->cpus.len == 0) {
        for (size_t i = 0; i < order->items.len; i++)
            window->others.items[i] = *order->items.items[i];
        window->others.len = order->items.len;
        return;
    }
    fill_both(window, order->items.items, order->items.len);
    find_last_switches(window);
    window->has_full_switches = has_full_switches(&window->others);
}
