#include "base/clock.h"
#include "import/message.h"
#include "import/perfetto/track_event/track_event.h"
#include "model/stats.h"

enum { MAX_LATE_EVENTS = 1 << 14 };

static const Stat stat_unusable = {"track_event_parser_errors", SEVERITY_ERROR,
                                   "track events without the time, track, thread or id they need"};

static const Stat stat_bad_time = {"track_event_invalid_timestamp", SEVERITY_ERROR,
                                   "track events whose time is negative or too large"};

/* A run while it is settled. */
typedef struct {
    TrackEvents *events;
    EventDrafts *drafts;
    const Packet *packet;
    EventWriter *writer;
    const DraftMarks *first, *end;
    bool may_drop; /* Some of its events may lack a usable time. */
} Settling;

void track_event_count_unusable(const TrackEvents *events)
{
    stats_add(events->trace->model, &stat_unusable, 1);
}

static void list_counter_tracks(TrackEvents *events, Bytes defaults, bool is_real,
                                CounterTracks *tracks)
{
    tracks->len = 0;
    MessageInts uuids =
        message_ints(defaults, is_real ? EVENT_EXTRA_REAL_TRACKS : EVENT_EXTRA_TRACKS);
    for (uint64_t uuid; tracks->len < DRAFT_MAX_EXTRA_VALUES && message_next_int(&uuids, &uuid);)
        VEC_PUSH(events->trace->arena, tracks, track_descriptors_get(events->tracks, uuid));
}

static inline uint32_t track_number(TrackEvents *events, uint64_t uuid)
{
    return uuid ? track_descriptors_get(events->tracks, uuid)->number : 0;
}

EventWriter *track_event_writer(TrackEvents *events, Sequence *sequence)
{
    EventWriter *writer = sequence_state(sequence, events, sizeof *writer);
    if (UNLIKELY(!writer->is_set_up)) {
        writer->is_set_up = true;
        const EventWriter *before = sequence->previous
                                        ? sequence_state(sequence->previous, events, sizeof *writer)
                                        : writer;
        writer->has_thread = before->has_thread;
        writer->thread = before->thread;
    }
    if (UNLIKELY(writer->parsed_defaults != sequence->defaults.ptr)) {
        writer->parsed_defaults = sequence->defaults.ptr;
        Bytes defaults = proto_find(sequence->defaults, DEFAULTS_TRACK_EVENT).bytes;
        writer->default_track = track_number(events, proto_find(defaults, EVENT_TRACK).value);
        list_counter_tracks(events, defaults, false, &writer->default_counters[0]);
        list_counter_tracks(events, defaults, true, &writer->default_counters[1]);
    }
    return writer;
}

int64_t track_event_ns(uint64_t microseconds)
{
    int64_t ns;
    if (__builtin_mul_overflow((int64_t)microseconds, NS_PER_US, &ns))
        return (int64_t)microseconds < 0 ? INT64_MIN : INT64_MAX;
    return ns;
}

/* Old traces have no snapshots, and then the monotonic clock is the trace's. */
static int64_t from_monotonic(TrackEvents *events, int64_t ns)
{
    int64_t ts;
    if (ns < 0 || ns == INT64_MAX)
        return -1;
    return clocks_convert(events->trace->clocks, TRACE_CLOCK_MONOTONIC, ns, &ts) ? ts : ns;
}

int64_t track_event_advance(TrackEvents *events, EventWriter *writer, uint64_t delta_us)
{
    int64_t delta = track_event_ns(delta_us);
    if (__builtin_add_overflow(writer->time_ns, delta, &writer->time_ns))
        writer->time_ns = delta < 0 ? INT64_MIN : INT64_MAX;
    return from_monotonic(events, writer->time_ns);
}

/* `own` may be NULL. False if the event has no time. */
static bool find_time(const Settling *run, const OwnTime *own, int64_t *ts)
{
    if (own && own->is_delta) {
        *ts = track_event_advance(run->events, run->writer, own->microseconds);
        return run->writer->has_reference && run->packet->sequence->is_valid;
    }
    if (own)
        *ts = from_monotonic(run->events, track_event_ns(own->microseconds));
    return own || run->packet->has_timestamp;
}

/* Leaves each time on the trace's clock, and negative if its event is to be left out. Returns the
 * latest. */
