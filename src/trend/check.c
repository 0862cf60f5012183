#include "trend/check.h"

#include <math.h>

#include "analysis/math/quantile.h"
#include "analysis/math/statistics.h"
#include "base/intmap.h"
#include "trend/measure.h"

enum { MOST_CAUSES = 5, CAUSE_REACH = 10, PLACE_ERROR = STEPS_LEAST_SEGMENT - 1 };

#define FALSE_DISCOVERY_RATE 0.005
/* A function's change matters if it is this share of the largest figure of its sort. */
#define LEAST_WEIGHT 0.01
#define CAUSE_SIGNIFICANCE 0.002
/* A cause is left out if it moved less than this share of the largest cause. */
#define LEAST_CAUSE 0.1

typedef struct {
    Arena *arena;
    Check *check;
    const Rules *rules;
    double least_change;
    IntMap largest; /* By sort of figure: the curve with the highest median. */
    double *medians;
    Numbers buffer;
} Judge;

static Curve make_curve(Judge *judge, const Track *track)
{
    const HistoryRun *runs = judge->check->history->runs.items;
    const Reading *readings = track->readings.items;
    size_t count = track->readings.len;
    Curve curve = {track, measure_is_detail(track->figure.kind),
                   ARENA_ARRAY(judge->arena, uint32_t, count),
                   ARENA_ARRAY(judge->arena, double, count)};
    for (size_t i = 0; i < count; curve.count++) {
        uint32_t point = runs[readings[i].run].point;
        for (judge->buffer.len = 0; i < count && runs[readings[i].run].point == point; i++)
            VEC_PUSH(judge->arena, &judge->buffer, readings[i].value);
        curve.points[curve.count] = point;
        curve.values[curve.count] = quantile_median(&judge->buffer);
    }
    return curve;
}

static double median_of(Judge *judge, const double *values, size_t count)
{
    judge->buffer.len = 0;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(judge->arena, &judge->buffer, values[i]);
    return quantile_median(&judge->buffer);
}

/* Figures of one sort can be added up and compared. */
static uint64_t sort_of(const Curve *curve)
{
    const FigureName *own = &curve->track->figure;
    bool is_startup = bytes_starts_with(bytes_of(own->kind), "startup");
    return run_hash_figure(
        &(FigureName){is_startup ? "startup" : "", "", own->measure, own->unit, own->per});
}

static void make_curves(Judge *judge)
{
    Check *check = judge->check;
    judge->medians = ARENA_ARRAY(judge->arena, double, check->history->tracks.len);
    for (size_t i = 0; i < check->history->tracks.len; i++) {
        Curve curve = make_curve(judge, &check->history->tracks.items[i]);
        VEC_PUSH(judge->arena, &check->curves, curve);
        size_t recent = MIN_OF(curve.count, (size_t)CAUSE_REACH);
        judge->medians[i] = median_of(judge, curve.values + curve.count - recent, recent);
        uint64_t largest = intmap_get(&judge->largest, sort_of(&curve), i);
        if (curve.is_detail && judge->medians[i] >= judge->medians[largest])
            intmap_put(judge->arena, &judge->largest, sort_of(&curve), i);
    }
}

static double weight_of(const Judge *judge, const Curve *curve, double difference)
{
    const uint64_t *largest = intmap_find(&judge->largest, sort_of(curve));
    double whole = largest ? judge->medians[*largest] : 0;
    return whole > 0 ? fabs(difference) / whole : 1;
}

/* Infinite for a figure that is ignored. The last rule that matches counts. */
static double least_change_of(const Judge *judge, const FigureName *figure)
{
    for (size_t i = judge->rules->len; i-- > 0;) {
        const Rule *rule = &judge->rules->items[i];
        if ((rule->kind == RULE_THRESHOLD || rule->kind == RULE_IGNORE) &&
            run_figure_matches(figure, rule->figure))
            return rule->kind == RULE_IGNORE ? INFINITY : rule->amount;
    }
    return judge->least_change;
}

/* A change may be placed a point or two later once there is more data. That must not undo its
 * acceptance, and yet a change that came after the acceptance must not be covered by it. */
static const char *acceptance_of(const History *history, const Move *move)
{
    for (size_t i = 0; i < history->acceptances.len; i++) {
        const Acceptance *accepted = &history->acceptances.items[i];
        if (move->point <= MIN_OF(accepted->point + PLACE_ERROR, accepted->newest_point) &&
            run_figure_matches(&move->curve->track->figure, accepted->figure))
            return accepted->note;
    }
    return NULL;
}

static ChangeStatus status_of(const Move *move, bool is_undone)
{
    if ((move->step.after > move->step.before) == move->curve->track->figure.higher_is_better)
        return CHANGE_IMPROVEMENT;
    return is_undone ? CHANGE_RECOVERED : move->note ? CHANGE_ACCEPTED : CHANGE_REGRESSION;
}

static bool is_headline(const Curve *curve)
{
    return !curve->is_detail || curve->track->figure.watched;
}

