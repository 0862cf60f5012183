#include "cli/compare/comparison_flow.h"

#include <ctype.h>

#include "analysis/share/share_page.h"
#include "cli/compare/benchmark_traces.h"
#include "cli/options/open_options.h"
#include "cli/options/page_options.h"
#include "record/bench/set_comparison.h"
#include "trend/measure.h"

enum { DEFAULT_ROWS = 8, FINDINGS_OF_A_SIDE = 3, PERCENT = 100 };

const Option comparison_options[] = {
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
    size_t profile_count;
    SetChoice last_set; /* If the last of `recordings` is one. */
} Side;

typedef struct {
    Invocation *call;
    Comparison comparison;
    OpenOptions open;
    OpenOptions open_quietly; /* What a set's recordings warn of was said as they were made. */
    SharePage *page;          /* NULL without -o. */
    Side before, after;
    const char *failed_label; /* Of a set's side that had a run crash or fail. */
    bool is_interrupted;      /* A set is. */
} Flow;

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

bool comparison_flow_read(const Invocation *call, Comparison *comparison, Error *err)
{
    *comparison = (Comparison){
        .basis = (FigureBasis)option_int(call, "per", PER_RUN),
        .holds_same_work = option_given(call, "per"),
        .ignored = option_all(call, "ignore"),
        .app = option_text(call, "app", NULL),
        .is_system = option_given(call, "system"),
        .refuses_failed_runs = option_given(call, "check") && !option_given(call, "allow-failed"),
        .threshold =
            option_real(call, "threshold", COMPARISON_DEFAULT_THRESHOLD * PERCENT) / PERCENT};
    const char *path;
    return read_watches(call, comparison, err) && page_options_read(call, &path, err);
}

/* A recording that has nothing to explain, or no stacks, only makes the page shorter. */
static void add_findings(Arena *arena, const Flow *flow, const char *label, const Model *model,
                         const char *app)
{
    Error has_none;
    const Explanation *explanation =
        explanation_find(arena, model, &(ExplainOptions){.app = app}, &has_none);
    if (explanation)
        share_page_add_findings(flow->page, label, explanation, FINDINGS_OF_A_SIDE);
}

static void add_stacks(Side *side, const Model *model, const char *app)
{
    Error has_none;
    ProfileOptions wanted = {.for_page = true, .app = app};
    if (side->profile &&
        !(profile_is_in(model) && profile_add_recording(side->profile, model, &wanted, &has_none)))
        side->profile = NULL;
    side->profile_count++;
}

static bool add_recording(Arena *scratch, Flow *flow, Side *side, const char *recording, Error *err)
{
    const Model *model = recording_open(scratch, recording, &flow->open, err);
    if (!model)
        return false;
    if (!comparison_add_run(flow->call->arena, &flow->comparison, side->runs, model, err))
        return error_wrap(err, "%s", recording);
    if (!flow->page)
        return true;
    const char *app = VEC_LAST(side->runs)->app;
    const char *label =
        arena_printf(scratch, "%s (%s)", side->name, page_name_of(scratch, recording));
    share_page_add_warnings(flow->page, label, model);
    if (side->runs->len == 1)
        add_findings(scratch, flow, label, model, app);
    add_stacks(side, model, app);
    return true;
}

static bool add_set_run_to_page(Arena *scratch, Flow *flow, Side *side, size_t index, Error *err)
{
    const SetSide *of_set = side->last_set.side;
    const SetRun *run = &of_set->runs.items[index];
    const char *app = flow->comparison.app;
    const Model *model;
    if (run->trace && index == of_set->typical) {
        if (!(model = recording_open(scratch, run->trace, &flow->open_quietly, err)))
            return false;
        const char *label = arena_printf(scratch, "%s (a typical run)", side->name);
        share_page_add_warnings(flow->page, label, model);
        add_findings(scratch, flow, label, model, app);
    }
    if (run->profile) {
        if (!(model = recording_open(scratch, run->profile, &flow->open_quietly, err)))
            return false;
        add_stacks(side, model, NULL);
    }
    return true;
}

static bool add_set(Flow *flow, Side *side, Error *err)
{
    Arena *arena = flow->call->arena;
    SetChoice choice = side->last_set;
    const RunSet *other = side == &flow->after ? flow->before.last_set.set : NULL;
    flow->is_interrupted |= !choice.set->is_finished;
    flow->failed_label = choice.side->failed_count ? choice.side->label : flow->failed_label;
    bool ok = set_comparison_add_side(arena, &flow->comparison, side->runs, choice, other,
                                      &flow->open_quietly, err);
    for (size_t run = 0; ok && flow->page && run < choice.side->runs.len; run++) {
        Arena *scratch = arena_new(arena);
        ok = add_set_run_to_page(scratch, flow, side, run, err);
        arena_free(scratch);
    }
    return ok;
}

/* Only one recording is open at a time. */
static bool measure_side(Flow *flow, Side *side, Error *err)
{
    Arena *arena = flow->call->arena;
    side->profile = flow->page ? profile_new(arena) : NULL;
    for (size_t i = 0; i < side->recordings.len; i++) {
        const char *name = side->recordings.items[i];
        if (!run_set_choose(arena, name, &side->last_set, err))
            return false;
        Arena *scratch = arena_new(arena);
        if (side->last_set.set ? !add_set(flow, side, err)
                               : !add_recording(scratch, flow, side, name, err))
            return false;
        arena_free(scratch);
    }
    Error has_none;
    if (side->profile &&
        !(side->profile_count &&
          profile_finish(side->profile, &(ProfileOptions){.for_page = true}, &has_none)))
        side->profile = NULL;
    return true;
}

