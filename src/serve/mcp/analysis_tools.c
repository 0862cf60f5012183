/* The tools that answer with what the commands of the same names print. */
#include "analysis/compare/comparison.h"
#include "analysis/explain/options.h"
#include "analysis/profile/report.h"
#include "analysis/summary/summary.h"
#include "record/bench/set_comparison.h"
#include "serve/mcp/tool.h"

enum { MOST_TOP = 200, PERCENT = 100 };
enum { DEFAULT_ENTRIES = 20, DEFAULT_FINDINGS = 5, DEFAULT_FUNCTIONS = 25, DEFAULT_CHANGES = 8 };

#define TOP_PARAMETER(description)                                                                 \
    {                                                                                              \
        "top", PARAMETER_INT, description, .least = 1, .most = MOST_TOP                            \
    }
#define APP_PARAMETER(otherwise)                                                                   \
    {                                                                                              \
        "app", PARAMETER_TEXT, "An Android package, a process name or a pid. Default: " otherwise  \
    }
#define TIME_PARAMETERS                                                                            \
    {"start", PARAMETER_TEXT,                                                                      \
     "Only from this long after the recording began: \"1.5s\", \"200ms\""},                        \
    {                                                                                              \
        "end", PARAMETER_TEXT, "Only until this long after the recording began"                    \
    }

static const Model *open_model(ToolCall *call, Arena *arena, const char *name, Error *err)
{
    const OpenRecording *recording = tool_open(call, arena, name, err);
    return recording ? recording->model : NULL;
}

static size_t top_of(const ToolCall *call, int64_t fallback)
{
    return (size_t)tool_int(call, "top", fallback);
}

static bool read_time(const ToolCall *call, const char *name, int64_t *ns, Error *err)
{
    return !tool_has(call, name) ||
           units_parse_duration(bytes_of(tool_text(call, name)), ns, err) ||
           error_wrap(err, "%s", name);
}

static bool read_times(const ToolCall *call, int64_t *start, int64_t *end, Error *err)
{
    return read_time(call, "start", start, err) && read_time(call, "end", end, err) &&
           (!tool_has(call, "end") || *end > *start ||
            error_set(err, ERROR_USAGE, "end must be after start"));
}

static bool answer(const ToolCall *call, const Document *document)
{
    if (document)
        document_write(document, call->out, (OutputStyle){.format = OUTPUT_TABLE});
    return document != NULL;
}

static bool list(ToolCall *call, Error *err)
{
    LibraryEntries entries = {0};
    if (!library_list(call->arena, &entries, err))
        return false;
    if (entries.len == 0) {
        out_text(call->out, "The library is empty. The other tools also take a file's path.\n");
        return true;
    }
    size_t shown = MIN_OF(entries.len, top_of(call, DEFAULT_ENTRIES));
    RowWriter *rows = rows_begin(call->arena, call->out, (OutputStyle){.format = OUTPUT_TABLE},
                                 library_columns, LIBRARY_COLUMN_COUNT);
    for (size_t i = 0; i < shown; i++) {
        Value row[LIBRARY_COLUMN_COUNT];
        library_values(call->arena, &entries.items[i], row);
        if (entries.items[i].state != LIBRARY_COMPLETE)
            row[LIBRARY_COLUMN_KIND] = row[LIBRARY_COLUMN_STATE];
        rows_add(rows, row);
    }
    rows_end(rows);
    if (shown < entries.len)
        out_printf(call->out, "\n%zu older ones are left out.\n", entries.len - shown);
    return true;
}

const Tool list_tool = {
    .name = "list",
    .title = "List recordings",
    .description =
        "Lists the recordings in the user's Sonde library, newest first: id, date, kind, "
        "name, target app, device and length. Give an id to any other tool. Files "
        "elsewhere on disk are not listed, but the other tools take their paths.",
    .parameters = (const Parameter[]){TOP_PARAMETER("How many to list. Default: 20"), {0}},
    .run = list,
};