static void find_moves(Judge *judge, const Curve *curve, double least_change, Moves *moves)
{
    Steps steps = steps_find(judge->arena, curve->values, curve->count, least_change);
    /* A fix may remove a function, or leave it too small to be kept. */
    size_t absence = judge->check->history->points.len - 1 - curve->points[curve->count - 1];
    bool is_gone = curve->is_detail && absence >= STEPS_LEAST_SEGMENT;
    for (size_t i = 0; i < steps.len; i++) {
        const Step *step = &steps.items[i];
        size_t end = i + 1 < steps.len ? step[1].at : curve->count;
        Move move = {curve,
                     *step,
                     curve->points[step->at - 1],
                     curve->points[step->at],
                     curve->points[i > 0 ? step[-1].at : 0],
                     curve->points[end - 1] + 1,
                     weight_of(judge, curve, step->after - step->before)};
        move.note = acceptance_of(judge->check->history, &move);
        move.status =
            status_of(&move, is_gone || steps_is_undone(step, steps.len - i - 1, least_change));
        if (is_headline(curve) || move.weight >= LEAST_WEIGHT)
            VEC_PUSH(judge->arena, moves, move);
    }
}

/* Headline figures and details are corrected apart, so that hundreds of functions do not drown
 * out the start-up time. */
static void find_family(Judge *judge, bool headline, Moves *kept)
{
    Check *check = judge->check;
    Moves moves = {0};
    size_t tested = 0;
    for (size_t i = 0; i < check->curves.len; i++) {
        const Curve *curve = &check->curves.items[i];
        if (is_headline(curve) != headline || curve->count < STEPS_LEAST_POINTS)
            continue;
        double least_change = least_change_of(judge, &curve->track->figure);
        if (isinf(least_change))
            continue;
        find_moves(judge, curve, least_change, &moves);
        tested++;
    }
    check->judged += tested;
    tested = MAX_OF(tested, moves.len);
    double *p_values = ARENA_ARRAY(judge->arena, double, tested);
    for (size_t i = 0; i < tested; i++)
        p_values[i] = i < moves.len ? moves.items[i].step.p : 1;
    statistics_correct(judge->arena, p_values, tested);
    for (size_t i = 0; i < moves.len; i++)
        if (p_values[i] <= FALSE_DISCOVERY_RATE)
            VEC_PUSH(judge->arena, kept, moves.items[i]);
}

/* Whether a figure counts only what belongs to it alone, so that it can take the blame. */
static bool is_own_share(const Curve *curve)
{
    Bytes kind = bytes_of(curve->track->figure.kind);
    return curve->is_detail && !bytes_ends_with(kind, "_total") && !bytes_is(kind, "thread");
}

static int prominence(const Move *move)
{
    return !move->curve->is_detail ? 2 : is_own_share(move->curve);
}

