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

/* Returns how many values are not left out. */
static uint8_t pack_counters(const CounterDraft *drafts, size_t count, uint8_t *space)
{
    uint8_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (drafts[i].settled.track)
            memcpy(space + kept++ * sizeof(EventCounter), &drafts[i].settled, sizeof(EventCounter));
    return kept;
}

/* Returns its size. */
static size_t pack_more(const EventDrafts *drafts, const DraftMarks *at, bool is_global,
                        PackedMore *more)
{
    const EventExtras *extras = &drafts->extras.items[at->extras];
    EventFlow *flows = packed_more_flows(more);
    for (size_t i = 0; i < extras->flow_count; i++)
        flows[i] = drafts->flows.items[at->flows + i];
    uint8_t *counters = (uint8_t *)(flows + extras->flow_count), counter_count = 0;
    if (extras->counter_count)
        counter_count =
            pack_counters(drafts->counters.items + at->counters, extras->counter_count, counters);
    if (extras->rest_size)
        memcpy(counters + counter_count * sizeof(EventCounter),
               drafts->rests.items + extras->rest_start, extras->rest_size);
    more->rest_size = extras->rest_size;
    more->flow_count = extras->flow_count;
    more->counter_count = counter_count;
    more->args_wait_for_schema = extras->args_wait_for_schema;
    more->is_global = is_global;
    return packed_more_size(extras->flow_count, counter_count, extras->rest_size);
}

/* NULL unless a counter's event can be a TYPE_LONE_VALUE. */
static const double *lone_value(const EventDrafts *drafts, const DraftMarks *at, uint32_t track)
{
    const EventExtras *extras = &drafts->extras.items[at->extras];
    if (extras->counter_count != 1 || extras->rest_size || extras->flow_count || !track)
        return NULL;
    const EventCounter *counter = &drafts->counters.items[at->counters].settled;
    return counter->track && counter->track->number == track ? &counter->value : NULL;
}

/* Goes on with an event that has been packed as if it had none. `at` is where its entries are.
 * Returns its size. */
__attribute__((noinline)) static size_t pack_extras(EventBatch *batch, const DraftMarks *at,
                                                    PackedEvent *event)
{
    const EventDrafts *drafts = batch->drafts;
    const EventExtras *extras = &drafts->extras.items[at->extras];
    uint32_t track =
        extras->has_track ? (uint32_t)drafts->tracks.items[at->tracks] : packed_track(event);
    uint32_t type = packed_type(event);
    bool is_global = extras->has_track && track == 0 && type != 0;
    if (extras->name)
        event->words[0] = text_at(drafts, extras->name - 1).index;
    if (extras->category)
        event->words[1] = text_at(drafts, extras->category - 1).index;
    const double *value = type == TYPE_COUNTER ? lone_value(drafts, at, track) : NULL;
    if (value) {
        memcpy(event->words, value, sizeof *value);
        event->bits = packed_bits(track, TYPE_LONE_VALUE) | PACKED_HAS_NAMES;
    } else {
        event->bits = packed_bits(track, type) | (event->bits & PACKED_HAS_NAMES);
    }
    list_args(batch, at->args, extras->args_wait_for_schema ? 0 : extras->arg_count);
    if (batch->listed.len) {
        event->bits |= PACKED_HAS_ARGS;
        arg_batch_add(&batch->args, batch->listed.items, batch->listed.len,
                      packed_event_args(event));
    }
    PackedMore *more = packed_event_more(event);
    size_t size = (size_t)((uint8_t *)more - (uint8_t *)event);
    if (value || !(is_global || extras->counter_count || extras->flow_count || extras->rest_size))
        return size;
    event->bits |= PACKED_HAS_MORE;
    return size + pack_more(drafts, at, is_global, more);
}

static void pack_run(EventBatch *batch, const SettledRun *run)
{
    const EventDrafts *drafts = batch->drafts;
    ClockScale scale = run->scale;
    DraftMarks at = run->first;
    const EventLabel *label = drafts->labels.items + at.labels;
    for (size_t i = at.events; i < run->end_event; i++) {
        int64_t time = drafts->times.items[i], ts = clock_scale_next(&scale, time);
        uint32_t kind = drafts->kinds.items[i], has_label = (kind & DRAFT_HAS_LABEL) != 0;
        if (LIKELY(time >= 0)) {
            PackedEvent *event = event_share_add(&batch->share, ts, run->sequence);
            event->bits = packed_bits(run->default_track, kind & EVENT_TYPE_MASK) |
                          has_label * PACKED_HAS_NAMES;
            /* Both have room to spare, so this takes no branch. */
            event->words[0] = (uint32_t)label->name;
            event->words[1] = (uint32_t)label->category;
            batch->share.space += kind & DRAFT_HAS_EXTRAS
                                      ? pack_extras(batch, &at, event)
                                      : sizeof *event + has_label * PACKED_NAMES_SIZE;
        }
        label += has_label;
        if (kind & DRAFT_HAS_EXTRAS)
            event_drafts_pass_extras(drafts, &at);
    }
}

bool event_batch_is_oversized(const EventBatch *batch)
{
    enum { USUAL_MOST = 8 << 20 };
    return event_drafts_size(batch->drafts) + batch->runs.len * sizeof(SettledRun) > USUAL_MOST;
}

void event_batch_pack(EventBatch *batch)
{
    for (size_t i = 0; i < batch->runs.len; i++)
        pack_run(batch, &batch->runs.items[i]);
}