static int64_t settle_times(const Settling *run, ClockScale scale)
{
    int64_t latest = 0;
    for (size_t i = run->first->events, next = run->first->own_times; i < run->end->events; i++) {
        const OwnTime *own = NULL;
        if (next < run->end->own_times && run->drafts->own_times.items[next].event == i)
            own = &run->drafts->own_times.items[next++];
        int64_t ts = clock_scale_next(&scale, run->drafts->times.items[i]);
        if (!find_time(run, own, &ts)) {
            track_event_count_unusable(run->events);
            ts = -1;
        } else if (ts < 0) {
            stats_add(run->events->trace->model, &stat_bad_time, 1);
        }
        run->drafts->times.items[i] = ts;
        latest = MAX_OF(latest, ts);
    }
    return latest;
}

/* Settling them would count their faults, though their events are counted as lost already. */
static void blank_args_of_dropped(const Settling *run)
{
    EventDrafts *drafts = run->drafts;
    for (DraftMarks at = *run->first; at.args < run->end->args; at.events++) {
        size_t arg = at.args;
        if (drafts->kinds.items[at.events] & DRAFT_HAS_EXTRAS)
            event_drafts_pass_extras(drafts, &at);
        for (; drafts->times.items[at.events] < 0 && arg < at.args; arg++)
            drafts->args.items[arg] = (ArgDraft){0};
    }
}

static StrId remember_text(Arena *arena, TextsByIid *known, uint64_t iid, StrId text)
{
    enum { SLOTS_A_MISS = 16 }; /* So a writer with sparse iids wastes little. */
    if (iid <= SLOTS_A_MISS * ++known->misses) {
        VEC_EXTEND_TO(arena, &known->texts, iid + 1);
        known->texts.items[iid] = text;
    }
    return text;
}

/* An iid of zero gives NO_STR. That is common and cannot be predicted, so it takes no branch. */
static inline StrId text_by_iid(const Settling *run, TextsByIid *known, InternedField field,
                                uint64_t iid)
{
    if (LIKELY(iid < known->texts.len && (known->texts.items[iid].index != 0) == (iid != 0)))
        return known->texts.items[iid];
    TraceContext *trace = run->events->trace;
    return remember_text(trace->arena, known, iid,
                         iid ? sequence_text(run->packet->sequence, trace->model, field, iid)
                             : NO_STR);
}

static void settle_labels(const Settling *run)
{
    EventWriter *writer = run->writer;
    EventLabel *labels = run->drafts->labels.items;
    for (size_t i = run->first->labels, end = run->end->labels; i < end; i++) {
        labels[i].name =
            text_by_iid(run, &writer->names, INTERNED_EVENT_NAMES, labels[i].name).index;
        labels[i].category =
            text_by_iid(run, &writer->categories, INTERNED_CATEGORIES, labels[i].category).index;
    }
}

static inline StrId key_of(const Settling *run, const ArgDraft *arg)
{
    EventArgs *args = &run->events->args;
    if (arg->has_inline_name) {
        StrRequest *name = &run->drafts->arg_names.list.items[arg->key];
        if (!name->id.index)
            name->id = event_args_key_of_name(args, name->text);
        return name->id;
    }
    TextsByIid *known = &run->writer->keys;
    if (LIKELY(arg->key < known->texts.len && known->texts.items[arg->key].index))
        return known->texts.items[arg->key];
    return remember_text(args->arena, known, arg->key,
                         event_args_key_of_iid(args, run->packet->sequence, arg->key));
}

static void settle_scalars(const Settling *run)
{
    for (size_t i = run->first->args, end = run->end->args; i < end; i++) {
        ArgDraft *arg = &run->drafts->args.items[i];
        if (!arg->scalar)
            continue;
        arg->key = key_of(run, arg).index;
        if (arg->scalar == ANNOTATION_TEXT_IID)
            arg->value = sequence_text(run->packet->sequence, run->events->trace->model,
                                       INTERNED_STRINGS, arg->value)
                             .index;
    }
}

