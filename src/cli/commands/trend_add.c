#include "analysis/facts/outcome.h"
#include "analysis/reports/stated.h"
#include "base/clock.h"
#include "base/hash.h"
#include "cli/options/open_options.h"
#include "cli/options/trend_options.h"
#include "cli/print/trend_text.h"
#include "codec/escape.h"
#include "model/notes.h"
#include "record/bench/set_figures.h"
#include "trend/choices.h"
#include "trend/measure.h"
#include "trend/names.h"
#include "trend/targets.h"

static const Option OPTIONS[] = {
    {"commit", 0, OPTION_TEXT, "ID", "What was built; its runs make one point"},
    {"time", 0, OPTION_TEXT, "TIME", "When, as ISO 8601 or seconds since 1970 (default: now)"},
    {"run", 0, OPTION_TEXT, "ID", "Tells this run from another with the very same figures"},
    {"value", 0, OPTION_TEXT, "NAME=NUMBER", "A figure of your own: 412, 16.7ms or 64MiB"},
    {"sql", 0, OPTION_TEXT, "SQL", "Each number that this query gives is a figure"},
    {"sql-file", 0, OPTION_TEXT, "FILE", "The same, from a file"},
    {"higher-is-better", 0, OPTION_TEXT, "PATTERN", "For figures such as frames a second"},
    {"lower-is-better", 0, OPTION_TEXT, "PATTERN", "For a plain number whose name does not tell"},
    {"watch", 0, OPTION_TEXT, "PATTERN", "Keep this figure however small; * stands for anything"},
    {"keep", 0, OPTION_INT, "N", "Keep this many functions, slices and so on (default: 50)"},
    {"per", 0, OPTION_CHOICE, "run|second|frame", "What sums are divided by (default: run)"},
    {"app", 'a', OPTION_TEXT, "APP", "The package, process name or pid that a new series measures"},
    {"system", 0, OPTION_FLAG, NULL, "Every process, without guessing an app"},
    {"no-stacks", 0, OPTION_FLAG, NULL, "Do not keep the call tree for flame graphs"},
    {"allow-failed", 0, OPTION_FLAG, NULL, "Take a run that crashed, failed or was cut short"},
    {"flush", 0, OPTION_FLAG, NULL, "Only send the runs kept from failed uploads"},
    {0},
};

/* What the recordings of one command share. */
typedef struct {
    const Invocation *call;
    Run typed; /* All of a run that does not come from a recording. */
    MeasureOptions measuring;
    TargetRequest request;
    Scope scope; /* Of the series. In a new one, the first recording decides. */
    Client client;
    Error server_failure;
    VEC(Bytes) texts;  /* The runs to send. */
    StringList series; /* Of each. */
} Adding;

