#include "import/perfetto/replay.h"

static bool replay(void *context, const Item *items, size_t count, double progress, Error *err)
{
    const IndexedTrace *indexed = context;
    for (size_t at = 0; at < count;) {
        const Item *item = &items[at];
        if (item->form == ITEM_TRACK_EVENT) {
            at += track_event_replay(indexed->track_events, indexed->sequences, items + at,
                                     count - at);
            continue;
        }
        if (item->form != ITEM_QUEUED) {
            at += ftrace_replay(indexed->ftrace, items + at, count - at);
            continue;
        }
        /* Payloads lie in the order of the file, which is not that of time. */
        if (LIKELY(count - at > ITEM_PREFETCH_DISTANCE))
            __builtin_prefetch(items[at + ITEM_PREFETCH_DISTANCE].message.ptr);
        Queued queued = {item->ts,
                         item->tag,
                         {item->message.ptr, item->message.len},
                         indexed->sequences[item->message.sequence]};
        all_packet_modules[item->id]->replay(indexed->module_states[item->id], &queued);
        at++;
    }
    Import *import = indexed->trace->import;
    uint64_t first_pass = import->input.size / FIRST_PASS_DIVISOR;
    return import_progress(
        import, first_pass + (uint64_t)(progress * (double)(import->input.size - first_pass)), err);
}

bool replay_run(const IndexedTrace *indexed, Error *err)
{
    ItemSink sink = {
        .consume = replay, .context = (void *)indexed, .sched = indexed->trace->trackers->sched};
    return timeline_merge(indexed->timeline, sink, err);
}