static int compare_moves(const void *left, const void *right)
{
    const Move *a = left, *b = right;
    if (prominence(a) != prominence(b))
        return COMPARE(prominence(b), prominence(a));
    if (a->curve->is_detail && a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    if (a->step.p != b->step.p)
        return COMPARE(a->step.p, b->step.p);
    return a->curve != b->curve ? COMPARE(a->curve, b->curve) : COMPARE(a->point, b->point);
}

static int compare_certainty(const void *left, const void *right)
{
    const Move *a = left, *b = right;
    return a->step.p != b->step.p ? COMPARE(a->step.p, b->step.p) : compare_moves(a, b);
}

/* Noise places the same change a point apart in different figures. The surest decides. */
static void gather_changes(Judge *judge, Moves *moves)
{
    Check *check = judge->check;
    IntMap changes = {0};
    VEC_SORT(moves, compare_certainty);
    for (size_t i = 0; i < moves->len; i++) {
        Move move = moves->items[i];
        uint64_t found = check->changes.len;
        for (uint32_t point = move.last_old; point <= move.point + 1; point++)
            found = MIN_OF(found, intmap_get(&changes, intmap_pair(move.status, point), found));
        if (found == check->changes.len) {
            VEC_PUSH(judge->arena, &check->changes, (Change){0});
            intmap_put(judge->arena, &changes, intmap_pair(move.status, move.point), found);
        }
        Moves *together = &check->changes.items[found].moves;
        if (together->len > 0) {
            move.last_old = together->items[0].last_old;
            move.point = together->items[0].point;
        }
        VEC_PUSH(judge->arena, together, move);
    }
}

static size_t first_at_or_after(const Curve *curve, uint32_t point)
{
    size_t low = 0, high = curve->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (curve->points[middle] < point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How a curve moved across a change. Its weight is zero unless it clearly went the same way. */
static Move weigh_cause(Judge *judge, const Curve *curve, const Move *lead)
{
    uint32_t reach_back = MIN_OF(lead->point - lead->from, (uint32_t)CAUSE_REACH);
    uint32_t reach = MIN_OF(lead->to - lead->point, (uint32_t)CAUSE_REACH);
    size_t from = first_at_or_after(curve, lead->point - reach_back);
    size_t at = first_at_or_after(curve, lead->point);
    size_t before = at - from, after = first_at_or_after(curve, lead->point + reach) - at;
    Move cause = {curve, {at, NAN, NAN, NAN}, lead->last_old, lead->point};
    bool is_new = before == 0 && after == reach, is_gone = after == 0 && before == reach_back;
    if (before > 1 && after > 1)
        cause.step.p = steps_t_test(curve->values + from, before, before + after);
    if (!is_new && !is_gone && !(cause.step.p < CAUSE_SIGNIFICANCE))
        return cause;

    cause.step.before = median_of(judge, curve->values + from, before);
    cause.step.after = median_of(judge, curve->values + at, after);
    double rise = (is_gone ? 0 : cause.step.after) - (is_new ? 0 : cause.step.before);
    if ((rise < 0) == (lead->status == CHANGE_IMPROVEMENT))
        cause.weight = weight_of(judge, curve, rise);
    return cause;
}

static void find_causes(Judge *judge, Change *change)
{
    const Move *lead = &change->moves.items[0];
    Moves *causes = &change->causes;
    IntMap moved = {0};
    for (size_t i = 0; i < change->moves.len; i++)
        intmap_put(judge->arena, &moved, (uint64_t)change->moves.items[i].curve->track->id, i);
    for (size_t i = 0; i < judge->check->curves.len; i++) {
        const Curve *curve = &judge->check->curves.items[i];
        if (!is_own_share(curve))
            continue;
        const uint64_t *own = intmap_find(&moved, (uint64_t)curve->track->id);
        Move cause = own ? change->moves.items[*own] : weigh_cause(judge, curve, lead);
        if (own || cause.weight >= LEAST_WEIGHT / 2)
            VEC_PUSH(judge->arena, causes, cause);
    }
    VEC_SORT(causes, compare_moves);
    causes->len = MIN_OF(causes->len, (size_t)MOST_CAUSES);
    while (causes->len > 0 && VEC_LAST(causes).weight < LEAST_CAUSE * causes->items[0].weight)
        causes->len--;
}

static int compare_changes(const void *left, const void *right)
{
    const Move *a = ((const Change *)left)->moves.items, *b = ((const Change *)right)->moves.items;
    return a->point != b->point ? COMPARE(b->point, a->point) : COMPARE(a->status, b->status);
}

static bool apply_budget(Judge *judge, const Rule *rule, Error *err)
{
    Check *check = judge->check;
    size_t before = check->budgets.len;
    const FigureName *misfit = NULL;
    for (size_t i = 0; i < check->curves.len; i++) {
        const Curve *curve = &check->curves.items[i];
        const FigureName *figure = &curve->track->figure;
        if (curve->points[curve->count - 1] + 1 != check->history->points.len ||
            !run_figure_matches(figure, rule->figure))
            continue;
        if (rule->unit !=
            (figure->unit == UNIT_NS || figure->unit == UNIT_BYTES ? figure->unit : UNIT_NONE)) {
            misfit = figure;
            continue;
        }
        double value = curve->values[curve->count - 1];
        bool is_broken = rule->kind == RULE_AT_MOST ? value > rule->amount : value < rule->amount;
        VEC_PUSH(judge->arena, &check->budgets, (BudgetResult){rule, curve, is_broken});
    }
    if (check->budgets.len == before && misfit)
        return error_set(err, ERROR_USAGE, "budgets, line %zu: %s needs a limit such as %s",
                         rule->line, misfit->name,
                         misfit->unit == UNIT_NS      ? "16ms"
                         : misfit->unit == UNIT_BYTES ? "64MiB"
                                                      : "400, without a unit");
    if (check->budgets.len == before)
        VEC_PUSH(judge->arena, &check->budgets, (BudgetResult){rule});
    return true;
}

bool check_series(Arena *arena, const History *history, const Rules *rules, double least_change,
                  Check *check, Error *err)
{
    *check = (Check){history};
    Judge judge = {arena, check, rules, least_change};
    make_curves(&judge);
    Moves moves = {0};
    find_family(&judge, true, &moves);
    find_family(&judge, false, &moves);
    gather_changes(&judge, &moves);
    for (size_t i = 0; i < check->changes.len; i++) {
        find_causes(&judge, &check->changes.items[i]);
        VEC_SORT(&check->changes.items[i].moves, compare_moves);
    }
    VEC_SORT(&check->changes, compare_changes);

    for (size_t i = 0; i < rules->len; i++) {
        const Rule *rule = &rules->items[i];
        if ((rule->kind == RULE_AT_MOST || rule->kind == RULE_AT_LEAST) &&
            !apply_budget(&judge, rule, err))
            return false;
    }
    return true;
}

bool check_is_worse(const Check *check)
{
    bool failed = false;
    for (size_t i = 0; i < check->changes.len; i++)
        failed |= check->changes.items[i].moves.items[0].status == CHANGE_REGRESSION;
    for (size_t i = 0; i < check->budgets.len; i++)
        failed |= check->budgets.items[i].is_broken;
    return failed;
}
