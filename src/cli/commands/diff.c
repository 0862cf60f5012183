#include <ctype.h>

#include "analysis/compare/comparison.h"
#include "analysis/share/share_page.h"
#include "cli/options/open_options.h"
#include "cli/options/page_options.h"
#include "trend/measure.h"

enum { DEFAULT_ROWS = 8, FINDINGS_OF_A_SIDE = 3, PERCENT = 100 };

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
    {0},
};

typedef struct {
    const char *name;
    StringList recordings;
    Runs *runs;
    Profile *profile; /* Of all its runs, for a page. NULL once one of them has no stacks. */
} Side;

/* A recording that has no stacks, or nothing to explain, only makes the page shorter. */
static void add_to_page(Arena *arena, SharePage *page, Side *side, const char *recording,
                        const Model *model)
{
    Error has_none;
    const char *app = VEC_LAST(side->runs)->app;
    const char *label = arena_printf(arena, "%s (%s)", side->name, page_name_of(arena, recording));
    share_page_add_warnings(page, label, model);
    const Explanation *explanation =
        side->runs->len == 1
            ? explanation_find(arena, model, &(ExplainOptions){.app = app}, &has_none)
            : NULL;
    if (explanation)
        share_page_add_findings(page, label, explanation, FINDINGS_OF_A_SIDE);
    ProfileOptions wanted = {.for_page = true, .app = app};
    if (side->profile &&
        !(profile_is_in(model) && profile_add_recording(side->profile, model, &wanted, &has_none)))
        side->profile = NULL;
}

/* Only one recording is open at a time. `page` may be NULL. */
static bool measure_side(const Invocation *call, Comparison *comparison, Side *side,
                         SharePage *page, Error *err)
{
    OpenOptions open = open_options_read(call);
    side->profile = page ? profile_new(call->arena) : NULL;
    for (size_t i = 0; i < side->recordings.len; i++) {
        const char *recording = side->recordings.items[i];
        Arena *one = arena_new(call->arena);
        const Model *model = recording_open(one, recording, &open, err);
        if (!model)
            return false;
        if (!comparison_add_run(call->arena, comparison, side->runs, model, err))
            return error_wrap(err, "%s", recording);
        if (page)
            add_to_page(one, page, side, recording, model);
        arena_free(one);
    }
    Error has_none;
    if (side->profile &&
        !profile_finish(side->profile, &(ProfileOptions){.for_page = true}, &has_none))
        side->profile = NULL;
    return true;
}

static const char *describe_side(Arena *arena, const Side *side)
{
    const char *first = page_name_of(arena, side->recordings.items[0]);
    size_t more = side->recordings.len - 1;
    return more ? arena_printf(arena, "%s and %zu more", first, more) : first;
}

static bool check_usage(const Invocation *call, Error *err)
{
    if (!option_given(call, "vs") && call->arguments.len != 2)
        return error_set(err, ERROR_USAGE,
                         "diff takes two recordings, or several with --vs between the sides");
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
    const char *path;
    if (!check_usage(call, err) || !read_watches(call, &comparison, err) ||
        !page_options_read(call, &path, err))
        return false;
    Arena *arena = call->arena;
    Side before = {.name = "Before", .recordings = call->arguments, .runs = &comparison.before};
    Side after = {.name = "After", .recordings = option_all(call, "vs"), .runs = &comparison.after};
    if (after.recordings.len == 0)
        VEC_PUSH(arena, &after.recordings, before.recordings.items[--before.recordings.len]);
    const char *title = arena_printf(arena, "%s against %s", describe_side(arena, &after),
                                     describe_side(arena, &before));
    SharePage *page = path ? share_page_new(arena, title) : NULL;
    if (!measure_side(call, &comparison, &before, page, err) ||
        !measure_side(call, &comparison, &after, page, err) ||
        !comparison_run(arena, &comparison, err))
        return false;

    const Document *document =
        comparison_document(arena, &comparison, option_top(call, DEFAULT_ROWS));
    if (call->style.format == OUTPUT_TABLE || call->style.format == OUTPUT_MARKDOWN)
        document_write(document, call->out, call->style);
    else
        comparison_write_rows(arena, &comparison, call->out, call->style);
    if (option_given(call, "check"))
        check(call, &comparison);

    Flame flame = {.title = title,
                   .profile = after.profile,
                   .baseline = before.profile,
                   .baseline_scale = comparison_baseline_scale(&comparison)};
    return !page || share_page_write(page, document,
                                     flame.profile && flame.baseline ? &flame : NULL, path, err);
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
    .options = {OPTIONS, page_options, markdown_format_options, open_options, symbol_options},
    .min_arguments = 1,
    .max_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
