/* Reads the records that happened at some time: samples, and what changed between them. */
#include "base/cursor.h"
#include "import/perf/reader.h"
#include "symbols/unwind_errors.h"

static StrId mode_name(PerfReader *reader, CpuMode mode)
{
    static const char *const names[MISC_MODE_MASK + 1] = {
        "unknown",      "kernel",     "user",    "hypervisor",
        "guest_kernel", "guest_user", "unknown", "unknown",
    };
    if (UNLIKELY(!reader->mode_names[mode].index))
        reader->mode_names[mode] = model_intern_cstring(reader->model, names[mode]);
    return reader->mode_names[mode];
}

static RowId row_of(const PerfReader *reader, const PerfEvent *event)
{
    return (RowId)(event - reader->events.list.items);
}

/* How much the counter whose reading is at `at` has grown, and its event, which may be NULL. */
static int64_t counter_growth(PerfReader *reader, const PerfSample *sample, size_t at,
                              const PerfEvent **event)
{
    uint64_t count = load_le64(sample->counters.ptr + at);
    uint64_t id = load_le64(sample->counters.ptr + at + sample->counter_id_at);
    *event = events_find(&reader->events, id);
    if (!*event)
        return 0;
    uint64_t *last = intmap_slot(reader->events.arena, &reader->last_counts, id, NULL);
    int64_t growth = (int64_t)(count - *last);
    *last = count;
    return MAX_OF(growth, 0);
}

/* With `perf record -e '{a,b}:S'`, the leader's samples stand for each member of its group. */
static void add_group_samples(PerfReader *reader, const PerfSample *sample, SampleEntry entry)
{
    for (size_t at = 0; at < sample->counters.len; at += sample->counter_size) {
        const PerfEvent *member;
        entry.weight = counter_growth(reader, sample, at, &member);
        if (entry.weight > 0) {
            entry.event = row_of(reader, member);
            VEC_PUSH(reader->batch->arena, &reader->batch->entries, entry);
        }
    }
}

/* The batch's next entry, which its length does not count yet. It is filled where it lies, since
 * copying what was just written field by field stalls the CPU. */
static SampleEntry *draft_entry(PerfReader *reader, const PerfEvent *event,
                                const PerfSample *sample, const Task *task)
{
    SampleBatch *batch = reader->batch;
    const Chain *chain = &reader->chain;
    VEC_RESERVE(batch->arena, &batch->entries, 1);
    SampleEntry *entry = &batch->entries.items[batch->entries.len];
    entry->ts = reader->last_ts;
    entry->weight = (int64_t)MIN_OF(sample->period, (uint64_t)INT64_MAX);
    entry->cpu = sample->cpu;
    entry->utid = task->utid;
    entry->event = row_of(reader, event);
    entry->cpu_mode = mode_name(reader, sample->mode);
    entry->unwind_error = chain->error;
    entry->comm = task->name;
    entry->first_frame = (uint32_t)(chain->frames - batch->frames.items);
    entry->callers = chain->callers;
    entry->frame_count = (uint32_t)chain->len;
    entry->kind = ENTRY_SAMPLE;
    return entry;
}

static void read_sample(PerfReader *reader, const Moment *moment)
{
    PerfEvent *event = moment->event;
    const PerfSample *sample = &moment->sample;
    /* `perf record --off-cpu` puts its totals at the end of time. */
    if (sample->time <= INT64_MAX)
        reader->last_ts = (int64_t)sample->time;
    const Task *task = tasks_get(&reader->tasks, sample->pid, sample->tid);
    reader->latest_space = task->space;
    perf_read_chain(reader, event, sample, &moment->callers, task);
    SampleEntry *entry = draft_entry(reader, event, sample, task);
    if (sample->counters.len && event->read_format & READ_ID) {
        if (!reader->from_simpleperf) {
            add_group_samples(reader, sample, *entry);
            return;
        }
        /* With --add-counter, the leader's reading is exact where its period is an estimate. */
        const PerfEvent *leader;
        int64_t growth = counter_growth(reader, sample, 0, &leader);
        entry->weight = leader == event ? growth : entry->weight;
    }
    if (reader->traces_off_cpu && event->type == EVENT_TYPE_TRACEPOINT) {
        event->is_off_cpu = true;
        entry->kind = ENTRY_WAIT;
    }
    reader->batch->entries.len++;
}

