#include <time.h>

#include "base/clock.h"
#include "cli/command.h"
#include "library/library.h"

static const Option OPTIONS[] = {
    {"last", 'n', OPTION_INT, "N", "Only the newest N", .least = 1},
    {0},
};

enum { WIDE_TERMINAL = 110 };

static const char *local_time(Arena *arena, int64_t ns)
{
    time_t seconds = ns / NS_PER_SECOND;
    struct tm local;
    char text[32] = "";
    if (localtime_r(&seconds, &local))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M", &local);
    return arena_cstring(arena, bytes_of(text));
}

static void add_entry(const Invocation *call, RowWriter *rows, const LibraryEntry *entry)
{
    Value row[LIBRARY_COLUMN_COUNT];
    library_values(call->arena, entry, row);
    if (call->style.format == OUTPUT_TABLE) {
        row[LIBRARY_COLUMN_CREATED] = value_string(local_time(call->arena, entry->created_ns));
        if (entry->state != LIBRARY_COMPLETE)
            row[LIBRARY_COLUMN_KIND] = row[LIBRARY_COLUMN_STATE];
        for (size_t i = 0; i < LIBRARY_COLUMN_COUNT; i++)
            row[i] = row[i].type == VALUE_NULL ? value_string("") : row[i];
    }
    rows_add(rows, row);
}

static bool run(Invocation *call, Error *err)
{
    int64_t last = option_int(call, "last", INT64_MAX);
    LibraryEntries entries = {0};
    if (!library_list(call->arena, &entries, err))
        return false;
    if (entries.len == 0 && call->style.format == OUTPUT_TABLE) {
        monitor_info(call->monitor, "The library is empty. Record without -o, or add a file with "
                                    "`sonde import`.");
        return true;
    }
    RowColumn columns[LIBRARY_COLUMN_COUNT];
    memcpy(columns, library_columns, sizeof columns);
    if (call->style.width && call->style.width < WIDE_TERMINAL)
        columns[LIBRARY_COLUMN_DEVICE].label = columns[LIBRARY_COLUMN_DURATION].label = "";
    RowWriter *rows = rows_begin(call->arena, call->out, call->style, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN_OF(entries.len, (size_t)last); i++)
        add_entry(call, rows, &entries.items[i]);
    rows_end(rows);
    return true;
}

const Command list_command = {
    .name = "list",
    .group = GROUP_KEEP,
    .summary = "List the recordings in the library, newest first",
    .usage = "[options]",
    .description = "Any command takes an id, the start of one, a name or `last` for a recording.\n"
                   "JSON and CSV hold every column, with each one's state, path and command.",
    .examples = "sonde list -n 5\nsonde list --format json",
    .options = {OPTIONS, format_options},
    .run = run,
};
