#include "import/perfetto/kernel/compact_sched.h"

#include "model/sched_insides.h"

/* As many items may be settled in vain whenever a thread starts, ends or is renamed. */
enum { LOOK_AHEAD = 96 };

void compact_sched_init(CompactSched *compact, const Trackers *trackers)
{
    compact->model = trackers->model;
    compact->threads = trackers->threads;
    compact->sched = trackers->sched;
    for (size_t cpu = 0; cpu < SCHED_MAX_CPUS; cpu++)
        compact->cpus[cpu].utid = NO_ROW;
}

bool compact_sched_begin(const CompactSched *compact, CompactBatch *batch, Arena *arena,
                         const WindowItems *window)
{
    if (window->has_full_switches)
        return false;
    batch->first_running.len = batch->places.len = 0;
    for (size_t i = 0; i < window->cpus.len; i++) {
        size_t cpu = window->cpus.items[i].cpu;
        Utid utid = compact->cpus[cpu].utid;
        if (utid == NO_ROW || utid != compact->sched->cpus[cpu].utid)
            return false;
        VEC_PUSH(arena, &batch->first_running, utid);
    }
    VEC_RESERVE(arena, &batch->settled, window->compact.len);
    batch->window = window;
    batch->arena = arena;
    return true;
}

size_t compact_sched_settle_known(const CompactSched *compact, CompactBatch *batch, size_t first)
{
    const RecentThread *cache = threads_recent(compact->threads);
    const StrId *state_names = compact->sched->state_names;
    const Item *items = batch->window->compact.items;
    Settled *settled = batch->settled.items;
    const size_t end = MIN_OF(first + LOOK_AHEAD, batch->window->compact.len);
    for (size_t at = first; at < end; at++) {
        const Item *item = &items[at];
        item_prefetch_ahead(item);
        const RecentThread *recent = &cache[item->tid % RECENT_THREAD_COUNT];
        const StrId state = state_names[item->compact.bits];
        /* Switches and wakings follow each other with no pattern, so products stand for "and". The
         * idle task, whose utid is zero, has a name for each CPU and takes none of them. */
        uint64_t renames =
            (uint64_t)(item->compact.name->name.index ^ recent->kernel_name.index) * recent->utid;
        uint64_t is_switch = item->form == ITEM_COMPACT_SWITCH;
        if (UNLIKELY((recent->tid ^ item->tid) | (renames | (state.index == 0)) * is_switch))
            return at;
        settled[at].utid = recent->utid;
        settled[at].state = state;
    }
    return end;
}

void compact_sched_settle(const CompactSched *compact, CompactBatch *batch, size_t index)
{
    const Item *item = &batch->window->compact.items[index];
    Settled *settled = &batch->settled.items[index];
    settled->utid = threads_get(compact->threads, item->tid);
    if (item->form == ITEM_COMPACT_WAKING)
        return;
    /* Which items come here depends on who decoded them. The ids of strings must not, so this adds
     * none that compact_sched_settle_known could do without. */
    if (settled->utid != IDLE_UTID)
        threads_get_named(compact->threads, item->tid,
                          item_text_id(compact->model, item->compact.name));
    settled->state = sched_state_name_of_bits(compact->sched, item->compact.bits);
}

void compact_sched_place_changes(const CompactSched *compact, CompactBatch *batch, uint32_t place)
{
    while (batch->places.len < sched_change_count(compact->sched))
        VEC_PUSH(batch->arena, &batch->places, place);
}

void compact_sched_end(CompactSched *compact, CompactBatch *batch)
{
    const WindowItems *window = batch->window;
    for (size_t i = 0; i < window->cpus.len; i++) {
        size_t cpu = window->cpus.items[i].cpu, last = window->cpus.items[i].last_switch;
        if (last == NO_SWITCH)
            continue;
        const Item *item = &window->compact.items[last];
        Utid utid = batch->settled.items[last].utid;
        compact->cpus[cpu] = (Running){utid, item->compact.priority};
        compact->sched->cpus[cpu] = (CpuRun){item->ts, utid};
    }
    batch->claims_wakeups = compact->sched->has_unclaimed_wakeups;
}

/* `running` is by CPU. */
static inline void expand_item(SchedCursor *next, const SchedNames *names, Utid *running,
                               const Item *item, Settled settled, bool claims_wakeups)
{
    _Static_assert(IRQ_UNRECORDED == (int)SAID_NOTHING && IRQ_INSIDE == (int)SAID_YES,
                   "same order");
    if (item->form == ITEM_COMPACT_WAKING) {
        uint32_t details = change_details(CHANGE_IS_WOKEN, (ChangeFlag)item->irq, 0);
        sched_put_change(next, item->ts, settled.utid, running[item->cpu], details)->state =
            names->runnable;
        return;
    }
    SchedSwitch event = {.ts = item->ts,
                         .cpu = item->cpu,
                         .next_priority = item->compact.priority,
                         .prev = running[item->cpu],
                         .next = settled.utid,
                         .prev_state = settled.state};
    running[event.cpu] = event.next;
    sched_put_leaving(next, names, event, true);
    if (claims_wakeups)
        sched_put_claim(next, event.next, item->tid);
    sched_put_running(next, names, event);
}

void compact_sched_expand(const CompactSched *compact, CompactBatch *batch, SchedBatch *sched)
{
    const WindowItems *window = batch->window;
    if (!window)
        return;
    const size_t count = window->compact.len;
    const ThreadChanges others = sched->changes;
    batch->spare.len = 0;
    VEC_RESERVE(sched->arena, &batch->spare, others.len + SCHED_MAX_CHANGES_OF_EVENT * count);
    VEC_RESERVE(sched->arena, &sched->turns, count);
    Utid running[SCHED_MAX_CPUS];
    for (size_t i = 0; i < window->cpus.len; i++)
        running[window->cpus.items[i].cpu] = batch->first_running.items[i];

    const SchedNames names = compact->sched->names;
    const Item *items = window->compact.items;
    const Settled *settled = batch->settled.items;
    const bool claims_wakeups = batch->claims_wakeups;
    SchedCursor next = {.turn = sched->turns.items, .change = batch->spare.items};
    for (size_t other = 0, at = 0; other <= others.len; other++) {
        for (size_t end = other < others.len ? batch->places.items[other] : count; at < end; at++)
            expand_item(&next, &names, running, &items[at], settled[at], claims_wakeups);
        if (other < others.len)
            *next.change++ = others.items[other];
    }
    sched->turns.len = (size_t)(next.turn - sched->turns.items);
    sched->changes = batch->spare;
    sched->changes.len = (size_t)(next.change - batch->spare.items);
    batch->spare = others;
}