static bool summarize(ToolCall *call, Error *err)
{
    const Model *model = open_model(call, call->arena, tool_text(call, "recording"), err);
    SummaryOptions options = {.app = tool_text(call, "app"),
                              .rows = top_of(call, SUMMARY_DEFAULT_ROWS)};
    return model && answer(call, summary_of(call->arena, model, &options, err));
}

const Tool summary_tool = {
    .name = "summary",
    .title = "Summarize a recording",
    .description =
        "Shows what a recording holds: its device and length, CPU time by process and "
        "thread, hot functions, frames, launches, longest slices, memory, power, and any "
        "data that was lost. Start here with a recording that you do not know.",
    .parameters = (const Parameter[]){RECORDING_PARAMETER,
                                      WITH_PARAMETER,
                                      APP_PARAMETER("the whole system"),
                                      TOP_PARAMETER("Rows in each ranking. Default: 10"),
                                      {0}},
    .run = summarize,
};

static bool explain(ToolCall *call, Error *err)
{
    ExplainOptions options = {
        .app = tool_text(call, "app"),
        .launches = tool_flag(call, "launch"),
        .has_frame = tool_has(call, "frame"),
        .frame = tool_int(call, "frame", 0),
        .layer = tool_text(call, "layer"),
        .slice = tool_text(call, "slice"),
        .thread = tool_text(call, "thread"),
    };
    if (!read_times(call, &options.start, &options.end, err) ||
        !explain_options_check(&options, err))
        return false;
    const Model *model = open_model(call, call->arena, tool_text(call, "recording"), err);
    const Explanation *found = model ? explanation_find(call->arena, model, &options, err) : NULL;
    return found &&
           answer(call, explanation_document(call->arena, found, top_of(call, DEFAULT_FINDINGS)));
}

const Tool explain_tool = {
    .name = "explain",
    .title = "Explain why an app was slow",
    .description =
        "Says why frames were late, a launch was slow, a thread stalled or memory grew. Findings "
        "come worst first, each with a budget that divides its time among causes, a next step, and "
        "SQL for the query tool that shows the evidence. \"Not tested\" lists what the recording "
        "lacks the data to judge: do not report those as fine. Use this before writing SQL about "
        "slowness. With only a recording it looks at everything; launch, frame, slice, thread, "
        "start and end ask where one part's time went.",
    .parameters =
        (const Parameter[]){
            RECORDING_PARAMETER,
            WITH_PARAMETER,
            APP_PARAMETER("guessed, and the result says which"),
            {"launch", PARAMETER_FLAG, "The budget of each launch, slow or not"},
            {"frame", PARAMETER_INT,
             "The budget of one frame: its id in a finding, which is sonde_frame.frame_id"},
            {"layer", PARAMETER_TEXT, "With frame: the one whose layer's name holds this text"},
            {"slice", PARAMETER_TEXT, "The budget of the slices of this name; * and ? match"},
            {"thread", PARAMETER_TEXT, "The budget of the thread with this name or tid"},
            TIME_PARAMETERS,
            TOP_PARAMETER("Findings to show. Default: 5"),
            {0}},
    .run = explain,
};

