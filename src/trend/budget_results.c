#include "trend/budget_results.h"

#include <math.h>

#include "base/suggest.h"
#include "codec/wildcard.h"
#include "trend/cuts.h"

typedef struct {
    Arena *arena;
    const History *history;
    const Curves *curves;
    BudgetResults *results;
} Audit;

static bool fits_unit(const Rule *rule, Unit unit)
{
    return rule->unit ==
           (unit == UNIT_COUNT || unit == UNIT_SHARE || unit == UNIT_TIMESTAMP ? UNIT_NONE : unit);
}

static const char *find_near_name(const Audit *audit, const Rule *rule)
{
    Suggestion suggestion = {.typed = bytes_of(rule->figure)};
    for (size_t i = 0; i < audit->history->tracks.len; i++) {
        const FigureName *figure = &audit->history->tracks.items[i].figure;
        suggest_consider(&suggestion, figure->name);
        if (strchr(rule->figure, ':'))
            suggest_consider(&suggestion,
                             arena_printf(audit->arena, "%s:%s", figure->kind, figure->name));
    }
    return suggestion.best;
}

/* As `heap_stack:* <= 1MiB` is kept by a heap that has never leaked. */
static bool is_kept_by_empty_kind(const History *history, const Rule *rule)
{
    for (size_t i = 0; i < history->cuts.len && rule->kind == RULE_AT_MOST; i++) {
        const Cut *cut = &history->cuts.items[i];
        Track any = {.figure = cut->like, .bounds = cut->bounds};
        if (run_figure_matches(&cut->like, rule->figure) && fits_unit(rule, cut->like.unit) &&
            cuts_bound_at_point(history, &any, history->points.len - 1) <= rule->amount)
            return true;
    }
    return false;
}

static void add_unmatched(const Audit *audit, const Rule *rule)
{
    BudgetResult result = {.rule = rule, .status = BUDGET_MISSING};
    if (is_kept_by_empty_kind(audit->history, rule))
        result.status = BUDGET_KEPT;
    else if (rule->section_line == 0 && rule->is_used)
        result.status = BUDGET_NOT_MEASURED;
    else
        result.near = find_near_name(audit, rule);
    VEC_PUSH(audit->arena, audit->results, result);
}

static double level_at(const Curve *curve, uint32_t point)
{
    size_t at = curves_first_from(curve, point);
    return at < curve->samples.count && curve->points[at] == point ? curve->samples.levels[at] : 0;
}

/* Code without symbols counts under its library, as "[libgame.so]". What that has gained since a
 * function was last seen may be the function's. */
static double nameless_gain(const Audit *audit, const Curve *function, uint32_t point)
{
    const FigureName *own = &function->track->figure;
    double gain = 0;
    for (size_t i = 0; i < audit->curves->all.len; i++) {
        const Curve *curve = &audit->curves->all.items[i];
        const FigureName *figure = &curve->track->figure;
        if (figure->name[0] == '[' && strcmp(figure->measure, own->measure) == 0 &&
            strcmp(figure->kind, figures_kind_name(FIGURE_FUNCTION_SELF)) == 0)
            gain += fmax(level_at(curve, point) - level_at(curve, curves_last_point(function)), 0);
    }
    return gain;
}

/* The most that a figure can be in the newest commit, which lacks it. */
static double newest_bound(const Audit *audit, const Curve *curve)
{
    uint32_t newest = (uint32_t)audit->history->points.len - 1;
    double cut = cuts_bound_at_point(audit->history, curve->track, newest);
    bool is_function = bytes_starts_with(bytes_of(curve->track->figure.kind), "function_");
    return is_function ? cut + nameless_gain(audit, curve, newest) : cut;
}

/* A rule for a whole family of benchmarks outlives one whose loss was accepted. */
static bool is_retired(const Audit *audit, const Rule *rule, const Curve *curve)
{
    const History *history = audit->history;
    const char *family = history->series.family;
    if (!family || !wildcard_match(bytes_of(rule->series),
                                   bytes_of(arena_printf(audit->arena, "%s/", family))))
        return false;
    /* A benchmark that still runs has only lost this figure, perhaps to another name. */
    for (size_t i = 0; i < audit->curves->all.len; i++)
        if (curves_last_point(&audit->curves->all.items[i]) + 1 == history->points.len)
            return false;
    return history_is_accepted_from(history, curve->track, curves_last_point(curve) + 1);
}

static bool apply_limit(const Audit *audit, const Rule *rule, Error *err)
{
    size_t newest = audit->history->points.len - 1, earlier = audit->results->len;
    const FigureName *misfit = NULL;
    bool is_chosen = false, is_below_cut = rule->kind == RULE_AT_MOST, are_retired = true;
    for (size_t i = 0; i < audit->curves->all.len; i++) {
        const Curve *curve = &audit->curves->all.items[i];
        if (curve->track->is_excluded || !history_track_matches(curve->track, rule->figure))
            continue;
        is_chosen = true;
        bool fits = fits_unit(rule, curve->track->figure.unit);
        if (curves_last_point(curve) != newest) {
            is_below_cut = is_below_cut && fits && newest_bound(audit, curve) <= rule->amount;
            are_retired = are_retired && is_retired(audit, rule, curve);
        } else if (!fits) {
            misfit = &curve->track->figure;
        } else {
            double value = curve->samples.levels[curve->samples.count - 1];
            bool is_broken =
                rule->kind == RULE_AT_MOST ? value > rule->amount : value < rule->amount;
            VEC_PUSH(audit->arena, audit->results,
                     (BudgetResult){.rule = rule,
                                    .status = is_broken ? BUDGET_BROKEN : BUDGET_KEPT,
                                    .curve = curve});
        }
    }
    if (audit->results->len > earlier || !is_chosen)
        return true;
    if (misfit)
        return error_set(err, ERROR_USAGE, "budgets, line %zu: %s needs a limit such as %s",
                         rule->line, misfit->name,
                         misfit->unit == UNIT_NS             ? "16ms"
                         : misfit->unit == UNIT_BYTES        ? "64MiB"
                         : misfit->unit == UNIT_JOULES       ? "50J"
                         : misfit->unit == UNIT_WATTS        ? "800mW"
                         : misfit->unit == UNIT_AMPERE_HOURS ? "20mAh"
                                                             : "400, without a unit");
    BudgetStatus status = is_below_cut  ? BUDGET_KEPT
                          : are_retired ? BUDGET_NOT_MEASURED
                                        : BUDGET_MISSING;
    VEC_PUSH(audit->arena, audit->results, (BudgetResult){.rule = rule, .status = status});
    return true;
}

bool budget_results_find(Arena *arena, const History *history, const Curves *curves,
                         const Rules *rules, double least_change, BudgetResults *results,
                         Error *err)
{
    Audit audit = {.arena = arena, .history = history, .curves = curves, .results = results};
    for (size_t i = 0; i < rules->len; i++) {
        const Rule *rule = &rules->items[i];
        /* A rule that only relaxes the check cannot make it pass by matching nothing. */
        if (rule->kind == RULE_IGNORE ||
            (rule->kind == RULE_THRESHOLD && rule->amount >= least_change))
            continue;
        if (!budgets_rule_matches_any(rule, history))
            add_unmatched(&audit, rule);
        else if (rule->kind != RULE_THRESHOLD && !apply_limit(&audit, rule, err))
            return false;
    }
    return true;
}
