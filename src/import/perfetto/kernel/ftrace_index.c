#include "import/perfetto/kernel/ftrace_index.h"

#include "import/message.h"
#include "import/perfetto/kernel/bundle_header.h"
#include "model/notes.h"
#include "model/stats.h"

enum { FTRACE_CLOCK_DEFAULT = 0, FTRACE_CLOCK_MONOTONIC_RAW = 4 };
/* A bundle spans a fraction of a second, and snapshots are seconds apart. */
enum { MAX_SHIFTS_IN_BUNDLE = 8 };

static const Stat stat_bad_bundle = {"ftrace_bundle_tokenizer_errors", SEVERITY_ERROR,
                                     "groups of kernel events without a valid CPU or clock"};
static const Stat stat_bad_page = {"ftrace_pages_unreadable", SEVERITY_DATA_LOSS,
                                   "times that the recorder could not parse the kernel's buffer",
                                   true};

struct FtraceIndex {
    TraceContext *trace;
    Timeline *timeline;
    RawEvents *raw;
    Out *spill;
    uint64_t spill_size;
    Error *spill_error; /* NULL until spilling fails. */
    int64_t last_clock_reading;
    int64_t data_start;
    bool has_bundle[SCHED_MAX_CPUS];
};

FtraceIndex *ftrace_index_new(TraceContext *trace, Timeline *timeline, RawEvents *raw)
{
    FtraceIndex *index = ARENA_NEW(trace->arena, FtraceIndex);
    index->trace = trace;
    index->timeline = timeline;
    index->raw = raw;
    index->data_start = CELL_NULL;
    return index;
}

static bool has_field(const BundleHeader *header, uint32_t number)
{
    return header->has_field >> number & 1;
}

/* Old kernels lack the boot clock, so their bundles relate another to it. */
static ClockId clock_of(FtraceIndex *index, const BundleHeader *header, const Sequence *sequence)
{
    int64_t kind = header->values[BUNDLE_CLOCK], reading = header->values[BUNDLE_CLOCK_READING];
    if (LIKELY(kind == FTRACE_CLOCK_DEFAULT))
        return TRACE_CLOCK_BOOTTIME;
    ClockId clock = kind == FTRACE_CLOCK_MONOTONIC_RAW
                        ? TRACE_CLOCK_MONOTONIC_RAW
                        : clocks_id(TRACE_CLOCK_FIRST_SCOPED, sequence->id);
    if (has_field(header, BUNDLE_BOOT_READING) && reading != index->last_clock_reading) {
        ClockReading readings[] = {{clock, reading},
                                   {TRACE_CLOCK_BOOTTIME, header->values[BUNDLE_BOOT_READING]}};
        clocks_add_snapshot(index->trace->clocks, readings, COUNT_OF(readings));
        index->last_clock_reading = reading;
    }
    return clock;
}

/* Fixes the bundle's conversion now, by the snapshots read so far, and converts its span. */
static bool add_shifts(FtraceIndex *index, ClockId clock, BundleHeader *header, Item *item)
{
    Timeline *timeline = index->timeline;
    int64_t from = header->first_ts, last = header->last_ts;
    ClockShift shift;
    if (!clocks_shift(index->trace->clocks, clock, from, &shift))
        return false;
    if (LIKELY(shift.offset == 0 && shift.until > last))
        return true;
    item->first_shift = (uint32_t)timeline->shifts.len;
    header->first_ts = wrapping_add(from, shift.offset);
    for (size_t count = 1; count < MAX_SHIFTS_IN_BUNDLE && shift.until <= last; count++) {
        VEC_PUSH(timeline->arena, &timeline->shifts, shift);
        from = shift.until;
        clocks_shift(index->trace->clocks, clock, from, &shift);
        header->first_ts = MIN_OF(header->first_ts, wrapping_add(from, shift.offset));
    }
    VEC_PUSH(timeline->arena, &timeline->shifts, (ClockShift){shift.offset, INT64_MAX});
    header->last_ts = wrapping_add(last, shift.offset);
    return true;
}

/* A CPU's first bundle says where the one before it ended, if a ring buffer overwrote that. */
static void note_first_bundle(FtraceIndex *index, const BundleHeader *header, ClockId clock)
{
    uint32_t field =
        has_field(header, BUNDLE_PREVIOUS_END_TS) ? BUNDLE_PREVIOUS_END_TS : BUNDLE_LAST_READ_TS;
    int64_t ts;
    if (has_field(header, field) &&
        clocks_convert(index->trace->clocks, clock, header->values[field], &ts))
        index->data_start = MAX_OF(index->data_start, ts);
}