static bool read_switch(PerfReader *reader, const PerfEvent *event, PerfRecord record)
{
    if (!reader->traces_off_cpu || record.misc & MISC_SWITCH_OUT || !(event->fields & SAMPLE_TID))
        return true;
    Cursor cursor = cursor_of(events_sample_id(event, record));
    int32_t pid = (int32_t)cursor_u32(&cursor);
    int32_t tid = (int32_t)cursor_u32(&cursor);
    if (cursor.failed)
        return false;
    SampleEntry entry = {.kind = ENTRY_RESUME};
    entry.ts = (int64_t)events_time_of(event, record);
    entry.utid = tasks_get(&reader->tasks, pid, tid)->utid;
    VEC_PUSH(reader->batch->arena, &reader->batch->entries, entry);
    return true;
}

static bool read_loss(PerfReader *reader, PerfEvent *event, PerfRecord record)
{
    Cursor cursor = cursor_of(record.body);
    if (record.type == RECORD_LOST) {
        PerfEvent *named = events_find(&reader->events, cursor_u64(&cursor));
        event = named ? named : event;
        event->lost_by_ring = wrapping_add(event->lost_by_ring, (int64_t)cursor_u64(&cursor));
    } else if (!(record.misc & MISC_LOST_TO_FILTER)) {
        event->lost_by_event = wrapping_add(event->lost_by_event, (int64_t)cursor_u64(&cursor));
    }
    return !cursor.failed;
}

/* With --keep-failed-unwinding-result, this precedes each sample whose stack is incomplete. */
static bool read_unwinding_result(PerfReader *reader, PerfRecord record)
{
    Cursor cursor = cursor_of(record.body);
    cursor_bytes(&cursor, 2 * sizeof(uint64_t)); /* When, and how long it took. */
    reader->recorded_unwind_error =
        model_intern_cstring(reader->model, unwind_error_name(cursor_u64(&cursor)));
    return !cursor.failed;
}

static bool read_moment(PerfReader *reader, const uint8_t *header)
{
    PerfRecord record = record_at(header);
    switch (record.type) {
    case RECORD_SAMPLE: /* It could not be taken apart. */
        return false;
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
    case RECORD_EXIT:
    case RECORD_KSYMBOL:
        return tasks_apply(&reader->tasks, record);
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        return read_switch(reader, events_at(&reader->events, header), record);
    case RECORD_LOST:
    case RECORD_LOST_SAMPLES:
        return read_loss(reader, events_at(&reader->events, header), record);
    case RECORD_UNWINDING_RESULT:
        return read_unwinding_result(reader, record);
    default:
        return true;
    }
}

static void parse_moment(const PerfEvents *events, Moment *moment)
{
    const uint8_t *header = moment->header;
    bool is_sample = events->list.len && load_le32(header) == RECORD_SAMPLE;
    moment->event = is_sample ? events_at(events, header) : NULL;
    if (!is_sample || !sample_parse(moment->event, header, &moment->sample)) {
        moment->event = NULL;
        return;
    }
    moment->callers.addresses = perf_callers_of(&moment->sample);
    callers_hash(&moment->callers, moment->sample.pid);
}

void perf_parse_moments(const PerfEvents *events, Moment *moments, size_t count)
{
    enum { AHEAD = 20, CACHE_LINE = 64, LINES = 4 };
    for (size_t at = 0; at < count; at++) {
        const uint8_t *later = moments[MIN_OF(at + AHEAD, count - 1)].header;
#pragma GCC unroll 4
        for (size_t line = 0; line < LINES; line++)
            __builtin_prefetch(later + line * CACHE_LINE);
        parse_moment(events, &moments[at]);
    }
}

/* Unless this is inlined first, GCC takes it for a call without effect and drops it. */
__attribute__((always_inline)) static inline void prefetch_for(const PerfReader *reader,
                                                               const Moment *moment)
{
    callers_prefetch_pieces(&reader->callers, &moment->callers);
    /* This guesses that the sample is of the same process as the last. */
    if (reader->latest_space)
        __builtin_prefetch(frames_entry(&reader->frames, reader->latest_space, moment->sample.ip));
}

/* Each step runs some moments ahead of the next, so that what it fetches has time to arrive. */
void perf_read_moments(PerfReader *reader, const Moment *moments, size_t count)
{
    enum { LAG = 8 };
    for (size_t later = 0; later < count + LAG + LAG; later++) {
        size_t soon = later - LAG, now = soon - LAG;
        if (later < count && moments[later].event)
            callers_prefetch_slots(&reader->callers, &moments[later].callers);
        if (soon < count && moments[soon].event)
            prefetch_for(reader, &moments[soon]);
        if (now >= count)
            continue;
        if (LIKELY(moments[now].event))
            read_sample(reader, &moments[now]);
        else if (reader->events.list.len == 0 || !read_moment(reader, moments[now].header))
            reader->damaged_records++;
    }
}
