#include "trend/check.h"

#include <math.h>

#include "trend/cuts.h"

enum { MOST_CAUSES = 5, CAUSE_REACH = 10 };

#define CAUSE_SIGNIFICANCE 0.002
/* A cause is left out if it moved less than this share of the largest cause. */
#define LEAST_CAUSE 0.1
/* A total says something of its own if it moved this many times as far as any other figure. */
#define TELLING_TOTAL 1.25

static uint64_t unit_of(const Move *move)
{
    const FigureName *figure = &move->curve->track->figure;
    return hash_combine(figure->unit, hash_bytes(bytes_of(figure->per)));
}

static double height_of(const Move *move)
{
    return fmax(fabs(move->step.before), fabs(move->step.after));
}

/* Within a unit, effects are in the order of the absolute changes. */
static void measure_effects(Arena *arena, Moves *moves)
{
    IntMap highest = {0};
    for (size_t i = 0; i < moves->len; i++) {
        uint64_t other = intmap_get(&highest, unit_of(&moves->items[i]), i);
        if (height_of(&moves->items[i]) >= height_of(&moves->items[other]))
            intmap_put(arena, &highest, unit_of(&moves->items[i]), i);
    }
    for (size_t i = 0; i < moves->len; i++) {
        Move *move = &moves->items[i];
        double height = height_of(&moves->items[intmap_get(&highest, unit_of(move), i)]);
        move->effect = height > 0 ? fabs(moves_rise(move)) / height : 0;
    }
}

static int compare_moves(const void *left, const void *right)
{
    const Move *a = left, *b = right;
    if (a->is_repetition != b->is_repetition)
        return COMPARE(a->is_repetition, b->is_repetition);
    if (a->effect != b->effect)
        return COMPARE(b->effect, a->effect);
    if (a->curve->is_detail != b->curve->is_detail)
        return COMPARE(a->curve->is_detail, b->curve->is_detail);
    return a->curve != b->curve ? COMPARE(a->curve, b->curve) : COMPARE(a->point, b->point);
}

static bool is_total(const Move *move)
{
    return move->curve->is_detail && !curves_is_own_share(move->curve);
}

/* Every caller of a slower function is slower by as much, and would crowd out the rest. */
static void rank_moves(Moves *moves)
{
    double largest = 0;
    for (size_t i = 0; i < moves->len; i++)
        largest = fmax(largest, is_total(&moves->items[i]) ? 0 : moves->items[i].effect);
    for (size_t i = 0; i < moves->len; i++) {
        Move *move = &moves->items[i];
        move->is_repetition = is_total(move) && move->effect <= TELLING_TOTAL * largest;
    }
    VEC_SORT(moves, compare_moves);
}

static int compare_certainty(const void *left, const void *right)
{
    const Move *a = left, *b = right;
    int order = COMPARE(fmin(a->step.p, 1), fmin(b->step.p, 1));
    return order ? order : compare_moves(a, b);
}

static uint64_t place_of(const Move *move, uint32_t point)
{
    bool is_loss = isnan(move->step.after),
         is_undirected = move->curve->direction == DIRECTION_UNKNOWN;
    uint32_t way = is_loss ? 3 : is_undirected ? 2 : move->is_better;
    return intmap_pair(4 * (uint32_t)move->status + way, point);
}

/* Noise places the same change a point apart in different figures. The surest decides. */
static void gather_changes(Arena *arena, Check *check, Moves *moves)
{
    IntMap changes = {0};
    VEC_SORT(moves, compare_certainty);
    for (size_t i = 0; i < moves->len; i++) {
        Move move = moves->items[i];
        uint64_t found = check->changes.len;
        for (uint32_t point = move.last_old; point <= move.point + 1; point++)
            found = MIN_OF(found, intmap_get(&changes, place_of(&move, point), found));
        if (found == check->changes.len) {
            VEC_PUSH(arena, &check->changes, (Change){0});
            intmap_put(arena, &changes, place_of(&move, move.point), found);
        }
        Moves *together = &check->changes.items[found].moves;
        if (together->len > 0) {
            move.last_old = together->items[0].last_old;
            move.point = together->items[0].point;
        }
        VEC_PUSH(arena, together, move);
    }
}

/* The most that a curve can have been at points that all lack it. */
static double bound_between(const History *history, const Curve *curve, uint32_t from, uint32_t to)
{
    double bound = -INFINITY;
    for (uint32_t point = from; point < to; point++) {
        double own = cuts_bound_at_point(history, curve->track, point);
        bound = isinf(own) ? bound : fmax(bound, own);
    }
    return isinf(bound) ? INFINITY : bound;
}