static StrId join_categories(TrackEvents *events, const Sequence *sequence, Bytes event)
{
    Model *model = events->trace->model;
    Out *joined = events->text;
    joined->len = 0;
    uint64_t iid;
    for (MessageInts iids = message_ints(event, EVENT_CATEGORY_IIDS);
         joined->len < EVENT_ARGS_MAX_KEY && message_next_int(&iids, &iid);)
        out_printf(joined, ",%s",
                   model_cstring(model, sequence_text(sequence, model, INTERNED_CATEGORIES, iid)));
    Bytes name;
    for (ProtoReader all = proto_reader(event); message_next_bytes(&all, EVENT_CATEGORIES, &name);)
        out_printf(joined, ",%.*s", BYTES_ARG(name));
    return model_intern(model, bytes_skip(out_contents(joined), 1));
}

static void list_args(const Settling *run, const OpenField *open)
{
    EventDrafts *drafts = run->drafts;
    EventArgs *args = &run->events->args;
    args->list.len = 0;
    args->needs_schema = false;
    event_args_add_field(args, run->packet->sequence, &open->field);
    if (args->needs_schema)
        run->events->batch->size += event_drafts_wait_for_schema(drafts, open->extras, open->bytes);
    drafts->args.items[open->target].key = drafts->listed_args.len;
    drafts->args.items[open->target].value = args->list.len;
    for (size_t i = 0; i < args->list.len; i++)
        VEC_PUSH(drafts->arena, &drafts->listed_args, args->list.items[i]);
}

static void settle_open_fields(const Settling *run)
{
    EventDrafts *drafts = run->drafts;
    for (size_t i = run->first->open_fields; i < run->end->open_fields; i++) {
        const OpenField *open = &drafts->open_fields.items[i];
        if (drafts->times.items[open->event] < 0)
            continue;
        if (open->field.number == EVENT_CATEGORIES)
            drafts->labels.items[open->target].category =
                join_categories(run->events, run->packet->sequence, open->bytes).index;
        else
            list_args(run, open);
    }
}

static double real_of(uint64_t bits)
{
    return proto_real(&(ProtoField){.type = PROTO_FIXED64, .value = bits});
}

static EventCounter legacy_counter(const Settling *run, const CounterDraft *draft)
{
    bool is_time = draft->source == COUNTER_THREAD_TIME;
    int64_t value = is_time ? track_event_ns(draft->bits) : (int64_t)draft->bits;
    int64_t *total = is_time ? &run->writer->thread_time_ns : &run->writer->instructions;
    if (draft->is_delta)
        value = *total = wrapping_add(*total, value);
    return (EventCounter){is_time ? run->events->thread_time : run->events->instructions,
                          (double)value};
}

static TrackDescriptor *counter_track(const Settling *run, const CounterDraft *draft)
{
    TrackDescriptors *tracks = run->events->tracks;
    if (draft->source == COUNTER_NAMED)
        return track_descriptors_get(tracks, draft->track);
    if (draft->source == COUNTER_OF_DEFAULT_TRACK)
        return tracks->by_number.items[run->writer->default_track];
    return draft->source == COUNTER_OF_DEFAULTS
               ? run->writer->default_counters[draft->is_real].items[draft->track]
               : NULL;
}

/* `earlier` is how many values its event has so far. A value that is left out has no track. */
static EventCounter settle_counter(const Settling *run, const CounterDraft *draft, size_t earlier)
{
    EventWriter *writer = run->writer;
    if (draft->source == COUNTER_THREAD_TIME || draft->source == COUNTER_INSTRUCTIONS)
        return legacy_counter(run, draft);
    if (draft->source == COUNTER_OF_DEFAULTS &&
        draft->track >= writer->default_counters[draft->is_real].len)
        return (EventCounter){0};
    TrackDescriptor *track = counter_track(run, draft);
    if (!track || !track->is_counter || earlier == EVENT_MAX_COUNTERS) {
        track_event_count_unusable(run->events);
        return (EventCounter){0};
    }
    double value = draft->is_real ? real_of(draft->bits) : (double)(int64_t)draft->bits;
    if (track->details->multiplier > 0)
        value *= (double)track->details->multiplier;
    if (track->is_incremental) {
        uint64_t *bits =
            intmap_slot(run->events->trace->arena, &writer->counter_totals, track->uuid, NULL);
        value += real_of(*bits);
        memcpy(bits, &value, sizeof value);
    }
    return (EventCounter){track, value};
}