static bool read_measure_options(const Invocation *call, MeasureOptions *options, Error *err)
{
    *options = (MeasureOptions){.basis = (FigureBasis)option_int(call, "per", PER_RUN),
                                .keep = (size_t)option_int(call, "keep", RUN_DEFAULT_KEEP),
                                .watch = option_all(call, "watch"),
                                .allows_losses = option_given(call, "allow-failed"),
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

static bool read_typed(const Invocation *call, Run *run, Error *err)
{
    *run = (Run){.series = option_text(call, "series", ""),
                 .labels = trend_options_labels(call, err),
                 .commit = option_text(call, "commit", ""),
                 .time = clock_wall() / NS_PER_SECOND,
                 .keep = MIN_OF(option_int(call, "keep", RUN_DEFAULT_KEEP), RUN_MOST_FIGURES),
                 .naming = RUN_NAMING};
    const char *time = option_text(call, "time", NULL);
    if (!run->labels || (time && !names_parse_time(bytes_of(time), &run->time, err)))
        return false;
    StringList values = option_all(call, "value");
    for (size_t i = 0; i < values.len; i++)
        if (!measure_add_value(call->arena, values.items[i], run, err))
            return false;
    return true;
}

/* `model` may be NULL. The run is checked as the server will, so that a mistake is not kept. */
static bool encode_run(const Adding *adding, const Model *model, const MeasureOptions *measuring,
                       Scope scope, Bytes *text, Error *err)
{
    const Invocation *call = adding->call;
    Arena *arena = call->arena;
    Run run = adding->typed;
    run.scope = scope;
    memset(&run.figures, 0, sizeof run.figures);
    for (size_t i = 0; i < adding->typed.figures.len; i++)
        VEC_PUSH(arena, &run.figures, adding->typed.figures.items[i]);
    uint64_t typed = run_hash_figures(&run), recorded = 0;
    bool is_measured = model || (measuring && measuring->iteration);
    if (is_measured && !measure_recording(arena, model, measuring, &run, &recorded, err))
        return false;

    /* Bare values with no commit may well be the same next time, and are then another run. */
    const char *id = option_text(call, "run", NULL);
    bool is_timed = option_given(call, "time");
    if (!is_timed && !is_measured && !id && !*run.commit)
        typed += (uint64_t)clock_wall();
    run_make_key(arena, &run, hash_combine(typed + recorded, hash_bytes(bytes_of(id))), is_timed);
    if (!mark_direction(call, "higher-is-better", DIRECTION_HIGHER, &run, err) ||
        !mark_direction(call, "lower-is-better", DIRECTION_LOWER, &run, err))
        return false;

    JsonWriter json = {out_to_memory(arena)};
    run_write(arena, &run, &json);
    *text = out_contents(json.out);
    const json_t *message = message_parse(arena, *text, err);
    return message && run_read(arena, message, &run, err);
}

/* A benchmark that hung, was cancelled or ended before its children did less work, and would look
 * fast. */
static bool check_outcome(const Invocation *call, const Model *model, const char *app, Error *err)
{
    if (option_given(call, "allow-failed"))
        return true;
    Outcome outcome = outcome_of(call->arena, model, app);
    if (!option_given(call, "per") && outcome.kind != OUTCOME_FAILED && outcome.left_running)
        return error_set(err, ERROR_UNSUPPORTED,
                         "the command left %s running, so its sums may be too low\n"
                         "Record it with --wait-children. If that is a daemon, add --per run.",
                         outcome.left_running);
    if (!option_given(call, "per") && outcome.was_stopped)
        return error_set(err, ERROR_UNSUPPORTED,
                         "the command was stopped before it ended, so its sums may be too low\n"
                         "If it is meant to run until stopped, add --per second, or --per run for "
                         "recordings of one length.");
    return outcome_check(call->arena, model, app, err);
}

static bool encode_targets(Adding *adding, const Model *model, Bytes *text, Error *err)
{
    const Invocation *call = adding->call;
    Targets targets;
    if (!targets_find(call->arena, model, &adding->request, &targets, err))
        return false;
    bool is_given = adding->request.app || adding->request.is_system;
    /* A series from before scopes were stored need not measure what would be guessed today. */
    bool needs_first = is_given || !adding->request.of_series;
    VEC(Bytes) runs = {0};
    for (size_t i = 0; i < targets.all.len; i++) {
        const Target *target = &targets.all.items[i];
        MeasureOptions measuring = adding->measuring;
        measuring.app = target->selector;
        measuring.monitor = i == 0 ? call->monitor : NULL;
        Error of_another, *own = i == 0 ? err : &of_another;
        bool has_ended_well = check_outcome(call, model, target->selector, own);
        if (has_ended_well && encode_run(adding, model, &measuring, target->scope, text, own))
            VEC_PUSH(call->arena, &runs, *text);
        else if (i == 0 && (needs_first || !has_ended_well))
            return false;
    }
    if (runs.len == 0)
        return false;
    if (targets.remark)
        monitor_info(call->monitor, "%s", targets.remark);
    if (adding->request.of_series && adding->scope.kind == SCOPE_NONE)
        adding->scope = targets.all.items[0].scope;
    *text = targets.all.len == 1 ? runs.items[0]
                                 : choices_join(call->arena, runs.items, runs.len, is_given);
    return true;
}

static void queue_run(Adding *adding, const char *series, Bytes text)
{
    VEC_PUSH(adding->call->arena, &adding->texts, text);
    VEC_PUSH(adding->call->arena, &adding->series, series);
}

/* A label cannot hold a comma. */
static const char *labels_with_device(const Adding *adding, const Model *model, Error *err)
{
    Arena *arena = adding->call->arena;
    Bytes device = notes_text(model, METADATA_DEVICE);
    if (device.len == 0 || names_have_labels(adding->typed.labels, "device=*"))
        return adding->typed.labels;
    StringList pairs = {0};
    for (Bytes rest = bytes_of(adding->typed.labels); rest.len;)
        VEC_PUSH(arena, &pairs, arena_cstring(arena, bytes_cut(&rest, ',')));
    VEC_PUSH(arena, &pairs,
             arena_printf(arena, "device=%.*s",
                          BYTES_ARG(bytes_take(device, bytes_find_byte(device, ',')))));
    return names_join_labels(arena, pairs, err);
}

/* Each benchmark is a series, and each of its iterations a run. */
static bool encode_benchmarks(Adding *adding, const Model *model, BenchmarkRuns runs, Error *err)
{
    Adding one = *adding;
    if (!(one.typed.labels = labels_with_device(adding, model, err)))
        return false;
    for (size_t i = 0; i < runs.len; i++) {
        Bytes text;
        one.typed.series = arena_printf(adding->call->arena, "%s/%s", adding->typed.series,
                                        runs.items[i].benchmark);
        one.measuring.iteration = &runs.items[i];
        if (!encode_run(&one, model, &one.measuring, (Scope){.kind = SCOPE_RECORDING}, &text, err))
            return false;
        queue_run(adding, one.typed.series, text);
    }
    return true;
}

static bool encode_model(Adding *adding, const Model *model, Error *err)
{
    BenchmarkRuns iterations = stated_benchmark_runs(adding->call->arena, model, true);
    if (iterations.len)
        return check_outcome(adding->call, model, NULL, err) &&
               encode_benchmarks(adding, model, iterations, err);
    Bytes text;
    if (!encode_targets(adding, model, &text, err))
        return false;
    queue_run(adding, adding->typed.series, text);
    return true;
}

static bool encode_set_run(Arena *scratch, Adding *adding, SetChoice choice, size_t index,
                           Scope scope, Error *err)
{
    const SetRun *run = &choice.side->runs.items[index];
    if (run->failure && !option_given(adding->call, "allow-failed"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s, so it may look faster than it is\nTo take it, add --allow-failed.",
                         run->failure);
    if (run->left_processes && !option_given(adding->call, "per") &&
        !option_given(adding->call, "allow-failed"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "the command left processes running, so its times may be too low\n"
                         "Make it wait for them. If they are daemons, add --per run.");
    OpenOptions opening = open_options_read(adding->call);
    opening.monitor = NULL; /* What its recordings warn of was said as they were made. */
    BenchmarkRun iteration = {
        .iteration = (int64_t)index,
        .figures = set_figures_measure(scratch, run, choice.set->app, &opening, err)};
    MeasureOptions measuring = adding->measuring;
    measuring.iteration = &iteration;
    /* A run that was not profiled lacks what is watched, and that is no cause for a warning. */
    measuring.monitor = index == 0 ? measuring.monitor : NULL;
    const Model *trace = NULL;
    Bytes text;
    if (!iteration.figures ||
        (run->trace && !(trace = recording_open(scratch, run->trace, &opening, err))) ||
        (run->profile &&
         !(measuring.profile = recording_open(scratch, run->profile, &opening, err))) ||
        !encode_run(adding, trace ? trace : measuring.profile, &measuring, scope, &text, err))
        return false;
    queue_run(adding, adding->typed.series, text);
    return true;
}

/* Each run of a side of `sonde bench` is a run here. The set says what was measured. */
static bool encode_set(Adding *adding, SetChoice choice, Error *err)
{
    const TargetRequest *request = &adding->request;
    const char *app = choice.set->app;
    if (request->is_system || (request->app && !bytes_is(bytes_of(app), request->app)))
        return error_set(err, ERROR_USAGE, "%s measures %s, so leave out --app and --system",
                         choice.set->id, app ? app : "a command");
    if (adding->measuring.queries.len && !run_set_recording(&choice.side->runs.items[0]))
        return error_set(err, ERROR_USAGE, "SQL needs a recording, and %s was only timed",
                         choice.set->id);
    if ((choice.side->failed_count || !choice.set->is_finished) &&
        !option_given(adding->call, "allow-failed"))
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s, so the other runs may look better than they are\n"
                         "To take them, add --allow-failed.",
                         choice.side->failed_count
                             ? "a run of the benchmark crashed, failed or hung"
                             : "the benchmark was interrupted, or ran out of time early");
    if (!set_figures_check_basis(app, adding->measuring.basis, err))
        return false;
    Scope scope = {.kind = app ? SCOPE_APP : SCOPE_RECORDING, .app = app, .reason = ""};
    if (request->of_series && !scope_check(request->series, adding->scope, scope, err))
        return false;
    if (request->of_series && adding->scope.kind == SCOPE_NONE)
        adding->scope = scope;
    for (size_t i = 0; i < choice.side->runs.len; i++) {
        Arena *scratch = arena_new(adding->call->arena);
        if (!encode_set_run(scratch, adding, choice, i, scope, err))
            return error_wrap(err, "run %zu of %s", i + 1, choice.set->id);
        arena_free(scratch);
    }
    return true;
}

static bool encode_recording(Adding *adding, const char *name, Error *err)
{
    SetChoice choice;
    if (!run_set_choose(adding->call->arena, name, &choice, err))
        return false;
    if (choice.set)
        return encode_set(adding, choice, err);
    OpenOptions opening = open_options_read(adding->call);
    Arena *scratch = arena_new(adding->call->arena);
    const Model *model = recording_open(scratch, name, &opening, err);
    bool ok = model && (encode_model(adding, model, err) || error_wrap(err, "%s", name));
    arena_free(scratch);
    return ok;
}

/* A database is not made until there is a run for it, and a server that fails is no reason to lose
 * the runs. */
static bool ask_scope(Adding *adding, Error *err)
{
    if (!trend_options_connect(adding->call, false, &adding->client, err))
        return err->kind == ERROR_NOT_FOUND && option_given(adding->call, "db");
    if (client_ask_scope(&adding->client, adding->typed.series, adding->typed.labels,
                         &adding->scope, err))
        return true;
    adding->request.of_series = NULL;
    adding->server_failure = *err;
    return adding->client.remote != NULL;
}

static bool encode_runs(Adding *adding, Error *err)
{
    const Invocation *call = adding->call;
    if (!read_typed(call, &adding->typed, err))
        return false;
    if (call->arguments.len == 0) {
        queue_run(adding, adding->typed.series, (Bytes){0});
        return encode_run(adding, NULL, NULL, adding->scope, adding->texts.items, err);
    }
    adding->request = (TargetRequest){.app = option_text(call, "app", NULL),
                                      .is_system = option_given(call, "system"),
                                      .series = adding->typed.series,
                                      .of_series = &adding->scope};
    if (!read_measure_options(call, &adding->measuring, err) || !ask_scope(adding, err))
        return false;
    for (size_t i = 0; i < call->arguments.len; i++)
        if (!encode_recording(adding, call->arguments.items[i], err))
            return false;
    return true;
}

static bool send_runs(Adding *adding, const Bytes *texts, size_t count, const json_t **answers,
                      Error *err)
{
    Client *client = &adding->client;
    if (adding->server_failure.kind != ERROR_NONE) {
        *err = adding->server_failure;
        return client_keep_runs(client, texts, count, err);
    }
    return (client->db || client->remote ||
            trend_options_connect(adding->call, count > 0, client, err)) &&
           client_add_runs(client, texts, count, answers, err);
}

static void print_result(Invocation *call, const char *series, const json_t *answer)
{
    bool is_new = json_is_true(json_object_get(answer, "added"));
    double figures = message_number(answer, "figures_added");
    const char *gain =
        arena_printf(call->arena, ", %s %.0f figure%s", is_new ? "with" : "which gains", figures,
                     figures == 1 ? "" : "s");
    const char *line =
        arena_printf(call->arena, "%s run %.0f of %s%s%s.", is_new ? "Stored" : "Already stored as",
                     message_number(answer, "run"), series, trend_text_scope(call->arena, answer),
                     figures > 0 ? gain : "");
    escape_terminal(call->out, bytes_of(line));
    out_byte(call->out, '\n');
}

static void print_rows(Invocation *call, StringList series, const json_t **answers)
{
    static const RowColumn COLUMNS[] = {{"series"}, {"commit"}, {"run"}, {"figures"},
                                        {"added"},  {"scope"},  {"app"}, {"app_reason"}};
    RowWriter *rows = rows_begin(call->arena, call->out, call->style, COLUMNS, COUNT_OF(COLUMNS));
    for (size_t i = 0; i < series.len; i++)
        rows_add(rows,
                 (Value[]){value_string(series.items[i]),
                           value_string(option_text(call, "commit", "")),
                           value_int((int64_t)message_number(answers[i], "run")),
                           value_int((int64_t)message_number(answers[i], "figure_count")),
                           value_bool(json_is_true(json_object_get(answers[i], "added"))),
                           trend_text_cell(answers[i], "scope"), trend_text_cell(answers[i], "app"),
                           trend_text_cell(answers[i], "app_reason")});
    rows_end(rows);
}

static bool check_usage(const Invocation *call, Error *err)
{
    bool has_figures = call->arguments.len > 0 || option_given(call, "value");
    if (option_given(call, "flush"))
        return !has_figures || error_set(err, ERROR_USAGE, "--flush adds nothing new");
    if (!*option_text(call, "series", ""))
        return error_set(err, ERROR_USAGE, "which series?\nName it, as in --series nightly.");
    if (option_given(call, "app") && option_given(call, "system"))
        return error_set(err, ERROR_USAGE, "give --app or --system, not both");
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
    Adding adding = {.call = call};
    if (!option_given(call, "flush") && !encode_runs(&adding, err))
        return false;
    size_t count = adding.texts.len;
    const json_t **answers = ARENA_ARRAY(call->arena, const json_t *, count);
    if (!send_runs(&adding, adding.texts.items, count, answers, err))
        return false;
    if (call->style.format != OUTPUT_TABLE)
        print_rows(call, adding.series, answers);
    for (size_t i = 0; i < count && call->style.format == OUTPUT_TABLE; i++)
        print_result(call, adding.series.items[i], answers[i]);
    return true;
}

const Command trend_add_command = {
    .name = "trend add",
    .group = GROUP_WATCH,
    .summary = "Store a recording's figures, or your own, under a series",
    .usage = "--db FILE|--server URL --series NAME [RECORDING...] [options]",
    .description = "Each recording is one run. Adding the same run again stores it once.\n"
                   "A new series measures the likeliest app, and later runs keep to that app.\n"
                   "A run that cannot be uploaded is kept, and sent with the next.",
    .examples = "sonde trend add --db perf.db --series nightly --commit 1a2b3c perf.data\n"
                "sonde trend add --db perf.db --series size --commit 1a2b3c --value apk=41MiB\n"
                "sonde trend add --server https://perf.example.com --series scroll "
                "--label device=pixel8 --commit 1a2b3c --per frame last",
    .options = {trend_source_options, trend_series_options, OPTIONS, format_options,
                companion_options, open_options, symbol_options},
    .max_arguments = COMMAND_ANY_NUMBER,
    .imply = trend_options_imply,
    .run = run,
};