static void add_measure(const ToolCall *call, Document *document, const Profile *profile,
                        const ProfileMeasure *measure, const ReportKeys *keys)
{
    enum { FIGURES = 4 };
    const char *name = profile_cstring(profile, measure->name);
    Section *section = document_section(document, name, name);
    document_fact(section, (RowColumn){"weight", "In all", measure->unit},
                  value_int(measure->weight));
    if (measure->is_sampled)
        document_fact(section, (RowColumn){"samples", "Samples", UNIT_COUNT},
                      value_int(measure->samples));
    if (measure->caveat)
        document_note(section, "%s", measure->caveat);

    RowColumn columns[FIGURES + REPORT_KEY_COUNT] = {{"weight", "Self", measure->unit},
                                                     {"share", "Share", UNIT_SHARE},
                                                     {"total_weight", "Total", measure->unit},
                                                     {"total_share", "Share", UNIT_SHARE}};
    for (size_t i = 0; i < keys->len; i++)
        columns[FIGURES + i] = report_key_column(keys->items[i]);
    Sheet *sheet = document_table(section, "rows", NULL, columns, FIGURES + keys->len);
    ReportRows rows = report_rows(call->arena, profile, measure, keys,
                                  tool_flag(call, "children") ? REPORT_BY_TOTAL : REPORT_BY_SELF);
    size_t shown = MIN_OF(rows.len, top_of(call, DEFAULT_FUNCTIONS));
    for (const ReportRow *row = rows.items; shown > 0 && row < rows.items + shown; row++) {
        Value values[FIGURES + REPORT_KEY_COUNT] = {
            value_int(row->weight), value_share((double)row->weight, (double)measure->weight),
            value_int(row->total_weight),
            value_share((double)row->total_weight, (double)measure->weight)};
        for (size_t i = 0; i < keys->len; i++) {
            values[FIGURES + i] = report_key_value(profile, row, keys->items[i]);
            if (keys->items[i] == REPORT_DSO && report_has_key(keys, REPORT_SYMBOL))
                values[FIGURES + i].bytes = bytes_basename(values[FIGURES + i].bytes);
        }
        document_row(sheet, values);
    }
    if (shown < rows.len)
        document_note(section, "%zu lighter rows are left out.", rows.len - shown);
}

static bool report(ToolCall *call, Error *err)
{
    ReportKeys keys = {.items = {REPORT_DSO, REPORT_SYMBOL}, .len = 2};
    ProfileOptions options = {.measure = tool_text(call, "event"),
                              .app = tool_text(call, "app"),
                              .comms = tool_texts(call, "comms"),
                              .libraries = tool_texts(call, "dsos"),
                              .symbols = tool_texts(call, "symbols")};
    if (!read_times(call, &options.start, &options.end, err) ||
        (tool_has(call, "sort") && !report_parse_keys(tool_texts(call, "sort"), &keys, err)))
        return false;
    options.by_line = report_has_key(&keys, REPORT_LINE);
    options.by_address = report_has_key(&keys, REPORT_ADDRESS);
    if (options.by_line && !call->cache->options.symbols.lines)
        return error_set(err, ERROR_USAGE,
                         "source lines need a server that was started as "
                         "`sonde mcp --lines`");
    const Model *model = open_model(call, call->arena, tool_text(call, "recording"), err);
    const Profile *profile = model ? profile_read(call->arena, model, &options, err) : NULL;
    if (!profile)
        return false;
    Document *document = document_new(call->arena);
    for (size_t i = 0; i < profile->measures.len; i++)
        if (profile->measures.items[i].entries.len > 0)
            add_measure(call, document, profile, &profile->measures.items[i], &keys);
    return answer(call, document);
}

const Tool report_tool = {
    .name = "report",
    .title = "Rank a profile's functions",
    .description =
        "Ranks where CPU time or memory went, in a recording that has call stacks: a CPU profile, "
        "a "
        "heap profile or a heap dump. There is one table for each event or heap measure. Self is a "
        "function's own weight, and Total adds that of its callees.",
    .parameters =
        (const Parameter[]){
            RECORDING_PARAMETER,
            WITH_PARAMETER,
            {"sort", PARAMETER_TEXTS,
             "What to group by: process, comm (a thread's name), pid, tid, dso (a library), symbol "
             "(a function), line or address. Default: [\"dso\", \"symbol\"]"},
            {"children", PARAMETER_FLAG, "Order by Total instead of Self"},
            {"event", PARAMETER_TEXT, "Only this event or heap measure, as a table's title has it"},
            APP_PARAMETER("every process"),
            {"comms", PARAMETER_TEXTS, "Only threads with these names; * and ? match"},
            {"dsos", PARAMETER_TEXTS, "Only these libraries, by path or file name"},
            {"symbols", PARAMETER_TEXTS, "Only these functions; * and ? match"},
            TIME_PARAMETERS,
            TOP_PARAMETER("Rows in each table. Default: 25"),
            {0}},
    .run = report,
};

