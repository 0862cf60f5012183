#include <ctype.h>

#include "analysis/compare/comparison.h"
#include "analysis/profile/flame.h"
#include "cli/options/profile_options.h"
#include "trend/measure.h"

enum { DEFAULT_ROWS = 8, PERCENT = 100 };

static const Option OPTIONS[] = {
    {"vs", 0, OPTION_WORDS, "RECORDING...",
     "The runs after the change, to compare with those before"},
    {"app", 'a', OPTION_TEXT, "APP", "Only this package, process name or pid (default: guessed)"},
    {"system", 0, OPTION_FLAG, NULL, "Every process, without guessing an app"},
    {"per", 0, OPTION_CHOICE, "run|second|frame", "What sums are divided by (default: run)"},
    {"threshold", 0, OPTION_PERCENT, "PERCENT", "The smallest change that counts (default: 5%)"},
    {"check", 0, OPTION_FLAG, NULL, "Exit with 3 if a headline or watched figure is worse"},
    {"watch", 0, OPTION_TEXT, "NAME[=FLOOR]",
     "Judge this figure with the headlines; * and ? match; may be repeated"},
    {"ignore", 0, OPTION_TEXT, "NAME", "Leave this figure out of the verdict; may be repeated"},
    {"allow-failed", 0, OPTION_FLAG, NULL,
     "Let --check take a run that crashed, failed or was cut short"},
    {"top", 0, OPTION_INT, "N", "Rows of each kind in a table; 0 is all (default: 8)"},
    {"output", 'o', OPTION_OUTPUT, "FILE.html", "Also draw a differential flame graph"},
    {0},
};

static bool measure_side(const Invocation *call, StringList recordings, Comparison *comparison,
                         Runs *runs, Error *err)
{
    OpenOptions open = open_options_read(call);
    for (size_t i = 0; i < recordings.len; i++) {
        Arena *one = arena_new(call->arena);
        const Model *model = recording_open(one, recordings.items[i], &open, err);
        if (!model)
            return false;
        bool ok = comparison_add_run(call->arena, comparison, runs, model, err);
        arena_free(one);
        if (!ok)
            return error_wrap(err, "%s", recordings.items[i]);
    }
    return true;
}

static bool draw(const Invocation *call, StringList before, StringList after,
                 const Comparison *comparison, Error *err)
{
    ProfileOptions wanted = {.for_page = true, .app = comparison->app};
    Flame flame = {.title =
                       arena_printf(call->arena, "%s against %s", after.items[0], before.items[0]),
                   .notes = comparison->notes,
                   .baseline_scale = comparison_baseline_scale(comparison)};
    flame.baseline = open_profile(call, before, &wanted, NULL, err);
    flame.profile = flame.baseline ? open_profile(call, after, &wanted, NULL, err) : NULL;
    return flame.profile && flame_write_file(call->arena, &flame, FLAME_HTML,
                                             option_text(call, "output", NULL), err);
}

static bool check_usage(const Invocation *call, Error *err)
{
    FlameFormat format;
    const char *output = option_text(call, "output", NULL);
    if (!option_given(call, "vs") && call->arguments.len != 2)
        return error_set(err, ERROR_USAGE,
                         "diff takes two recordings, or several with --vs between the sides");
    if (output && (!flame_format_of(output, &format) || format != FLAME_HTML))
        return error_set(err, ERROR_USAGE,
                         "a differential flame graph is a page: name it FILE.html");
    if (option_given(call, "app") && option_given(call, "system"))
        return error_set(err, ERROR_USAGE, "give --app or --system, not both");
    return true;
}

/* A name may hold an equals sign of its own, as `operator=` does. */
static bool read_watch(Arena *arena, const char *text, Watch *watch, Error *err)
{
    Bytes whole = bytes_of(text);
    size_t equals = bytes_find_last_byte(whole, '=');
    Bytes floor = bytes_trim(bytes_skip(whole, equals == BYTES_NOT_FOUND ? whole.len : equals + 1));
    *watch = (Watch){.pattern = text, .has_floor = floor.len > 0 && isdigit(floor.ptr[0])};
    if (!watch->has_floor)
        return true;
    watch->pattern = arena_cstring(arena, bytes_trim(bytes_take(whole, equals)));
    return measure_parse_quantity(floor, &watch->floor, &watch->floor_unit, err) ||
           error_wrap(err, "--watch %s", text);
}

static bool read_watches(const Invocation *call, Comparison *comparison, Error *err)
{
    StringList given = option_all(call, "watch");
    VEC_EXTEND_TO(call->arena, &comparison->watched, given.len);
    for (size_t i = 0; i < given.len; i++)
        if (!read_watch(call->arena, given.items[i], &comparison->watched.items[i], err))
            return false;
    return true;
}

/* The result has been printed, so a check that cannot pass still shows what could be compared. */
static void check(Invocation *call, const Comparison *comparison)
{
    if (comparison->verdict == VERDICT_WORSE)
        call->exit_code = EXIT_REGRESSION;
    if (comparison->verdict != VERDICT_INCOMPLETE)
        return;
    call->exit_code = EXIT_FAILED;
    for (size_t i = 0; i < comparison->problems.len; i++)
        monitor_warn(call->monitor, "the check cannot pass: %s", comparison->problems.items[i]);
}

static bool run(Invocation *call, Error *err)
{
    Comparison comparison = {
        .basis = (FigureBasis)option_int(call, "per", PER_RUN),
        .holds_same_work = option_given(call, "per"),
        .ignored = option_all(call, "ignore"),
        .app = option_text(call, "app", NULL),
        .is_system = option_given(call, "system"),
        .refuses_failed_runs = option_given(call, "check") && !option_given(call, "allow-failed"),
        .threshold =
            option_real(call, "threshold", COMPARISON_DEFAULT_THRESHOLD * PERCENT) / PERCENT};
    if (!check_usage(call, err) || !read_watches(call, &comparison, err))
        return false;
    StringList before = call->arguments, after = option_all(call, "vs");
    if (after.len == 0)
        VEC_PUSH(call->arena, &after, before.items[--before.len]);

    if (!measure_side(call, before, &comparison, &comparison.before, err) ||
        !measure_side(call, after, &comparison, &comparison.after, err) ||
        !comparison_run(call->arena, &comparison, err))
        return false;
    if (call->style.format == OUTPUT_TABLE || call->style.format == OUTPUT_MARKDOWN)
        document_write(
            comparison_document(call->arena, &comparison, option_top(call, DEFAULT_ROWS)),
            call->out, call->style);
    else
        comparison_write_rows(call->arena, &comparison, call->out, call->style);

    if (option_given(call, "check"))
        check(call, &comparison);
    return !option_given(call, "output") || draw(call, before, after, &comparison, err);
}

const Command diff_command = {
    .name = "diff",
    .group = GROUP_UNDERSTAND,
    .summary = "Compare two recordings, or two sets of runs",
    .usage = "BEFORE AFTER | BEFORE... --vs AFTER... [options]",
    .examples = "sonde diff before.pftrace after.pftrace\n"
                "sonde diff old1 old2 old3 --vs new1 new2 new3 --check --threshold 10\n"
                "sonde diff a.pftrace b.pftrace --check --watch 'slice_total:load*=2ms'\n"
                "sonde diff before.data after.data -o diff.html",
    .options = {OPTIONS, markdown_format_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
