#include "analysis/facts/outcome.h"
#include "base/clock.h"
#include "base/hash.h"
#include "cli/options/open_options.h"
#include "cli/options/trend_options.h"
#include "codec/escape.h"
#include "trend/measure.h"

static const Option OPTIONS[] = {
    {"commit", 0, OPTION_TEXT, "ID", "What was built; its runs make one point"},
    {"time", 0, OPTION_TEXT, "TIME", "When, as ISO 8601 or seconds since 1970 (default: now)"},
    {"run", 0, OPTION_TEXT, "ID", "Tells this run from another with the very same figures"},
    {"value", 0, OPTION_TEXT, "NAME=NUMBER", "A figure of your own: 412, 16.7ms or 64MiB"},
    {"sql", 0, OPTION_TEXT, "SQL", "Each number that this query gives is a figure"},
    {"sql-file", 0, OPTION_TEXT, "FILE", "The same, from a file"},
    {"higher-is-better", 0, OPTION_TEXT, "PATTERN", "For figures such as frames a second"},
    {"lower-is-better", 0, OPTION_TEXT, "PATTERN", "For a plain number whose name does not tell"},
    {"watch", 0, OPTION_TEXT, "FUNCTION", "Keep this one however small; * stands for anything"},
    {"keep", 0, OPTION_INT, "N", "Keep this many functions, slices and so on (default: 50)"},
    {"per", 0, OPTION_CHOICE, "run|second|frame", "What sums are divided by (default: run)"},
    {"app", 'a', OPTION_TEXT, "APP", "Only this package, process name or pid"},
    {"no-stacks", 0, OPTION_FLAG, NULL, "Do not keep the call tree for flame graphs"},
    {"allow-failed", 0, OPTION_FLAG, NULL, "Take a run that crashed, failed or was cut short"},
    {"flush", 0, OPTION_FLAG, NULL, "Only send the runs kept from failed uploads"},
    {0},
};

static bool read_measure_options(const Invocation *call, MeasureOptions *options, Error *err)
{
    *options = (MeasureOptions){.app = option_text(call, "app", NULL),
                                .basis = (FigureBasis)option_int(call, "per", PER_RUN),
                                .keep = (size_t)option_int(call, "keep", RUN_DEFAULT_KEEP),
                                .watch = option_all(call, "watch"),
                                .without_stacks = option_given(call, "no-stacks"),
                                .monitor = call->monitor};
    StringList texts = option_all(call, "sql"), files = option_all(call, "sql-file");
    for (size_t i = 0; i < texts.len; i++)
        VEC_PUSH(call->arena, &options->queries, (SqlScript){bytes_of(texts.items[i])});
    for (size_t i = 0; i < files.len; i++) {
        SqlScript script = {.name = files.items[i]};
        if (!trend_options_read_file(call, script.name, &script.text, err))
            return false;
        VEC_PUSH(call->arena, &options->queries, script);
    }
    return true;
}

static bool add_recording(const Invocation *call, const char *name, Run *run, uint64_t *identity,
                          Error *err)
{
    MeasureOptions options;
    if (!read_measure_options(call, &options, err))
        return false;
    OpenOptions opening = open_options_read(call);
    Arena *scratch = arena_new(call->arena);
    const Model *model = recording_open(scratch, name, &opening, err);
    bool takes_any = option_given(call, "allow-failed");
    bool ok = model && (takes_any || outcome_check(scratch, model, options.app, err)) &&
              measure_recording(call->arena, model, &options, run, identity, err);
    if (model && !ok)
        (void)error_wrap(err, "%s", name);
    arena_free(scratch);
    return ok;
}

static bool mark_direction(const Invocation *call, const char *option, Direction direction,
                           Run *run, Error *err)
{
    StringList patterns = option_all(call, option);
    for (size_t p = 0; p < patterns.len; p++) {
        bool used = false;
        for (size_t i = 0; i < run->figures.len; i++) {
            FigureName *figure = &run->figures.items[i].figure;
            if (!run_figure_matches(figure, patterns.items[p]))
                continue;
            if (figure->direction != DIRECTION_UNKNOWN && figure->direction != direction)
                return error_set(err, ERROR_USAGE, "higher and lower cannot both be better for %s",
                                 figure->name);
            figure->direction = direction;
            used = true;
        }
        if (!used)
            return error_set(err, ERROR_USAGE, "no figure matches --%s %s", option,
                             patterns.items[p]);
    }
    return true;
}

/* `recording` may be NULL. */
static bool make_run(const Invocation *call, const char *recording, Run *run, Error *err)
{
    Arena *arena = call->arena;
    *run = (Run){.series = option_text(call, "series", ""),
                 .labels = trend_options_labels(call, err),
                 .commit = option_text(call, "commit", ""),
                 .time = clock_wall() / NS_PER_SECOND,
                 .keep = MIN_OF(option_int(call, "keep", RUN_DEFAULT_KEEP), RUN_MOST_FIGURES),
                 .naming = RUN_NAMING_FIRST};
    const char *time = option_text(call, "time", NULL);
    if (!run->labels || (time && !names_parse_time(bytes_of(time), &run->time, err)))
        return false;
    StringList values = option_all(call, "value");
    for (size_t i = 0; i < values.len; i++)
        if (!measure_add_value(arena, values.items[i], run, err))
            return false;
    uint64_t typed = run_hash_figures(run), recorded = 0;
    if (recording && !add_recording(call, recording, run, &recorded, err))
        return false;

    /* Bare values with no commit may well be the same next time, and are then another run. */
    const char *id = option_text(call, "run", NULL);
    if (!time && !recording && !id && !*run->commit)
        typed += (uint64_t)clock_wall();
    run_make_key(arena, run, hash_combine(typed + recorded, hash_bytes(bytes_of(id))),
                 time != NULL);
    return mark_direction(call, "higher-is-better", DIRECTION_HIGHER, run, err) &&
           mark_direction(call, "lower-is-better", DIRECTION_LOWER, run, err);
}

