#include "model/companion.h"

#include <time.h>

#include "base/clock.h"
#include "base/units.h"
#include "base/vec.h"
#include "codec/perfetto/packet_fields.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"

#define NO_RELATION "its clock cannot be related to the trace's, since "

typedef struct {
    int64_t value, ts;
} Snapshot;

typedef struct {
    Arena *arena;
    Model *trace;
    const Model *other;
    VEC(Snapshot) snapshots; /* By value. */
    int64_t shift;           /* From the other's times to that clock's. */
    TimeSpan bounds;
    IntMap threads, processes; /* The trace's, by tid and by pid. */
} Merge;

static int compare_snapshots(const void *left, const void *right)
{
    const Snapshot *a = left, *b = right;
    return a->value != b->value ? COMPARE(a->value, b->value) : COMPARE(a->ts, b->ts);
}

/* Moves a date from the stand-in year to that in which the trace began. */
static int64_t shift_of_year(int64_t trace_date)
{
    enum { TM_FIRST_YEAR = 1900 };
    time_t seconds = (time_t)(trace_date / NS_PER_SECOND);
    struct tm date;
    if (!gmtime_r(&seconds, &date))
        return 0;
    date.tm_year = COMPANION_STAND_IN_YEAR - TM_FIRST_YEAR;
    return (int64_t)((uint64_t)(seconds - timegm(&date)) * NS_PER_SECOND);
}

uint32_t companion_clock_named(Bytes name)
{
    static const struct {
        const char *name;
        uint32_t id;
    } clocks[] = {{CLOCK_NAME_REALTIME, TRACE_CLOCK_REALTIME},
                  {CLOCK_NAME_LOCAL, TRACE_CLOCK_REALTIME},
                  {CLOCK_NAME_MONOTONIC, TRACE_CLOCK_MONOTONIC},
                  {"monotonic_raw", TRACE_CLOCK_MONOTONIC_RAW},
                  {"boottime", TRACE_CLOCK_BOOTTIME}};
    for (size_t at = 0; at < COUNT_OF(clocks); at++)
        if (bytes_is(name, clocks[at].name))
            return clocks[at].id;
    return 0;
}

static bool relate_clocks(Merge *merge, Error *err)
{
    Bytes name = notes_text(merge->other, METADATA_CLOCK);
    uint32_t clock = companion_clock_named(name);
    if (!clock)
        return error_set(err, ERROR_UNSUPPORTED,
                         NO_RELATION
                         "it does not say which it used\n"
                         "Record with simpleperf's --clockid monotonic, or perf's -k monotonic.");
    for (RowId row = 0; row < clock_snapshot_row_count(merge->trace); row++) {
        ClockSnapshotRow snapshot = clock_snapshot_row(merge->trace, row);
        if (snapshot.clock_id == clock)
            VEC_PUSH(merge->arena, &merge->snapshots,
                     (Snapshot){.value = snapshot.clock_value, .ts = snapshot.ts});
    }
    if (merge->snapshots.len == 0)
        return error_set(err, ERROR_UNSUPPORTED,
                         NO_RELATION
                         "the trace has no snapshot of that clock\n"
                         "Perfetto's traces have them; systrace's and Chrome's JSON do not.");
    VEC_SORT(&merge->snapshots, compare_snapshots);

    int64_t minutes = bytes_is(name, CLOCK_NAME_LOCAL)
                          ? notes_int(merge->trace, "timezone_off_mins", CELL_NULL)
                          : 0;
    if (minutes == CELL_NULL)
        return error_set(err, ERROR_UNSUPPORTED,
                         NO_RELATION
                         "neither states its time zone\nSave the log with `adb logcat -v epoch`.");
    int64_t zone = (int64_t)((uint64_t)minutes * NS_PER_MINUTE);
    int64_t year = notes_int(merge->other, METADATA_LACKS_YEAR, 0)
                       ? shift_of_year(wrapping_add(merge->snapshots.items[0].value, zone))
                       : 0;
    merge->shift = wrapping_sub(year, zone);
    return true;
}

/* By the last snapshot before it, or else the first. */
static int64_t convert(const Merge *merge, int64_t time)
{
    int64_t value = wrapping_add(time, merge->shift);
    size_t low = 0, high = merge->snapshots.len;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(merge->snapshots.items[middle].value <= value ? &low : &high) = middle;
    }
    Snapshot snapshot = merge->snapshots.items[low];
    return wrapping_add(snapshot.ts, wrapping_sub(value, snapshot.value));
}

