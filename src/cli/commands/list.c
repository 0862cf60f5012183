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
    const LibraryMeta *meta = &entry->meta;
    bool for_people = call->style.format == OUTPUT_TABLE;
    const char *absent = for_people ? "" : NULL;
    const char *state = library_state_name(entry->state);
    Value row[] = {
        value_string(entry->id),
        value_string(for_people ? local_time(call->arena, entry->created_ns)
                                : library_created_text(call->arena, entry)),
        value_string(for_people && entry->state != LIBRARY_COMPLETE ? state : meta->kind),
        value_string(meta->name ? meta->name : absent),
        value_string(meta->target ? meta->target : absent),
        value_string(meta->device ? meta->device : absent),
        meta->duration_ns ? value_int(meta->duration_ns) : value_string(absent),
        value_int((int64_t)entry->bytes),
        value_string(state),
        value_string(entry->path),
        value_string(meta->command),
    };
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
    bool is_narrow = call->style.width && call->style.width < WIDE_TERMINAL;
    const RowColumn columns[] = {
        {"id"},
        {"created"},
        {"kind"},
        {"name"},
        {"target"},
        {"device", is_narrow ? "" : NULL},
        {"duration_ns", is_narrow ? "" : "duration", UNIT_NS},
        {"bytes", "size", UNIT_BYTES},
        {"state", ""},
        {"path", ""},
        {"command", ""},
    };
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
