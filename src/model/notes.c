#include "model/notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"
#include "model/stats.h"

/* Metadata is searched row by row, so repeated values may not grow it without end. */
enum { MAX_APPENDED_ROWS = 4096 };

static RowId find_metadata(const Model *model, const char *name)
{
    StrId wanted = model_find(model, name);
    for (RowId row = 0; wanted.index && row < metadata_row_count(model); row++)
        if (str_same(metadata_name(model, row), wanted))
            return row;
    return NO_ROW;
}

static RowId add_metadata(Model *model, const char *name, const char *key_type)
{
    MetadataRow row = metadata_blank();
    row.name = model_intern_cstring(model, name);
    row.key_type = model_intern_cstring(model, key_type);
    return metadata_append(model, &row);
}

static RowId single_metadata(Model *model, const char *name)
{
    RowId row = find_metadata(model, name);
    return row != NO_ROW ? row : add_metadata(model, name, "single");
}

void notes_set_int(Model *model, const char *name, int64_t value)
{
    metadata_set_int_value(model, single_metadata(model, name), value);
}

void notes_set_text(Model *model, const char *name, Bytes value)
{
    StrId text = model_intern(model, value);
    metadata_set_str_value(model, single_metadata(model, name), text);
}

void notes_append_int(Model *model, const char *name, int64_t value)
{
    if (metadata_row_count(model) < MAX_APPENDED_ROWS)
        metadata_set_int_value(model, add_metadata(model, name, "multi"), value);
}

void notes_append_text(Model *model, const char *name, Bytes value)
{
    if (metadata_row_count(model) >= MAX_APPENDED_ROWS)
        return;
    StrId text = model_intern(model, value);
    metadata_set_str_value(model, add_metadata(model, name, "multi"), text);
}

int64_t notes_int(const Model *model, const char *name, int64_t fallback)
{
    RowId row = find_metadata(model, name);
    int64_t value = row == NO_ROW ? CELL_NULL : metadata_int_value(model, row);
    return value == CELL_NULL ? fallback : value;
}

Bytes notes_text(const Model *model, const char *name)
{
    RowId row = find_metadata(model, name);
    return model_text(model, row == NO_ROW ? NO_STR : metadata_str_value(model, row));
}

TimeSpan notes_bounds(const Model *model)
{
    return (TimeSpan){notes_int(model, METADATA_START_TS, 0), notes_int(model, METADATA_END_TS, 0)};
}

void notes_cover(Model *model, TimeSpan span)
{
    if (span.start > span.end)
        return;
    int64_t start = notes_int(model, METADATA_START_TS, span.start);
    int64_t end = notes_int(model, METADATA_END_TS, span.end);
    notes_set_int(model, METADATA_START_TS, MIN_OF(start, span.start));
    notes_set_int(model, METADATA_END_TS, MAX_OF(end, span.end));
}

#define NO_DURATION SIZE_MAX

typedef struct {
    TableId table;
    size_t ts, dur;
} TimedTable;

static void cover_block(const Table *table, const TimedTable *timed, RowId first, TimeSpan *span)
{
    const Block *starts = &table->columns[timed->ts][first >> BLOCK_SHIFT];
    const Block *durations =
        timed->dur == NO_DURATION ? NULL : &table->columns[timed->dur][first >> BLOCK_SHIFT];
    int64_t latest;
    if (!__builtin_add_overflow(starts->max, durations ? MAX_OF(durations->max, 0) : 0, &latest) &&
        starts->min >= span->start && latest <= span->end)
        return;

    for (size_t i = 0; i < MIN_OF(table->row_count - first, (RowId)BLOCK_ROWS); i++) {
        int64_t ts = block_get(starts, i), dur = durations ? block_get(durations, i) : 0;
        if (ts == CELL_NULL)
            continue;
        int64_t end = wrapping_add(ts, MAX_OF(dur, 0));
        span->start = MIN_OF(span->start, ts);
        span->end = MAX_OF(span->end, MAX_OF(ts, end));
    }
}

void notes_cover_tables(Model *model)
{
    static const TimedTable timed_tables[] = {
        {TABLE_sched, sched_column_ts, sched_column_dur},
        {TABLE_thread_state, thread_state_column_ts, thread_state_column_dur},
        {TABLE_slice, slice_column_ts, slice_column_dur},
        {TABLE_counter, counter_column_ts, NO_DURATION},
        {TABLE_track_state, track_state_column_ts, track_state_column_dur},
        {TABLE_android_logs, android_logs_column_ts, NO_DURATION},
        {TABLE_perf_sample, perf_sample_column_ts, NO_DURATION},
        {TABLE_heap_profile_allocation, heap_profile_allocation_column_ts, NO_DURATION},
        {TABLE_heap_graph_object, heap_graph_object_column_graph_sample_ts, NO_DURATION},
    };
    TimeSpan span = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(timed_tables); i++) {
        const Table *table = &model->store.tables[timed_tables[i].table];
        if (table->row_count == 0)
            continue;
        /* With both ends known, nearly every block between them is skipped. */
        RowId last = (table->row_count - 1) / BLOCK_ROWS * BLOCK_ROWS;
        cover_block(table, &timed_tables[i], last, &span);
        for (RowId first = 0; first < last; first += BLOCK_ROWS)
            cover_block(table, &timed_tables[i], first, &span);
    }
    notes_cover(model, span);
}

static void add_warning(Model *model, const char *format, va_list args)
{
    if (warning_row_count(model) >= NOTES_MAX_WARNINGS)
        return;
    char text[ERROR_MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, args);

    WarningRow warning = {model_intern_cstring(model, text)};
    for (RowId row = 0; row < warning_row_count(model); row++)
        if (str_same(warning_message(model, row), warning.message))
            return;
    warning_append(model, &warning);
}

void notes_warn(Model *model, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_warning(model, format, args);
    va_end(args);
}

void notes_warn_cut_short(Model *model, const char *format, ...)
{
    stats_add(model, &stat_unfinished_recording, 1);
    va_list args;
    va_start(args, format);
    add_warning(model, format, args);
    va_end(args);
}

void notes_warn_unread(Model *model, uint64_t size)
{
    if (size)
        notes_warn(model,
                   "%llu bytes follow the end of the recording, and were not read\n"
                   "If files were joined with cat, give them as separate arguments instead.",
                   (unsigned long long)size);
}
