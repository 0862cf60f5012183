/* A check as the API gives it. */
#include <math.h>

#include "trend/check.h"

static const char *const STATUS_NAMES[] = {
    [CHANGE_REGRESSION] = "regression",  [CHANGE_MISSING] = "missing",
    [CHANGE_UNDIRECTED] = "changed",     [CHANGE_UNCONFIRMED] = "unconfirmed",
    [CHANGE_ACCEPTED] = "accepted",      [CHANGE_RECOVERED] = "recovered",
    [CHANGE_IMPROVEMENT] = "improvement"};

static const char *const BUDGET_NAMES[] = {[BUDGET_KEPT] = "kept",
                                           [BUDGET_BROKEN] = "broken",
                                           [BUDGET_MISSING] = "missing",
                                           [BUDGET_NOT_MEASURED] = "not measured"};

static const char *const VERDICT_NAMES[] = {[VERDICT_WORSE] = "worse",
                                            [VERDICT_INCOMPLETE] = "incomplete",
                                            [VERDICT_CHANGED] = "changed",
                                            [VERDICT_UNCONFIRMED] = "unconfirmed",
                                            [VERDICT_TOO_LITTLE_DATA] = "too little data",
                                            [VERDICT_BETTER] = "better",
                                            [VERDICT_UNCHANGED] = "unchanged"};

static const char *const LIMIT_NAMES[] = {
    [RULE_AT_MOST] = "at_most", [RULE_AT_LEAST] = "at_least", [RULE_THRESHOLD] = "threshold"};

static void write_curve(const Curve *curve, JsonWriter *json)
{
    json_put_int(json, "id", curve->track->id);
    run_write_figure(&curve->track->figure, curve->direction, json);
}

static void write_moves(const Moves *moves, JsonWriter *json, const char *key)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < moves->len; i++) {
        const Step *step = &moves->items[i].step;
        json_begin_object(json, NULL);
        write_curve(moves->items[i].curve, json);
        json_put_real(json, "before", step->before);
        json_put_real(json, "after", step->after);
        json_put_real(json, "change", step->after - step->before);
        json_put(json, "relative",
                 value_share(step->after - step->before, MAX_OF(step->before, -step->before)));
        if (isnan(step->after - step->before) && !isinf(moves->items[i].bound))
            json_put_real(json, "bound", moves->items[i].bound);
        json_put_real(json, "effect", moves->items[i].effect);
        json_put_real(json, "p_value", step->p);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_point(Arena *arena, const History *history, size_t point, JsonWriter *json,
                        const char *key)
{
    json_begin_object(json, key);
    history_write_run(arena, &history->runs.items[history->points.items[point].first_run], json);
    json_end_object(json);
}

static void write_change(Arena *arena, const History *history, const Change *change,
                         JsonWriter *json)
{
    const Move *lead = &change->moves.items[0];
    json_begin_object(json, NULL);
    json_put_string(json, "status", STATUS_NAMES[lead->status]);
    json_put_string(json, "note", lead->status == CHANGE_ACCEPTED ? lead->note : "");
    if (lead->step.is_gradual)
        json_put_bool(json, "gradual", true);
    write_point(arena, history, lead->last_old, json, "from");
    write_point(arena, history, lead->point, json, "to");
    write_moves(&change->moves, json, "figures");
    write_moves(&change->causes, json, "explained_by");
    json_end_object(json);
}

static void write_budget(const BudgetResult *budget, JsonWriter *json)
{
    const Curve *curve = budget->curve;
    json_begin_object(json, NULL);
    json_put_string(json, "status", BUDGET_NAMES[budget->status]);
    json_put_int(json, "line", (int64_t)budget->rule->line);
    json_put_real(json, LIMIT_NAMES[budget->rule->kind], budget->rule->amount);
    if (curve) {
        write_curve(curve, json);
        json_put_real(json, "value", curve->samples.levels[curve->samples.count - 1]);
    } else {
        json_put_string(json, "name", budget->rule->figure);
        json_put_string(json, "unit", units_name(budget->rule->unit));
        json_put_string(json, "near", budget->near ? budget->near : "");
    }
    json_end_object(json);
}

void check_write(Arena *arena, const Check *check, JsonWriter *json)
{
    const History *history = check->history;
    size_t chosen = 0;
    for (size_t i = 0; i < history->tracks.len; i++)
        chosen += !history->tracks.items[i].is_excluded;
    json_begin_object(json, NULL);
    history_write_series(&history->series, json);
    json_put_string(json, "verdict", VERDICT_NAMES[check_verdict(check)]);
    json_put_int(json, "commit_count", (int64_t)history->points.len);
    json_put_int(json, "figure_count", (int64_t)chosen);
    write_point(arena, history, history->points.len - 1, json, "newest");
    json_begin_array(json, "changes");
    for (size_t i = 0; i < check->changes.len; i++)
        write_change(arena, history, &check->changes.items[i], json);
    json_end_array(json);
    json_begin_array(json, "budgets");
    for (size_t i = 0; i < check->budgets.len; i++)
        write_budget(&check->budgets.items[i], json);
    json_end_array(json);
    json_end_object(json);
}
