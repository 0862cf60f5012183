#include "import/perf/events.h"

#include "base/cursor.h"
#include "model/companion.h"
#include "model/notes.h"
#include "model/sampled_event.h"

enum {
    FIELD_SIZE = 8,
    FLAG_FREQUENCY = 1 << 10,
    FLAG_SAMPLE_ID_ALL = 1 << 18,
    FLAG_CLOCK = 1 << 25
};

static const char *const hardware_names[] = {
    "cpu-cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branch-instructions",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",
};

/* By Linux's numbers. */
static const char *const clock_names[] = {
    [0] = CLOCK_NAME_REALTIME, [1] = CLOCK_NAME_MONOTONIC, [4] = "monotonic_raw", [7] = "boottime"};

static size_t size_of_fields(const PerfEvent *event, uint64_t fields)
{
    size_t size = 0;
    for (fields &= event->fields; fields; fields &= fields - 1)
        size += FIELD_SIZE;
    return size;
}

void events_add(PerfEvents *events, Bytes attr, Bytes ids)
{
    if (events->list.len == SAMPLED_EVENTS_MAX)
        return;
    /* Fields that an older attribute lacks read as zero, which turns them off. */
    Cursor cursor = cursor_of(attr);
    PerfEvent event = {.type = cursor_u32(&cursor)};
    cursor_u32(&cursor);
    event.config = cursor_u64(&cursor);
    uint64_t period = cursor_u64(&cursor);
    event.fields = cursor_u64(&cursor);
    event.read_format = cursor_u64(&cursor);
    uint64_t flags = cursor_u64(&cursor);
    cursor_bytes(&cursor, 3 * sizeof(uint64_t)); /* Wake-ups and breakpoints. */
    event.branch_type = cursor_u64(&cursor);
    event.user_registers = cursor_u64(&cursor);
    cursor_u32(&cursor); /* The size of a copied stack. */
    uint32_t clock = cursor_u32(&cursor);
    if (flags & FLAG_CLOCK && clock < COUNT_OF(clock_names))
        events->clock = clock_names[clock];

    event.period = flags & FLAG_FREQUENCY ? 1 : period;
    event.has_sample_id = flags & FLAG_SAMPLE_ID_ALL;
    event.time_in_sample = size_of_fields(&event, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID);
    event.time_from_end = size_of_fields(&event, SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID |
                                                     SAMPLE_CPU | SAMPLE_IDENTIFIER);
    VEC_PUSH(events->arena, &events->list, event);
    for (size_t at = 0; at + FIELD_SIZE <= ids.len && events->id_budget > 0; at += FIELD_SIZE) {
        events_add_id(events, load_le64(ids.ptr + at), events->list.len - 1);
        events->id_budget--;
    }
}

void events_add_id(PerfEvents *events, uint64_t id, uint64_t index)
{
    if (index < events->list.len)
        intmap_put(events->arena, &events->by_id, id, index);
}

PerfEvent *events_find(const PerfEvents *events, uint64_t id)
{
    const uint64_t *index = intmap_find(&events->by_id, id);
    return index ? &events->list.items[*index] : NULL;
}

PerfEvent *events_find_by_record(const PerfEvents *events, const uint8_t *header)
{
    PerfRecord record = record_at(header);
    /* Recorders keep the id in the same place for all events, so the first can say where. */
    PerfEvent *first = &events->list.items[0];
    if (!(first->fields & (SAMPLE_ID | SAMPLE_IDENTIFIER)))
        return first;
    bool is_outermost = first->fields & SAMPLE_IDENTIFIER;
    size_t offset;
    if (record.type == RECORD_SAMPLE)
        offset = is_outermost
                     ? 0
                     : size_of_fields(first, SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR);
    else if (first->has_sample_id)
        offset = record.body.len - FIELD_SIZE -
                 (is_outermost ? 0 : size_of_fields(first, SAMPLE_STREAM_ID | SAMPLE_CPU));
    else
        return first;
    PerfEvent *event = events_find(events, record_field(record.body, offset));
    return event ? event : first;
}

Bytes events_sample_id(const PerfEvent *event, PerfRecord record)
{
    size_t size = event->time_from_end + size_of_fields(event, SAMPLE_TID);
    return event->has_sample_id ? bytes_skip(record.body, record.body.len - size) : (Bytes){0};
}

void events_name_matching(PerfEvents *events, uint64_t type, uint64_t config, Bytes name)
{
    for (size_t index = 0; index < events->list.len; index++) {
        PerfEvent *event = &events->list.items[index];
        if (event->type == type && event->config == config && !event->name.len)
            event->name = name;
    }
}

static Bytes name_of(Arena *arena, const PerfEvent *event)
{
    uint32_t counter = (uint32_t)event->config; /* The upper half picks a kind of core. */
    if (event->is_off_cpu)
        return BYTES(EVENT_NAME_OFF_CPU);
    if (event->name.len)
        return event->name;
    if (event->type == EVENT_TYPE_HARDWARE && counter < COUNT_OF(hardware_names))
        return bytes_of(hardware_names[counter]);
    if (event->type == EVENT_TYPE_SOFTWARE && event->config < COUNT_OF(software_names))
        return bytes_of(software_names[event->config]);
    if (event->type == EVENT_TYPE_TRACEPOINT)
        return bytes_of(arena_printf(arena, "tracepoint-%u", counter));
    return bytes_of(
        arena_printf(arena, "event-%u-0x%llx", event->type, (unsigned long long)event->config));
}

/* Where events count their own losses, the recorder's last records repeat what the ring
 * buffers reported. Otherwise the two are different losses. */
static bool losses_are_repeated(const PerfEvents *events)
{
    for (size_t index = 0; index < events->list.len; index++) {
        const PerfEvent *event = &events->list.items[index];
        if (event->read_format & READ_LOST && event->lost_by_event > 0)
            return true;
    }
    return false;
}

void events_store(const PerfEvents *events, Model *model)
{
    if (events->clock)
        notes_set_text(model, METADATA_CLOCK, bytes_of(events->clock));
    bool repeated = losses_are_repeated(events);
    for (size_t index = 0; index < events->list.len; index++) {
        const PerfEvent *event = &events->list.items[index];
        RowId row = sampled_event_add(model, name_of(events->arena, event));
        int64_t lost = wrapping_add(event->lost_by_event, repeated ? 0 : event->lost_by_ring);
        perf_event_set_has_stacks(model, row, (event->fields & SAMPLE_CALLCHAIN) != 0);
        perf_event_set_is_unwound(model, row, event->is_unwound);
        sampled_event_set_lost(model, row, lost);
    }
}