/* It is checked here as the server will, so that a mistake is not kept for later. */
static bool encode_run(Arena *arena, const Run *run, Bytes *text, Error *err)
{
    JsonWriter json = {out_to_memory(arena)};
    run_write(arena, run, &json);
    *text = out_contents(json.out);
    const json_t *message = message_parse(arena, *text, err);
    Run checked;
    return message && run_read(arena, message, &checked, err);
}

static void print_results(Invocation *call, const Run *runs, const json_t **answers, size_t count)
{
    static const RowColumn COLUMNS[] = {{"series"}, {"commit"}, {"run"}, {"figures"}, {"added"}};
    bool as_rows = call->style.format != OUTPUT_TABLE;
    RowWriter *rows =
        as_rows ? rows_begin(call->arena, call->out, call->style, COLUMNS, COUNT_OF(COLUMNS))
                : NULL;
    for (size_t i = 0; i < count; i++) {
        bool added = json_is_true(json_object_get(answers[i], "added"));
        double id = message_number(answers[i], "run");
        size_t figures = runs[i].figures.len;
        if (rows) {
            rows_add(rows, (Value[]){value_string(runs[i].series), value_string(runs[i].commit),
                                     value_int((int64_t)id), value_int((int64_t)figures),
                                     value_bool(added)});
            continue;
        }
        out_printf(call->out, "%s run %.0f of ", added ? "Stored" : "Already stored as", id);
        escape_terminal(call->out, bytes_of(runs[i].series));
        size_t more = added ? figures : (size_t)message_number(answers[i], "figures_added");
        if (more > 0)
            out_printf(call->out, ", %s %zu figure%s", added ? "with" : "which gains", more,
                       more == 1 ? "" : "s");
        out_text(call->out, ".\n");
    }
    if (rows)
        rows_end(rows);
}

static bool check_usage(const Invocation *call, Error *err)
{
    bool has_figures = call->arguments.len > 0 || option_given(call, "value");
    if (option_given(call, "flush"))
        return !has_figures || error_set(err, ERROR_USAGE, "--flush adds nothing new");
    if (!*option_text(call, "series", ""))
        return error_set(err, ERROR_USAGE, "which series?\nName it, as in --series nightly.");
    if (call->arguments.len == 0 && (option_given(call, "sql") || option_given(call, "sql-file")))
        return error_set(err, ERROR_USAGE, "SQL needs a recording to run on");
    return has_figures ||
           error_set(err, ERROR_USAGE, "nothing to add\nGive a recording, or --value NAME=NUMBER.");
}

static bool run(Invocation *call, Error *err)
{
    const char *db, *server;
    if (!check_usage(call, err) || !trend_options_source(call, &db, &server, err))
        return false;
    size_t count = option_given(call, "flush") ? 0 : MAX_OF(call->arguments.len, 1);
    Run *runs = ARENA_ARRAY(call->arena, Run, count);
    Bytes *texts = ARENA_ARRAY(call->arena, Bytes, count);
    const json_t **answers = ARENA_ARRAY(call->arena, const json_t *, count);
    for (size_t i = 0; i < count; i++)
        if (!make_run(call, call->arguments.len ? call->arguments.items[i] : NULL, &runs[i], err) ||
            !encode_run(call->arena, &runs[i], &texts[i], err))
            return false;
    Client client;
    if (!trend_options_connect(call, count > 0, &client, err) ||
        !client_add_runs(&client, texts, count, answers, err))
        return false;
    print_results(call, runs, answers, count);
    return true;
}

const Command trend_add_command = {
    .name = "trend add",
    .group = GROUP_WATCH,
    .summary = "Store a recording's figures, or your own, under a series",
    .usage = "--db FILE|--server URL --series NAME [RECORDING...] [options]",
    .description = "Each recording is one run. Adding the same run again changes nothing.\n"
                   "A run that cannot be uploaded is kept, and sent with the next.",
    .examples = "sonde trend add --db perf.db --series nightly --commit 1a2b3c perf.data\n"
                "sonde trend add --db perf.db --series size --commit 1a2b3c --value apk=41MiB\n"
                "sonde trend add --server https://perf.example.com --series scroll "
                "--label device=pixel8 --commit 1a2b3c --per frame last",
    .options = {trend_source_options, trend_series_options, OPTIONS, format_options, open_options,
                symbol_options},
    .max_arguments = COMMAND_ANY_NUMBER,
    .imply = trend_options_imply,
    .run = run,
};