static const char *describe_side(Arena *arena, StringList recordings)
{
    SetChoice choice;
    Error told_later;
    const char *first =
        run_set_choose(arena, recordings.items[0], &choice, &told_later) && choice.set
            ? choice.side->label
            : page_name_of(arena, recordings.items[0]);
    return recordings.len > 1 ? arena_printf(arena, "%s and %zu more", first, recordings.len - 1)
                              : first;
}

static bool begin(Flow *flow, Invocation *call, const char *title, Error *err)
{
    *flow = (Flow){.call = call,
                   .open = open_options_read(call),
                   .page = option_given(call, "output") ? share_page_new(call->arena, title) : NULL,
                   .before = {.name = "Before", .runs = &flow->comparison.before},
                   .after = {.name = "After", .runs = &flow->comparison.after}};
    flow->open_quietly = flow->open;
    flow->open_quietly.monitor = NULL;
    return comparison_flow_read(call, &flow->comparison, err);
}

/* The result has been printed, so a check that cannot pass still shows what could be compared. */
static void check(const Flow *flow)
{
    Invocation *call = flow->call;
    const Comparison *comparison = &flow->comparison;
    if (comparison->verdict == VERDICT_WORSE) {
        call->exit_code = EXIT_REGRESSION;
        return;
    }
    StringList problems = {0};
    for (size_t i = 0; i < comparison->problems.len; i++)
        VEC_PUSH(call->arena, &problems, comparison->problems.items[i]);
    if (flow->failed_label && comparison->refuses_failed_runs)
        VEC_PUSH(call->arena, &problems,
                 arena_printf(call->arena,
                              "A run of %s crashed, failed or hung. If that is expected, add "
                              "--allow-failed.",
                              flow->failed_label));
    if (flow->is_interrupted)
        VEC_PUSH(call->arena, &problems,
                 "The benchmark was interrupted, or ran out of time after too few runs.");
    for (size_t i = 0; i < problems.len; i++)
        monitor_warn(call->monitor, "the check cannot pass: %s", problems.items[i]);
    if (problems.len)
        call->exit_code = EXIT_FAILED;
}

bool comparison_flow_compare(Invocation *call, StringList before, StringList after, Error *err)
{
    Arena *arena = call->arena;
    const char *title = arena_printf(arena, "%s against %s", describe_side(arena, after),
                                     describe_side(arena, before));
    Flow flow;
    if (!begin(&flow, call, title, err))
        return false;
    flow.before.recordings = before;
    flow.after.recordings = after;
    Comparison *comparison = &flow.comparison;
    if (!measure_side(&flow, &flow.before, err) || !measure_side(&flow, &flow.after, err) ||
        !comparison_run(arena, comparison, err))
        return false;
    benchmark_traces_explain(arena, comparison, before, after, &flow.open_quietly);

    const Document *document =
        comparison_document(arena, comparison, option_top(call, DEFAULT_ROWS));
    if (call->style.format == OUTPUT_TABLE || call->style.format == OUTPUT_MARKDOWN)
        document_write(document, call->out, call->style);
    else
        comparison_write_rows(arena, comparison, call->out, call->style);
    if (option_given(call, "check"))
        check(&flow);

    Flame flame = {.title = title,
                   .profile = flow.after.profile,
                   .baseline = flow.before.profile,
                   .baseline_scale = set_comparison_baseline_scale(
                       comparison, flow.before.profile_count, flow.after.profile_count)};
    return !flow.page ||
           share_page_write(flow.page, document, flame.profile && flame.baseline ? &flame : NULL,
                            option_text(call, "output", NULL), err);
}

static bool describe_set(Invocation *call, const RunSet *set, Error *err)
{
    if (option_given(call, "check"))
        return error_set(err, ERROR_USAGE,
                         "%s has only one side, so there is nothing to check it against", set->id);
    Flow flow;
    if (!begin(&flow, call, set->sides[0].label, err))
        return false;
    Side *side = &flow.before;
    side->name = "Findings";
    VEC_PUSH(call->arena, &side->recordings, set->id);
    if (!measure_side(&flow, side, err))
        return false;
    const Document *document =
        set_figures_document(call->arena, set, *side->runs, option_top(call, DEFAULT_ROWS));
    document_write(document, call->out, call->style);
    Flame flame = {.title = set->sides[0].label, .profile = side->profile};
    return !flow.page || share_page_write(flow.page, document, flame.profile ? &flame : NULL,
                                          option_text(call, "output", NULL), err);
}

bool comparison_flow_show_set(Invocation *call, const char *name, Error *err)
{
    Arena *arena = call->arena;
    SetChoice choice;
    if (!run_set_choose(arena, name, &choice, err))
        return false;
    if (!choice.is_whole)
        return error_set(err, ERROR_USAGE,
                         "diff takes two recordings, or several with --vs between the sides\n"
                         "Only a set of runs from `sonde bench` can be given alone.");
    if (choice.set->side_count == 1)
        return describe_set(call, choice.set, err);
    StringList before = {0}, after = {0};
    VEC_PUSH(arena, &before, arena_printf(arena, "%s#before", choice.set->id));
    VEC_PUSH(arena, &after, arena_printf(arena, "%s#after", choice.set->id));
    return comparison_flow_compare(call, before, after, err);
}