static bool is_within(const Merge *merge, int64_t ts)
{
    return ts >= merge->bounds.start && ts <= merge->bounds.end;
}

/* The time is the first column of both tables. */
static bool check_overlap(const Merge *merge, const Table *table, Error *err)
{
    double nearest = (double)INT64_MAX;
    for (RowId row = 0; row < table->row_count; row++) {
        int64_t ts = convert(merge, table_get(table, 0, row));
        if (is_within(merge, ts))
            return true;
        double before = (double)merge->bounds.start - (double)ts,
               after = (double)ts - (double)merge->bounds.end;
        nearest = MIN_OF(nearest, MAX_OF(before, after));
    }
    return error_set(err, ERROR_UNSUPPORTED,
                     "it is not of the same moment as the trace: they lie %s apart\n"
                     "Record both at once, on one device.",
                     units_format(UNIT_NS, nearest).text);
}

static StrId copy_text(const Merge *merge, StrId text)
{
    return text.index ? model_intern(merge->trace, model_text(merge->other, text)) : NO_STR;
}

/* Of several threads with one id, the last is taken. */
static void index_tasks(Merge *merge)
{
    const Model *trace = merge->trace;
    for (Upid upid = 0; upid < process_row_count(trace); upid++)
        intmap_put(merge->arena, &merge->processes, (uint64_t)process_pid(trace, upid), upid);
    for (Utid utid = 0; utid < thread_row_count(trace); utid++)
        intmap_put(merge->arena, &merge->threads, (uint64_t)thread_tid(trace, utid), utid);
}

static Upid adopt_process(Merge *merge, Upid upid)
{
    if (upid == NO_ROW)
        return NO_ROW;
    ProcessRow row = process_blank();
    row.pid = process_pid(merge->other, upid);
    row.name = copy_text(merge, process_name(merge->other, upid));
    bool added;
    uint64_t *own = intmap_slot(merge->arena, &merge->processes, (uint64_t)row.pid, &added);
    if (added)
        *own = process_append(merge->trace, &row);
    return (Upid)*own;
}

static Utid adopt_thread(Merge *merge, Utid utid)
{
    ThreadRow row = thread_row(merge->other, utid);
    bool added;
    uint64_t *own = intmap_slot(merge->arena, &merge->threads, (uint64_t)row.tid, &added);
    if (added) {
        row.name = copy_text(merge, row.name);
        row.upid = adopt_process(merge, row.upid);
        row.start_ts = row.end_ts = CELL_NULL;
        row.arg_set_id = NO_ROW;
        *own = thread_append(merge->trace, &row);
    }
    return (Utid)*own;
}

static RowId moved(RowId row, RowId by)
{
    return row == NO_ROW ? NO_ROW : row + by;
}

/* Returns what to add to the other's callsites. */
static RowId copy_stacks(Merge *merge)
{
    Model *trace = merge->trace;
    const Model *other = merge->other;
    RowId mappings = stack_profile_mapping_row_count(trace),
          frames = stack_profile_frame_row_count(trace);
    RowId symbols = stack_profile_symbol_row_count(trace),
          callsites = stack_profile_callsite_row_count(trace);
    for (RowId id = 0; id < stack_profile_mapping_row_count(other); id++) {
        MappingRow row = stack_profile_mapping_row(other, id);
        row.name = copy_text(merge, row.name);
        row.build_id = copy_text(merge, row.build_id);
        row.upid = adopt_process(merge, row.upid);
        stack_profile_mapping_append(trace, &row);
    }
    for (RowId id = 0; id < stack_profile_symbol_row_count(other); id++) {
        SymbolRow row = stack_profile_symbol_row(other, id);
        row.symbol_set_id = moved(row.symbol_set_id, symbols);
        row.name = copy_text(merge, row.name);
        row.source_file = copy_text(merge, row.source_file);
        stack_profile_symbol_append(trace, &row);
    }
    for (RowId id = 0; id < stack_profile_frame_row_count(other); id++) {
        FrameRow row = stack_profile_frame_row(other, id);
        row.name = copy_text(merge, row.name);
        row.deobfuscated_name = copy_text(merge, row.deobfuscated_name);
        row.type = copy_text(merge, row.type);
        row.mapping = moved(row.mapping, mappings);
        row.symbol_set_id = moved(row.symbol_set_id, symbols);
        stack_profile_frame_append(trace, &row);
    }
    for (RowId id = 0; id < stack_profile_callsite_row_count(other); id++) {
        CallsiteRow row = stack_profile_callsite_row(other, id);
        row.parent_id = moved(row.parent_id, callsites);
        row.frame_id = moved(row.frame_id, frames);
        stack_profile_callsite_append(trace, &row);
    }
    return callsites;
}

