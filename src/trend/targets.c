#include "trend/targets.h"

#include "analysis/facts/app.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"
#include "trend/run.h"

static bool is_pid(const char *selector)
{
    int64_t pid;
    return bytes_to_int(bytes_of(selector), &pid);
}

static Target app_target(Arena *arena, const char *name, const char *reason)
{
    return (Target){.scope = {.kind = SCOPE_APP,
                              .app = run_figure_name(arena, bytes_of(name)),
                              .reason = reason},
                    .selector = arena_cstring(arena, bytes_of(name))};
}

/* A pid means nothing in the next recording, so the series remembers the process's name. */
static const char *name_of(const Model *model, const AppChoice *choice)
{
    const AppCandidates *all = app_candidates(model);
    for (size_t i = 0; is_pid(choice->selector) && i < all->len; i++)
        if (all->items[i].upid == choice->upid && all->items[i].is_named)
            return all->items[i].selector;
    return choice->selector;
}

static bool find_given(Arena *arena, const Model *model, const TargetRequest *request,
                       Target *target, Error *err)
{
    AppChoice choice;
    if (!app_choose(arena, model, request->app, NULL, &choice, err))
        return false;
    const char *name = name_of(model, &choice);
    *target = app_target(arena, name, "");
    target->selector = request->app;
    if (is_pid(name))
        target->scope = (Scope){.kind = SCOPE_UNKNOWN};

    /* A process has several names, such as with and without its folder. */
    Error is_absent;
    const Scope *known = request->of_series;
    const bool *same =
        known && known->kind == SCOPE_APP ? app_select(arena, model, known->app, &is_absent) : NULL;
    if (same && memcmp(same, choice.in_app, process_row_count(model) * sizeof *same) == 0)
        target->scope = (Scope){.kind = SCOPE_APP, .app = known->app};
    return true;
}

static void add_once(Arena *arena, Targets *targets, Target target)
{
    for (size_t i = 0; i < targets->all.len; i++)
        if (scope_equal(targets->all.items[i].scope, target.scope))
            return;
    VEC_PUSH(arena, &targets->all, target);
}

/* The guess, then the other candidates, then the whole system. */
static bool add_guesses(Arena *arena, const Model *model, Targets *targets, Error *err)
{
    AppChoice choice;
    if (!app_choose(arena, model, NULL, NULL, &choice, err))
        return false;
    bool is_guess = targets->all.len == 0;
    if (!choice.selector) {
        bool is_system = choice.in_app || sched_row_count(model) > 0;
        if (is_guess && is_system)
            targets->remark =
                "No app with a name stands out, so the series measures every process.";
        add_once(arena, targets,
                 (Target){.scope.kind = is_system ? SCOPE_SYSTEM : SCOPE_RECORDING});
        return true;
    }
    if (is_guess)
        targets->remark =
            arena_printf(arena, "%s The series will keep to it; --system measures every process.",
                         app_describe_guess(arena, &choice));
    add_once(arena, targets, app_target(arena, choice.selector, app_reason_name(choice.reason)));
    for (size_t i = 0; i < choice.others.len; i++)
        if (!is_pid(choice.others.items[i]))
            add_once(arena, targets, app_target(arena, choice.others.items[i], ""));
    add_once(arena, targets, (Target){.scope.kind = SCOPE_SYSTEM});
    return true;
}

static bool follow_series(Arena *arena, const Model *model, const TargetRequest *request,
                          Targets *targets, Error *err)
{
    Scope scope = *request->of_series;
    bool is_app = scope.kind == SCOPE_APP;
    VEC_PUSH(arena, &targets->all, (Target){.scope = scope, .selector = is_app ? scope.app : NULL});
    if (!is_app || app_select(arena, model, scope.app, err))
        return true;
    error_set(err, ERROR_NOT_FOUND, "%s measures %s, which is not in this recording",
              request->series, scope.app);
    return error_hint(err, "To measure something else, give it a series or a --label of its own.");
}

bool targets_find(Arena *arena, const Model *model, const TargetRequest *request, Targets *targets,
                  Error *err)
{
    *targets = (Targets){0};
    const Scope *known = request->of_series;
    if (request->app || request->is_system) {
        Target given = {.scope.kind = SCOPE_SYSTEM};
        if ((request->app && !find_given(arena, model, request, &given, err)) ||
            (known && !scope_check(request->series, *known, given.scope, err)))
            return false;
        VEC_PUSH(arena, &targets->all, given);
        return !known || known->kind != SCOPE_UNKNOWN || add_guesses(arena, model, targets, err);
    }
    if (known && scope_describe(*known))
        return follow_series(arena, model, request, targets, err);
    if (!add_guesses(arena, model, targets, err))
        return false;
    if (known && known->kind == SCOPE_NONE)
        targets->all.len = 1;
    else if (known)
        targets->remark = NULL;
    return true;
}
