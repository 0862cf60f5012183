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
        entry.row.weight = counter_growth(reader, sample, at, &member);
        if (entry.row.weight > 0) {
            entry.row.perf_session_id = row_of(reader, member);
            VEC_PUSH(reader->import->scratch, &reader->batch->entries, entry);
        }
    }
}

static bool read_sample(PerfReader *reader, const uint8_t *header)
{
    PerfEvent *event = events_at(&reader->events, header);
    PerfSample sample;
    if (!sample_parse(event, header, &sample))
        return false;
    /* `perf record --off-cpu` puts its totals at the end of time. */
    if (sample.time <= INT64_MAX)
        reader->last_ts = (int64_t)sample.time;
    const Task *task = tasks_get(&reader->tasks, sample.pid, sample.tid);
    reader->latest_space = task->space;
    perf_read_chain(reader, event, &sample, task);
    PerfSampleRow row = {
        .ts = reader->last_ts,
        .utid = task->utid,
        .cpu = sample.cpu,
        .cpu_mode = mode_name(reader, sample.mode),
        .unwind_error = reader->chain.error,
        .perf_session_id = row_of(reader, event),
        .weight = (int64_t)MIN_OF(sample.period, (uint64_t)INT64_MAX),
        .samples = 1,
        .comm = task->name,
    };
    size_t depth = reader->chain.len;
    SampleEntry entry = {row, (uint32_t)(reader->batch->frames.len - depth), (uint32_t)depth,
                         ENTRY_SAMPLE};
    if (sample.counters.len && event->read_format & READ_ID) {
        if (!reader->from_simpleperf) {
            add_group_samples(reader, &sample, entry);
            return true;
        }
        /* With --add-counter, the leader's reading is exact where its period is an estimate. */
        const PerfEvent *leader;
        int64_t growth = counter_growth(reader, &sample, 0, &leader);
        entry.row.weight = leader == event ? growth : row.weight;
    }
    event->is_off_cpu = reader->traces_off_cpu && event->type == EVENT_TYPE_TRACEPOINT;
    entry.kind = event->is_off_cpu ? ENTRY_WAIT : ENTRY_SAMPLE;
    VEC_PUSH(reader->import->scratch, &reader->batch->entries, entry);
    return true;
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
    entry.row.ts = (int64_t)events_time_of(event, record);
    entry.row.utid = tasks_get(&reader->tasks, pid, tid)->utid;
    VEC_PUSH(reader->import->scratch, &reader->batch->entries, entry);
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

static bool read_moment(PerfReader *reader, PerfRecord record)
{
    switch (record.type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
    case RECORD_EXIT:
    case RECORD_KSYMBOL:
        return tasks_apply(&reader->tasks, record);
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        return read_switch(reader, events_of_record(&reader->events, record), record);
    case RECORD_LOST:
    case RECORD_LOST_SAMPLES:
        return read_loss(reader, events_of_record(&reader->events, record), record);
    case RECORD_UNWINDING_RESULT:
        return read_unwinding_result(reader, record);
    default:
        return true;
    }
}

void perf_read_moment(PerfReader *reader, const uint8_t *header)
{
    if (reader->events.list.len == 0 ||
        !(LIKELY(load_le32(header) == RECORD_SAMPLE) ? read_sample(reader, header)
                                                     : read_moment(reader, record_at(header))))
        reader->damaged_records++;
}