/* A clock that was set back must not put the rows out of order. */
static void copy_samples(Merge *merge)
{
    const Model *other = merge->other;
    RowId callsites = copy_stacks(merge), events = perf_event_row_count(merge->trace);
    for (RowId id = 0; id < perf_event_row_count(other); id++) {
        PerfEventRow row = perf_event_row(other, id);
        row.name = copy_text(merge, row.name);
        row.unit = copy_text(merge, row.unit);
        row.source = copy_text(merge, row.source);
        row.stated_unit = copy_text(merge, row.stated_unit);
        perf_event_append(merge->trace, &row);
    }
    int64_t last = INT64_MIN;
    for (RowId id = 0; id < perf_sample_row_count(other); id++) {
        PerfSampleRow row = perf_sample_row(other, id);
        if (!is_within(merge, row.ts = convert(merge, row.ts)))
            continue;
        last = row.ts = MAX_OF(row.ts, last);
        row.utid = adopt_thread(merge, row.utid);
        row.callsite_id = moved(row.callsite_id, callsites);
        row.perf_session_id = moved(row.perf_session_id, events);
        row.cpu_mode = copy_text(merge, row.cpu_mode);
        row.unwind_error = copy_text(merge, row.unwind_error);
        row.comm = copy_text(merge, row.comm);
        perf_sample_append(merge->trace, &row);
    }
}

static void copy_log(Merge *merge)
{
    int64_t last = INT64_MIN;
    for (RowId id = 0; id < android_logs_row_count(merge->other); id++) {
        AndroidLogRow row = android_logs_row(merge->other, id);
        if (!is_within(merge, row.ts = convert(merge, row.ts)))
            continue;
        last = row.ts = MAX_OF(row.ts, last);
        row.utid = adopt_thread(merge, row.utid);
        row.tag = copy_text(merge, row.tag);
        row.msg = copy_text(merge, row.msg);
        android_logs_append(merge->trace, &row);
    }
}

static bool check_kinds(const Model *trace, const Model *other, Error *err)
{
    bool has_samples = perf_sample_row_count(other) > 0;
    Bytes device = notes_text(trace, METADATA_FINGERPRINT),
          its_device = notes_text(other, METADATA_FINGERPRINT);
    if (!has_samples && android_logs_row_count(other) == 0)
        return error_set(err, ERROR_UNSUPPORTED,
                         "it has no samples and no log\nName the system trace first.");
    if (has_samples ? perf_sample_row_count(trace) : android_logs_row_count(trace))
        return error_set(err, ERROR_UNSUPPORTED, "the trace already has %s",
                         has_samples ? "samples" : "a log");
    return !device.len || !its_device.len || bytes_equal(device, its_device) ||
           error_set(err, ERROR_UNSUPPORTED, "it is from another device than the trace: %.*s",
                     BYTES_ARG(its_device));
}

bool companion_is_welcome(const Model *trace)
{
    return clock_snapshot_row_count(trace) > 0 &&
           (perf_sample_row_count(trace) == 0 || android_logs_row_count(trace) == 0);
}

bool companion_add(Model *trace, const Model *other, Error *err)
{
    bool has_samples = perf_sample_row_count(other) > 0;
    Merge merge = {.arena = arena_new(trace->arena),
                   .trace = trace,
                   .other = other,
                   .bounds = notes_bounds(trace)};
    bool ok = check_kinds(trace, other, err) && relate_clocks(&merge, err) &&
              check_overlap(
                  &merge, has_samples ? perf_sample_table(other) : android_logs_table(other), err);
    if (ok) {
        index_tasks(&merge);
        (has_samples ? copy_samples : copy_log)(&merge);
        store_seal(&trace->store);
    }
    arena_free(merge.arena);
    return ok;
}
