#include "import/perfetto/track_event/event_batch.h"

#include "import/perfetto/track_event/event_args.h"
#include "import/perfetto/track_event/track_descriptors.h"

void event_batch_open(EventBatch *batch, EventDrafts *drafts)
{
    batch->drafts = drafts;
    batch->share.arena = batch->args.arena = drafts->arena;
    batch->runs.len = batch->count = batch->size = 0;
    batch->latest_ts = 0;
}

static bool is_unscaled(const ClockScale *scale)
{
    return scale->offset == 0 && scale->unit_ns == 1 && !scale->is_incremental;
}

static bool goes_on_from(const SettledRun *run, const SettledRun *before)
{
    return before->end_event == run->first.events && before->sequence == run->sequence &&
           before->default_track == run->default_track && is_unscaled(&before->scale) &&
           is_unscaled(&run->scale);
}

void event_batch_add(EventBatch *batch, const SettledRun *run, size_t size, int64_t latest_ts)
{
    batch->count += run->end_event - run->first.events;
    batch->size += size;
    batch->latest_ts = MAX_OF(batch->latest_ts, latest_ts);
    if (batch->runs.len && goes_on_from(run, &VEC_LAST(&batch->runs)))
        VEC_LAST(&batch->runs).end_event = run->end_event;
    else
        VEC_PUSH(batch->drafts->arena, &batch->runs, *run);
}

void event_batch_close(EventBatch *batch, EventQueue *queue)
{
    event_queue_reserve(queue, &batch->share, batch->count, batch->size, batch->latest_ts);
}

static StrId text_at(const EventDrafts *drafts, size_t place)
{
    return drafts->texts.list.items[place].id;
}

static void list_args(EventBatch *batch, size_t first, size_t count)
{
    const EventDrafts *drafts = batch->drafts;
    batch->listed.len = 0;
    for (size_t i = first; i < first + count; i++) {
        const ArgDraft *arg = &drafts->args.items[i];
        for (size_t at = 0; !arg->scalar && at < arg->value; at++)
            VEC_PUSH(drafts->arena, &batch->listed, drafts->listed_args.items[arg->key + at]);
        if (!arg->scalar || !arg->key)
            continue;
        uint64_t value =
            arg->scalar == ANNOTATION_TEXT ? text_at(drafts, arg->value).index : arg->value;
        VEC_PUSH(drafts->arena, &batch->listed,
                 event_args_scalar((StrId){(uint32_t)arg->key}, arg->scalar, value));
    }
}

static inline bool is_lone_value(const EventRecord *record)
{
    return record->type == TYPE_COUNTER && record->counter_count == 1 && !record->rest.len &&
           !record->flow_count && record->counters->track->number == record->track && record->track;
}

/* `at` is where the event's entries are. */
__attribute__((always_inline)) static inline void add_with_extras(EventBatch *batch, int64_t ts,
                                                                  uint32_t sequence,
                                                                  EventRecord record,
                                                                  const DraftMarks *at)
{
    const EventDrafts *drafts = batch->drafts;
    const EventExtras *extras = &drafts->extras.items[at->extras];
    if (extras->has_track) {
        record.track = (uint32_t)drafts->tracks.items[at->tracks];
        record.is_global = record.track == 0 && record.type != 0;
    }
    if (extras->name)
        record.name = text_at(drafts, extras->name - 1);
    if (extras->category)
        record.category = text_at(drafts, extras->category - 1);
    EventCounter counters[EVENT_MAX_COUNTERS];
    record.counters = counters;
    for (size_t i = at->counters; i < at->counters + extras->counter_count; i++)
        if (drafts->counters.items[i].settled.track)
            counters[record.counter_count++] = drafts->counters.items[i].settled;
    record.flow_count = extras->flow_count;
    if (extras->flow_count)
        record.flows = drafts->flows.items + at->flows;
    if (extras->rest_size)
        record.rest = (Bytes){drafts->rests.items + extras->rest_start, extras->rest_size};
    record.args_wait_for_schema = extras->args_wait_for_schema;
    if (is_lone_value(&record))
        event_record_make_value(&record);
    list_args(batch, at->args, extras->args_wait_for_schema ? 0 : extras->arg_count);
    if (batch->listed.len)
        record.args = 0; /* Keeps a place for them. */
    PackedEvent *packed = event_share_add(&batch->share, ts, sequence, &record);
    if (batch->listed.len)
        arg_batch_add(&batch->args, batch->listed.items, batch->listed.len,
                      packed_event_args(packed));
}

static void pack_run(EventBatch *batch, const SettledRun *run)
{
    const EventDrafts *drafts = batch->drafts;
    ClockScale scale = run->scale;
    for (DraftMarks at = run->first; at.events < run->end_event; at.events++) {
        int64_t time = drafts->times.items[at.events], ts = clock_scale_next(&scale, time);
        unsigned kind = drafts->kinds.items[at.events];
        /* The list has room for one more, so this takes no branch. */
        uint32_t has_label = (kind & DRAFT_HAS_LABEL) != 0;
        const EventLabel *label = &drafts->labels.items[at.labels];
        at.labels += has_label;
        EventRecord record = {.track = run->default_track,
                              .name = {(uint32_t)label->name & -has_label},
                              .category = {(uint32_t)label->category & -has_label},
                              .args = NO_ROW,
                              .type = kind & DRAFT_TYPE_MASK};
        if (!(kind & DRAFT_HAS_EXTRAS)) {
            if (LIKELY(time >= 0))
                event_share_add(&batch->share, ts, run->sequence, &record);
            continue;
        }
        if (LIKELY(time >= 0))
            add_with_extras(batch, ts, run->sequence, record, &at);
        const EventExtras *extras = &drafts->extras.items[at.extras++];
        at.tracks += extras->has_track;
        at.flows += extras->flow_count;
        at.args += extras->arg_count;
        at.counters += extras->counter_count;
    }
}

void event_batch_pack(EventBatch *batch)
{
    for (size_t i = 0; i < batch->runs.len; i++)
        pack_run(batch, &batch->runs.items[i]);
}
