#include "trend/moves.h"

#include <math.h>

#include "analysis/math/statistics.h"
#include "trend/cuts.h"

enum { PLACE_ERROR = STEPS_LEAST_SEGMENT - 1 };

#define FALSE_DISCOVERY_RATE 0.005
/* As MOVES_LEAST_WEIGHT, for a part of a whole that has moved in only a run or two. */
#define LEAST_UNCONFIRMED_WEIGHT 0.05

typedef struct {
    Arena *arena;
    const History *history;
    const Curves *curves;
    const Rules *rules;
    double least_change;
    size_t judged;
    Moves untested; /* Those that take no part in the correction for many tests. */
    bool has_unconfirmed_headline;
} Detector;

double moves_rise(const Move *move)
{
    const Step *step = &move->step;
    if (isnan(step->before))
        return fmax(step->after - move->bound, 0);
    return isnan(step->after) ? fmin(move->bound - step->before, 0) : step->after - step->before;
}

bool moves_spans_renaming(const History *history, const Curve *curve, size_t from, size_t to)
{
    if (!curve->track->may_have_parts || from >= to)
        return false;
    const Reading *readings = curve->track->readings.items;
    const uint32_t *starts = curve->samples.starts;
    return (history->runs.items[readings[starts[from]].run].naming < RUN_NAMING) !=
           (history->runs.items[readings[starts[to] - 1].run].naming < RUN_NAMING);
}

/* A change may be placed a point or two later once there is more data. That must not undo its
 * acceptance, and yet a change that came after the acceptance must not be covered by it. */
static const char *acceptance_of(const History *history, const Move *move)
{
    for (size_t i = 0; i < history->acceptances.len; i++) {
        const Acceptance *accepted = &history->acceptances.items[i];
        if (move->point <= MIN_OF(accepted->point + PLACE_ERROR, accepted->newest_point) &&
            history_track_matches(move->curve->track, accepted->figure))
            return accepted->note;
    }
    return NULL;
}

static ChangeStatus status_of(const Move *move, bool is_undone)
{
    if (move->step.certainty != STEP_CONFIRMED)
        return move->note && !move->is_better ? CHANGE_ACCEPTED : CHANGE_UNCONFIRMED;
    if (move->is_better)
        return CHANGE_IMPROVEMENT;
    if (is_undone || move->note)
        return is_undone ? CHANGE_RECOVERED : CHANGE_ACCEPTED;
    if (isnan(move->step.after))
        return CHANGE_MISSING;
    return move->curve->direction == DIRECTION_UNKNOWN ? CHANGE_UNDIRECTED : CHANGE_REGRESSION;
}

/* A fix may remove a function, or leave it too small to be kept. A commit counts only if it shows
 * that: one that was not profiled, or that kept only larger functions, does not. */
static bool is_gone(const History *history, const Curve *curve, const Step *step)
{
    size_t absences = 0;
    for (size_t point = curves_last_point(curve) + 1;
         curve->is_detail && point < history->points.len && absences < STEPS_LEAST_SEGMENT;
         point++) {
        double bound = cuts_bound_at_point(history, curve->track, point);
        /* A run from another program does not say what it measured, and is taken at its word. */
        bool is_foreign =
            history->runs.items[history->points.items[point].first_run].naming < RUN_NAMING;
        absences += isinf(bound) ? is_foreign : bound < (step->before + step->after) / 2;
    }
    return absences == STEPS_LEAST_SEGMENT;
}

static Move make_move(const Detector *detector, const Curve *curve, const Steps *steps, size_t i)
{
    const Step *step = &steps->items[i];
    size_t end = i + 1 < steps->len ? step[1].at : curve->samples.count;
    Move move = {.curve = curve,
                 .step = *step,
                 .last_old = curve->points[step->at - 1],
                 .point = curve->points[step->at],
                 .from = curve->points[i > 0 ? step[-1].at : 0],
                 .to = curve->points[end - 1] + 1,
                 .weight = curves_weigh(detector->curves, curve, step->after - step->before),
                 .is_better = curve->direction ==
                              (step->after > step->before ? DIRECTION_HIGHER : DIRECTION_LOWER)};
    move.note = acceptance_of(detector->history, &move);
    return move;
}

/* Among many small figures, some have a slow run every night. */
static bool is_worth_an_early_word(const Detector *detector, const Move *move)
{
    const Curve *curve = move->curve;
    bool is_heavy = move->weight >= LEAST_UNCONFIRMED_WEIGHT;
    if (curves_last_point(curve) + 1 != detector->history->points.len)
        return false;
    if (curves_is_headline(curve))
        return is_heavy || strcmp(curve->track->figure.kind, "startup") != 0;
    return is_heavy && (detector->has_unconfirmed_headline ||
                        move->step.p * (double)detector->curves->all.len < FALSE_DISCOVERY_RATE);
}

/* Most details are small and noisy. Their steps would be dropped, and are the slowest to find. */
static bool may_matter(const Detector *detector, const Curve *curve)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < curve->samples.count; i++) {
        low = MIN_OF(low, curve->samples.levels[i]);
        high = MAX_OF(high, curve->samples.levels[i]);
    }
    return curves_is_headline(curve) ||
           curves_weigh(detector->curves, curve, high - low) >= MOVES_LEAST_WEIGHT;
}

