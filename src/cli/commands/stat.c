#include "base/clock.h"
#include "cli/options/target_options.h"
#include "cli/terminal.h"

static const Option OPTIONS[] = {
    {"event", 'e', OPTION_TEXT, "EVENT,...",
     "What to count (default: time, faults, cycles and more)"},
    {"list", 0, OPTION_FLAG, NULL, "Show the events that can be counted"},
    {"output", 'o', OPTION_OUTPUT, "FILE",
     "Write the counts here, apart from the command's output"},
    {0},
};

/* An event that reads best against another. */
static const struct {
    const char *event, *base, *format;
    double scale;
} ratios[] = {
    {"instructions", "cpu-cycles", "%.2f per cycle", 1},
    {"instructions", "cycles", "%.2f per cycle", 1},
    {"branch-misses", "branch-instructions", "%.2f%% of branches", 100},
    {"branch-misses", "branches", "%.2f%% of branches", 100},
    {"cache-misses", "cache-references", "%.2f%% of references", 100},
    {"L1-dcache-load-misses", "L1-dcache-loads", "%.2f%% of loads", 100},
    {"LLC-load-misses", "LLC-loads", "%.2f%% of loads", 100},
};

/* The row of `base` with the same modifier, such as ":u". */
static const HostCount *find_base(const HostCounts *counts, const char *base, Bytes modifier)
{
    for (size_t i = 0; i < counts->rows.len; i++) {
        Bytes name = bytes_of(counts->rows.items[i].event);
        if (bytes_eat(&name, base) && bytes_equal(name, modifier) && counts->rows.items[i].count)
            return &counts->rows.items[i];
    }
    return NULL;
}

static const char *remark(Arena *arena, const HostCounts *counts, const HostCount *row)
{
    if (!row->supported)
        return "not supported here";
    if (row->counted == 0)
        return "never got a counter";
    if (row->is_time && counts->elapsed_ns)
        return arena_printf(arena, "%.2f CPUs busy",
                            (double)row->count / (double)counts->elapsed_ns);
    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        Bytes modifier = bytes_of(row->event);
        const HostCount *base = bytes_eat(&modifier, ratios[i].event)
                                    ? find_base(counts, ratios[i].base, modifier)
                                    : NULL;
        if (base)
            return arena_printf(arena, ratios[i].format,
                                ratios[i].scale * (double)row->count / (double)base->count);
    }
    return NULL;
}

/* Rows differ in unit, so a table gets its counts as text. */
static Value amount(const Invocation *call, Unit unit, uint64_t count)
{
    if (call->style.format != OUTPUT_TABLE)
        return value_int((int64_t)count);
    return value_string(arena_printf(call->arena, "%14s", units_format(unit, (double)count).text));
}

static void write_counts(const Invocation *call, Out *out, const HostCounts *counts)
{
    static const RowColumn columns[] = {
        {"event", "Event"},
        {"count", "         Count"},
        {"unit", ""},
        {"per_second", "Per second", UNIT_COUNT},
        {"counted", "Counted", UNIT_SHARE},
        {"note", "Note"},
    };
    double seconds = (double)counts->elapsed_ns / NS_PER_SECOND;
    RowWriter *rows = rows_begin(call->arena, out, call->style, columns, COUNT_OF(columns));
    for (size_t i = 0; i < counts->rows.len; i++) {
        const HostCount *row = &counts->rows.items[i];
        Unit unit = row->is_time ? UNIT_NS : UNIT_COUNT;
        bool known = row->supported && row->counted > 0;
        rows_add(rows, (Value[]){value_string(row->event),
                                 known ? amount(call, unit, row->count) : value_null(),
                                 value_string(units_name(unit)),
                                 known && !row->is_time ? value_share((double)row->count, seconds)
                                                        : value_null(),
                                 row->supported ? value_real(row->counted) : value_null(),
                                 value_string(remark(call->arena, counts, row))});
    }
    rows_add(rows,
             (Value[]){value_string("elapsed"), amount(call, UNIT_NS, (uint64_t)counts->elapsed_ns),
                       value_string(units_name(UNIT_NS)), value_null(), value_null(),
                       value_null()});
    rows_end(rows);
}

static bool count_events(Invocation *call, const RecordRequest *request, Out *out, Error *err)
{
    terminal_catch_interrupts();
    RecordResult result;
    if (!record_run(call->arena, request, call->monitor, &result, err))
        return false;
    write_counts(call, out, &result.counts);
    return true;
}

static bool list_events(Invocation *call, const RecordRequest *request, Out *out, Error *err)
{
    HostEvents events = {0};
    if (!record_list_events(call->arena, request, call->monitor, &events, err))
        return false;
    static const RowColumn columns[] = {{"event", "Event"}, {"kind", "Kind"}};
    RowWriter *rows = rows_begin(call->arena, out, call->style, columns, COUNT_OF(columns));
    for (size_t i = 0; i < events.len; i++)
        rows_add(rows,
                 (Value[]){value_string(events.items[i].name), value_string(events.items[i].kind)});
    rows_end(rows);
    return true;
}

static bool run(Invocation *call, Error *err)
{
    RecordRequest request = {.kind = RECORD_COUNTS, .perf.events = option_split(call, "event")};
    if (!target_options_read(call, &request, err))
        return false;
    const char *path = option_text(call, "output", NULL);
    Out *out = path ? out_to_file(call->arena, path, err) : call->out;
    if (path)
        call->style = (OutputStyle){.format = call->style.format};
    return out &&
           (option_given(call, "list") ? list_events : count_events)(call, &request, out, err) &&
           (!path || out_finish(out, err));
}

const Command stat_command = {
    .name = "stat",
    .group = GROUP_RECORD,
    .summary = "Count cycles, faults, tracepoints and other events",
    .usage = "[options] (-- COMMAND... | -p PID | --app PACKAGE | --system | --list)",
    .description =
        "Where events outnumber the hardware's counters they take turns, and each count\n"
        "is scaled up from the share of the time shown under Counted. An event's name\n"
        "may end in :u for user space only or :k for the kernel only.",
    .examples = "sonde stat -- ./my-program\n"
                "sonde stat -e page-faults,sched:sched_switch -p 1234 --duration 5\n"
                "sonde stat --app com.example.app --duration 10\n"
                "sonde stat --list",
    .options = {OPTIONS, target_options, process_options, simpleperf_options, format_options},
    .takes_program = true,
    .run = run,
};