/* How a curve moved across a change. Its weight is zero unless it clearly went the same way. */
static Move weigh_cause(Arena *arena, const Check *check, const Curve *curve, const Move *lead)
{
    uint32_t point = lead->point;
    uint32_t reach_back = MIN_OF(point - lead->from, (uint32_t)CAUSE_REACH);
    uint32_t reach = MIN_OF(lead->to - point, (uint32_t)CAUSE_REACH);
    size_t from = curves_first_from(curve, point - reach_back),
           at = curves_first_from(curve, point);
    size_t before = at - from, after = curves_first_from(curve, point + reach) - at;
    Move cause = {.curve = curve,
                  .step = {.at = at, .before = NAN, .after = NAN, .p = NAN},
                  .last_old = lead->last_old,
                  .point = point};
    bool is_new = before == 0 && after == reach, is_gone = after == 0 && before == reach_back;
    if (before > 1 && after > 0 && !moves_spans_renaming(check->history, curve, from, at + after))
        cause.step.p = steps_t_test(curve->samples.levels + from, before, before + after);
    if (before + after == 0 || (!is_new && !is_gone && !(cause.step.p < CAUSE_SIGNIFICANCE)))
        return cause;

    cause.step.before = curves_median(arena, curve, from, before);
    cause.step.after = curves_median(arena, curve, at, after);
    if (is_new || is_gone)
        cause.bound = is_new ? bound_between(check->history, curve, point - reach_back, point)
                             : bound_between(check->history, curve, point, point + reach);
    if ((moves_rise(&cause) < 0) == lead->is_better)
        cause.weight = curves_weigh(&check->curves, curve, moves_rise(&cause));
    return cause;
}

static void find_causes(Arena *arena, const Check *check, Change *change)
{
    const Move *lead = &change->moves.items[0];
    Moves *causes = &change->causes;
    IntMap moved = {0};
    for (size_t i = 0; i < change->moves.len; i++)
        intmap_put(arena, &moved, (uint64_t)change->moves.items[i].curve->track->id, i);
    for (size_t i = 0; i < check->curves.all.len && !isnan(lead->step.after); i++) {
        const Curve *curve = &check->curves.all.items[i];
        if (!curves_is_own_share(curve) || curve->track->is_excluded)
            continue;
        const uint64_t *own = intmap_find(&moved, (uint64_t)curve->track->id);
        Move cause = own ? change->moves.items[*own] : weigh_cause(arena, check, curve, lead);
        if (own || cause.weight >= MOVES_LEAST_WEIGHT / 2)
            VEC_PUSH(arena, causes, cause);
    }
    measure_effects(arena, causes);
    VEC_SORT(causes, compare_moves);
    causes->len = MIN_OF(causes->len, (size_t)MOST_CAUSES);
    while (causes->len > 0 && VEC_LAST(causes).effect < LEAST_CAUSE * causes->items[0].effect)
        causes->len--;
}

static int compare_changes(const void *left, const void *right)
{
    const Move *a = ((const Change *)left)->moves.items, *b = ((const Change *)right)->moves.items;
    return a->point != b->point ? COMPARE(b->point, a->point)
                                : COMPARE(place_of(a, 0), place_of(b, 0));
}

bool check_series(Arena *arena, const History *history, const Rules *rules, double least_change,
                  Check *check, Error *err)
{
    *check = (Check){.history = history, .curves = curves_make(arena, history, rules)};
    Moves moves = moves_find(arena, history, &check->curves, rules, least_change, &check->judged);
    measure_effects(arena, &moves);
    gather_changes(arena, check, &moves);
    for (size_t i = 0; i < check->changes.len; i++) {
        find_causes(arena, check, &check->changes.items[i]);
        rank_moves(&check->changes.items[i].moves);
    }
    VEC_SORT(&check->changes, compare_changes);
    return budget_results_find(arena, history, &check->curves, rules, least_change, &check->budgets,
                               err);
}

static Verdict verdict_of_change(const Move *lead)
{
    switch (lead->status) {
    case CHANGE_REGRESSION:
        return VERDICT_WORSE;
    case CHANGE_MISSING:
        return VERDICT_INCOMPLETE;
    case CHANGE_UNDIRECTED:
        return VERDICT_CHANGED;
    case CHANGE_UNCONFIRMED:
        return lead->point < STEPS_LEAST_SEGMENT ? VERDICT_TOO_LITTLE_DATA : VERDICT_UNCONFIRMED;
    default:
        return VERDICT_UNCHANGED;
    }
}

Verdict check_verdict(const Check *check)
{
    bool improved =
        check->changes.len > 0 && check->changes.items->moves.items->status == CHANGE_IMPROVEMENT;
    Verdict verdict = improved            ? VERDICT_BETTER
                      : check->judged > 0 ? VERDICT_UNCHANGED
                                          : VERDICT_TOO_LITTLE_DATA;
    for (size_t i = 0; i < check->changes.len; i++)
        verdict = MIN_OF(verdict, verdict_of_change(check->changes.items[i].moves.items));
    for (size_t i = 0; i < check->budgets.len; i++) {
        BudgetStatus status = check->budgets.items[i].status;
        if (status == BUDGET_BROKEN || status == BUDGET_MISSING)
            verdict = MIN_OF(verdict, status == BUDGET_BROKEN ? VERDICT_WORSE : VERDICT_INCOMPLETE);
    }
    return verdict;
}