static void find_steps(Detector *detector, const Curve *curve, double least_change, Moves *tested)
{
    if (!may_matter(detector, curve))
        return;
    Steps steps = early_steps_find(detector->arena, &curve->samples, least_change);
    size_t confirmed = steps.len - (steps.len > 0 && VEC_LAST(&steps).certainty != STEP_CONFIRMED);
    /* Where neither way is better, the step back to the baseline is no change of its own. */
    size_t back_at = 0;
    for (size_t i = 0; i < steps.len; i++) {
        Move move = make_move(detector, curve, &steps, i);
        size_t at = move.step.at;
        if (moves_spans_renaming(detector->history, curve, at - MIN_OF(at, (size_t)PLACE_ERROR + 1),
                                 MIN_OF(at + PLACE_ERROR + 1, curve->samples.count)))
            continue;
        size_t undone_by =
            i < confirmed ? steps_undone_by(&steps.items[i], confirmed - i - 1, least_change) : 0;
        bool is_return = i > 0 && i == back_at;
        if (undone_by && !move.note && !is_return && curve->direction == DIRECTION_UNKNOWN &&
            fabs(steps.items[i + undone_by].after - move.step.before) <=
                least_change * fabs(move.step.before))
            back_at = i + undone_by;
        move.status = status_of(&move, undone_by || is_return ||
                                           is_gone(detector->history, curve, &move.step));
        if (i < confirmed && (curves_is_headline(curve) || move.weight >= MOVES_LEAST_WEIGHT))
            VEC_PUSH(detector->arena, tested, move);
        if (i == confirmed && is_worth_an_early_word(detector, &move)) {
            VEC_PUSH(detector->arena, &detector->untested, move);
            detector->has_unconfirmed_headline |= curves_is_headline(curve);
        }
    }
}

/* Details, the phases of a launch and the rows of a query come and go. */
static bool is_expected_in_every_run(const Curve *curve)
{
    const FigureName *figure = &curve->track->figure;
    if (curve->is_detail ||
        (strcmp(figure->kind, "startup") == 0 && !strstr(figure->name, "time to")) ||
        (strcmp(figure->kind, RUN_KIND_SQL) == 0 && strchr(figure->name, '/')))
        return false;
    size_t count = curve->samples.count;
    for (size_t i = 1; i < count; i++)
        if (curve->points[i] - curve->points[i - 1] > STEPS_LEAST_SEGMENT)
            return false;
    return count >= STEPS_LEAST_SEGMENT &&
           curves_last_point(curve) - curve->points[count - STEPS_LEAST_SEGMENT] ==
               STEPS_LEAST_SEGMENT - 1;
}

/* A figure that is no longer measured cannot regress, which must not pass for health. */
static void find_loss(Detector *detector, const Curve *curve)
{
    const History *history = detector->history;
    uint32_t point = curves_last_point(curve) + 1;
    if (point == history->points.len || !is_expected_in_every_run(curve) ||
        history->runs.items[history->points.items[point].first_run].naming == RUN_NAMING_UPGRADED)
        return;
    bool is_lasting = history->points.len - point >= STEPS_LEAST_SEGMENT;
    Move move = {.curve = curve,
                 .step = {.at = curve->samples.count,
                          .before = curve->recent_level,
                          .after = NAN,
                          .p = NAN,
                          .certainty = is_lasting ? STEP_CONFIRMED : STEP_UNCONFIRMED},
                 .bound = INFINITY,
                 .last_old = point - 1,
                 .point = point};
    move.note = acceptance_of(history, &move);
    move.status = status_of(&move, false);
    VEC_PUSH(detector->arena, &detector->untested, move);
}

/* Headline figures and details are corrected apart, so that hundreds of functions do not drown
 * out the start-up time. */
static void find_family(Detector *detector, bool headline, Moves *kept)
{
    Moves moves = {0};
    size_t tested = 0;
    for (size_t i = 0; i < detector->curves->all.len; i++) {
        const Curve *curve = &detector->curves->all.items[i];
        if (curves_is_headline(curve) != headline || curve->track->is_excluded)
            continue;
        double least_change =
            budgets_least_change(detector->rules, curve->track, detector->least_change);
        if (isinf(least_change))
            continue;
        find_steps(detector, curve, least_change, &moves);
        find_loss(detector, curve);
        bool is_judged = curve->samples.count >= STEPS_LEAST_POINTS;
        detector->judged += is_judged;
        tested += is_judged || curve->track->readings.len >= STEPS_LEAST_POINTS;
    }
    tested = MAX_OF(tested, moves.len);
    double *p_values = ARENA_ARRAY(detector->arena, double, tested);
    for (size_t i = 0; i < tested; i++)
        p_values[i] = i < moves.len ? moves.items[i].step.p : 1;
    statistics_correct(detector->arena, p_values, tested);
    for (size_t i = 0; i < moves.len; i++)
        if (p_values[i] <= FALSE_DISCOVERY_RATE)
            VEC_PUSH(detector->arena, kept, moves.items[i]);
}

Moves moves_find(Arena *arena, const History *history, const Curves *curves, const Rules *rules,
                 double least_change, size_t *judged)
{
    Detector detector = {.arena = arena,
                         .history = history,
                         .curves = curves,
                         .rules = rules,
                         .least_change = least_change};
    Moves moves = {0};
    find_family(&detector, true, &moves);
    find_family(&detector, false, &moves);
    for (size_t i = 0; i < detector.untested.len; i++)
        VEC_PUSH(arena, &moves, detector.untested.items[i]);
    *judged = detector.judged;
    return moves;
}