static void settle_counters(const Settling *run)
{
    for (size_t i = run->first->counters, event = 0, earlier = 0; i < run->end->counters; i++) {
        CounterDraft *draft = &run->drafts->counters.items[i];
        if (draft->event != event)
            earlier = 0;
        event = draft->event;
        if (run->may_drop && run->drafts->times.items[event] < 0)
            continue;
        draft->settled = settle_counter(run, draft, earlier);
        earlier += draft->settled.track != NULL;
    }
}

/* `span` holds the times that `scale` gives. */
static void settle(TrackEvents *events, const Packet *packet, const DraftRun *draft,
                   ClockScale scale, TimeSpan span)
{
    EventDrafts *drafts = events->batch->drafts;
    Settling run = {.events = events,
                    .drafts = drafts,
                    .packet = packet,
                    .writer = track_event_writer(events, packet->sequence),
                    .first = &draft->first,
                    .end = &draft->end,
                    .may_drop = span.start < 0 || !packet->has_timestamp ||
                                draft->first.own_times < draft->end.own_times};
    if (run.may_drop) {
        span.end = settle_times(&run, scale);
        scale = CLOCK_SCALE_NONE;
        blank_args_of_dropped(&run);
        packet->timeline->latest_ts = MAX_OF(packet->timeline->latest_ts, span.end);
    }
    event_drafts_intern_texts(drafts, events->trace->model->store.strings);
    settle_labels(&run);
    for (size_t i = draft->first.tracks; i < draft->end.tracks; i++)
        drafts->tracks.items[i] = track_number(events, drafts->tracks.items[i]);
    settle_scalars(&run);
    settle_open_fields(&run);
    settle_counters(&run);
    SettledRun settled = {.first = draft->first,
                          .end_event = draft->end.events,
                          .scale = scale,
                          .sequence = packet->sequence->index,
                          .default_track = run.writer->default_track};
    event_batch_add(events->batch, &settled, draft->size, span.end);
}

void track_event_open_batch(TrackEvents *events, EventBatch *batch, EventDrafts *drafts)
{
    event_batch_open(batch, drafts);
    events->batch = batch;
}

void track_event_close_batch(TrackEvents *events)
{
    event_batch_close(events->batch, events->queue);
    events->batch = NULL;
}

void track_event_queue_batch(const TrackEvents *events, EventBatch *batch)
{
    event_queue_append(events->queue, &batch->share);
    arg_batch_store(&batch->args, events->arg_sets);
}

void track_event_expect_more(const TrackEvents *events, size_t divisor)
{
    strpool_reserve(events->arg_sets, strpool_id_limit(events->arg_sets) * (divisor - 1));
}

static void queue_late_batch(TrackEvents *events)
{
    track_event_close_batch(events);
    event_batch_pack(&events->late_batch);
    track_event_queue_batch(events, &events->late_batch);
    event_drafts_clear(&events->late_drafts);
}

void track_event_end_reading(TrackEvents *events)
{
    if (events->batch)
        queue_late_batch(events);
    events->queue->has_own_row = track_descriptors_find_own_rows(events->tracks);
    events->queue->arg_set_base = args_adopt(events->trace->model, events->arg_sets);
}

void track_event_read(TrackEvents *events, const Packet *packet, Bytes event)
{
    if (!events->batch)
        track_event_open_batch(events, &events->late_batch, &events->late_drafts);
    DraftRun draft = event_drafts_add_lone(events->batch->drafts, packet->ts, event);
    settle(events, packet, &draft, CLOCK_SCALE_NONE, (TimeSpan){packet->ts, packet->ts});
    events->batch->drafts->open_fields.len = draft.first.open_fields;
    if (events->late_drafts.times.len == MAX_LATE_EVENTS)
        queue_late_batch(events);
}

bool track_event_read_run(TrackEvents *events, const Packet *packet, ClockId clock,
                          const EventRun *run)
{
    int64_t *times = events->batch->drafts->times.items + run->draft.first.events;
    ClockValues values = run->times;
    ClockScale scale = CLOCK_SCALE_NONE;
    if (clock && !clocks_convert_all(events->trace->clocks, clock, times, &values, &scale))
        return false;
    packet->sequence->last_ts = values.last;
    packet->timeline->latest_ts = MAX_OF(packet->timeline->latest_ts, values.most);
    settle(events, packet, &run->draft, scale, (TimeSpan){values.least, values.most});
    return true;
}