static void note_losses(FtraceIndex *index, const BundleHeader *header, uint32_t cpu,
                        BundlePlace place)
{
    Model *model = index->trace->model;
    Losses *losses = index->trace->trackers->losses;
    if (has_field(header, BUNDLE_ERROR))
        stats_add_at(model, &stat_bad_page, cpu, 1);
    if (header->values[BUNDLE_LOST_EVENTS]) {
        stats_set_at(model, &stat_cpu_lost_events, cpu, 1);
        losses_break_cpu(losses, cpu);
    }
    /* One writer has every CPU's bundles, so its lost packets may have been any CPU's. */
    if (place.follows_loss)
        losses_break_all_cpus(losses);
}

static void spill(FtraceIndex *index, Bytes bundle, Item *item)
{
    if (!index->spill && !index->spill_error) {
        Error *err = ARENA_NEW(index->trace->arena, Error);
        index->spill = input_spill_begin(index->trace->arena, err);
        index->spill_error = index->spill ? NULL : err;
    }
    item->id = 1;
    item->bundle.offset = index->spill_size;
    index->spill_size += bundle.len;
    if (index->spill)
        out_bytes(index->spill, bundle);
}

static void read_descriptors(FtraceIndex *index, Bytes bundle)
{
    enum { FIELD_ID = 1, DESCRIPTOR = 2 };
    Message entry;
    for (ProtoReader all = proto_reader(bundle);
         message_next(&all, BUNDLE_EVENT_DESCRIPTOR, &entry);)
        raw_events_describe(index->raw, message_u32(&entry, FIELD_ID),
                            message_bytes(&entry, DESCRIPTOR));
}

void ftrace_index_add(FtraceIndex *index, Bytes bundle, BundlePlace place, const Sequence *sequence)
{
    Timeline *timeline = index->timeline;
    Model *model = index->trace->model;
    BundleHeader header;
    if (place.header)
        header = *place.header;
    else
        bundle_read_header(bundle, &header);
    if ((uint64_t)header.values[BUNDLE_CPU] >= SCHED_MAX_CPUS) {
        stats_add(model, &stat_bad_bundle, 1);
        return;
    }
    uint32_t cpu = (uint32_t)header.values[BUNDLE_CPU];
    ClockId clock = clock_of(index, &header, sequence);
    if (!index->has_bundle[cpu]) {
        index->has_bundle[cpu] = true;
        note_first_bundle(index, &header, clock);
        sched_see_cpu(model, cpu);
    }
    if (index->raw && has_field(&header, BUNDLE_EVENT_DESCRIPTOR))
        read_descriptors(index, bundle);
    note_losses(index, &header, cpu, place);
    if (header.first_ts > header.last_ts)
        return;

    VEC_RESERVE(timeline->arena, &timeline->bundles, 1);
    Item *item = &timeline->bundles.items[timeline->bundles.len];
    item_set_kind(item, ITEM_BUNDLE, IRQ_UNRECORDED, cpu, 0);
    item->first_shift = 0;
    if (!add_shifts(index, clock, &header, item)) {
        stats_add(model, &stat_bad_bundle, 1);
        return;
    }
    losses_see_bundle(index->trace->trackers->losses, cpu,
                      (TimeSpan){header.first_ts, header.last_ts});
    item->ts = header.first_ts;
    item->bundle.offset = place.offset;
    item->bundle.len = (uint32_t)bundle.len;
    item->bundle.sequence = sequence->index;
    if (!place.is_in_file)
        spill(index, bundle, item);
    timeline->bundles.len++;
    timeline->bundle_bytes += bundle.len;
    timeline->latest_ts = MAX_OF(timeline->latest_ts, header.last_ts);
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        if (header.has_lane[lane])
            timeline_open_lane(timeline, lane, cpu);
}

bool ftrace_index_finish(FtraceIndex *index, Error *err)
{
    if (index->data_start != CELL_NULL)
        notes_set_int(index->trace->model, METADATA_FTRACE_START, index->data_start);
    if (index->spill_error) {
        *err = *index->spill_error;
        return false;
    }
    index->timeline->spill.name = index->timeline->file.name;
    return !index->spill ||
           input_spill_finish(index->trace->arena, index->spill, &index->timeline->spill, err);
}