/* `*set` is the set that the other side ended with, or NULL, and becomes this side's. */
static bool add_runs(ToolCall *call, StringList names, Comparison *comparison, Runs *runs,
                     const RunSet **set, Error *err)
{
    const RunSet *other = *set;
    OpenOptions quietly = call->cache->options;
    quietly.monitor = NULL;
    for (size_t i = 0; i < names.len; i++) {
        SetChoice choice;
        if (!run_set_choose(call->arena, names.items[i], &choice, err) ||
            !monitor_continue(call->monitor, err))
            return false;
        *set = choice.set;
        if (choice.set) {
            if (!set_comparison_add_side(call->arena, comparison, runs, choice, other, &quietly,
                                         err))
                return false;
            continue;
        }
        Arena *one = arena_new(call->arena);
        const Model *model = open_model(call, one, names.items[i], err);
        if (!model || !monitor_continue(call->monitor, err))
            return false;
        if (!comparison_add_run(call->arena, comparison, runs, model, err))
            return error_wrap(err, "%s", names.items[i]);
        arena_free(one);
    }
    return true;
}

static bool compare(ToolCall *call, Error *err)
{
    Comparison comparison = {.app = tool_text(call, "app"),
                             .is_system = tool_flag(call, "system"),
                             .holds_same_work = tool_has(call, "per"),
                             .threshold = tool_has(call, "threshold")
                                              ? (double)tool_int(call, "threshold", 0) / PERCENT
                                              : COMPARISON_DEFAULT_THRESHOLD};
    if (comparison.app && comparison.is_system)
        return error_set(err, ERROR_USAGE, "give app or system, not both");
    static const char *const bases[] = {
        [PER_RUN] = "run", [PER_SECOND] = "second", [PER_FRAME] = "frame"};
    while (tool_has(call, "per") && strcmp(bases[comparison.basis], tool_text(call, "per")) != 0)
        if (++comparison.basis == COUNT_OF(bases))
            return error_set(err, ERROR_USAGE, "per must be run, second or frame");
    const RunSet *set = NULL;
    return add_runs(call, tool_texts(call, "before"), &comparison, &comparison.before, &set, err) &&
           add_runs(call, tool_texts(call, "after"), &comparison, &comparison.after, &set, err) &&
           comparison_run(call->arena, &comparison, err) &&
           answer(call,
                  comparison_document(call->arena, &comparison, top_of(call, DEFAULT_CHANGES)));
}

const Tool diff_tool = {
    .name = "diff",
    .title = "Compare recordings",
    .description =
        "Compares recordings from before and after a change. It gives a verdict on the headline "
        "figures, such as frame time, launch time, CPU time and memory, and then the threads, "
        "slices and functions that changed most. Runs differ by chance, so give every run that you "
        "have of each side: with one each, only a large change can be told from noise. A library "
        "entry of the kind bench holds both sides: give ID#before and ID#after.",
    .parameters =
        (const Parameter[]){
            {"before", PARAMETER_TEXTS, "The runs before the change: paths or library ids",
             .is_required = true},
            {"after", PARAMETER_TEXTS, "The runs after the change", .is_required = true},
            APP_PARAMETER("guessed from the first run"),
            {"system", PARAMETER_FLAG, "Compare every process instead of one app"},
            {"per", PARAMETER_TEXT,
             "What sums are divided by: \"run\" (the default), \"second\" or \"frame\""},
            {"threshold", PARAMETER_INT, "The smallest change that counts, in percent. Default: 5",
             .most = 1000},
            TOP_PARAMETER("Rows of each kind. Default: 8"),
            {0}},
    .run = compare,
};
