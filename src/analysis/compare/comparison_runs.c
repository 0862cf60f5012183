/* Measures the same app in every run of a comparison. */
#include "analysis/compare/comparison.h"
#include "analysis/facts/outcome.h"
#include "analysis/reports/stated.h"
#include "analysis/trace/evidence.h"
#include "model/notes.h"

static const char *copy_of(Arena *arena, const char *text)
{
    return text ? arena_cstring(arena, bytes_of(text)) : NULL;
}

/* `note` may be NULL. */
static void add_note_once(Arena *arena, Comparison *comparison, const char *note)
{
    for (size_t i = 0; note && i < comparison->run_notes.len; i++)
        if (strcmp(comparison->run_notes.items[i], note) == 0)
            return;
    if (note)
        VEC_PUSH(arena, &comparison->run_notes, note);
}

static bool choose(Arena *arena, Comparison *comparison, const Model *model, Error *err)
{
    AppChoice found;
    if (!app_choose(arena, model, comparison->app, NULL, &found, err))
        return false;
    comparison->app = copy_of(arena, found.selector);
    comparison->choice =
        (AppChoice){.upid = comparison->app ? found.upid : NO_ROW, .reason = found.reason};
    for (size_t i = 0; comparison->app && i < found.others.len; i++)
        VEC_PUSH(arena, &comparison->choice.others, copy_of(arena, found.others.items[i]));
    if (comparison->app && found.reason != APP_GIVEN)
        VEC_PUSH(arena, &comparison->run_notes, app_describe_guess(arena, &found));
    return true;
}

/* Two builds of a program may have two names, and each is then its own recording's target. */
static const char *app_of_run(Arena *arena, Comparison *comparison, const Model *model)
{
    Error none;
    AppChoice own;
    if (!comparison->app || comparison->choice.reason != APP_RECORDED ||
        app_select(arena, model, comparison->app, &none) ||
        !app_choose(arena, model, NULL, NULL, &own, &none) || own.reason != APP_RECORDED ||
        !own.selector)
        return comparison->app;
    add_note_once(arena, comparison,
                  arena_printf(arena, "A run without %s is of its recorder's target, %s.",
                               comparison->app, own.selector));
    return own.selector;
}

static const char *noted(Arena *arena, const Model *model, const char *key)
{
    Bytes text = notes_text(model, key);
    return text.len ? arena_cstring(arena, text) : NULL;
}

static bool check_outcome(Arena *arena, Comparison *comparison, const Runs *runs,
                          const Model *model, const char *app, Error *err)
{
    if (comparison->refuses_failed_runs)
        return outcome_check(arena, model, app, err);
    const char *failure = outcome_of(arena, model, app).failure;
    if (failure)
        VEC_PUSH(
            arena, &comparison->run_notes,
            arena_printf(arena,
                         "Run %zu %s the change is not whole, and may look better than it is: %s.",
                         runs->len + 1, runs == &comparison->before ? "before" : "after", failure));
    return true;
}

bool comparison_add_run(Arena *arena, Comparison *comparison, Runs *runs, const Model *model,
                        Error *err)
{
    bool is_first = comparison->before.len + comparison->after.len == 0;
    if (is_first && comparison->is_system)
        comparison->choice = (AppChoice){.upid = NO_ROW, .reason = APP_GIVEN};
    else if (is_first && !choose(arena, comparison, model, err))
        return false;

    const char *app = app_of_run(arena, comparison, model);
    if (!check_outcome(arena, comparison, runs, model, app, err))
        return false;
    const char *device = noted(arena, model, METADATA_DEVICE);
    BenchmarkRuns iterations = stated_benchmark_runs(arena, model, false);
    for (size_t i = 0; i < iterations.len; i++) {
        iterations.items[i].figures->device = device;
        VEC_PUSH(arena, runs, iterations.items[i].figures);
    }
    if (iterations.len)
        return true;

    Figures *figures = figures_measure(arena, model, app, err);
    if (figures && figures_rebase(figures, comparison->basis, err)) {
        figures->device = device;
        figures->package = !app                         ? noted(arena, model, METADATA_APP)
                           : evidence_is_android(model) ? figures->app
                                                        : NULL;
        VEC_PUSH(arena, runs, figures);
        add_note_once(arena, comparison, figures->leak_limit);
        return true;
    }
    if (comparison->app && comparison->choice.reason != APP_GIVEN)
        error_hint(err, "That app was guessed; name one with --app, or use --system.");
    return false;
}
