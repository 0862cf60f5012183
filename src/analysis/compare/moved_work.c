/* Finds work that is still done, under another name or on another thread. */
#include <math.h>

#include "analysis/compare/comparison_parts.h"

#define CANCELS_WITHIN 0.2
#define MOSTLY 0.8

enum { MOST_CANDIDATES = 200 }; /* The largest of a family. Beyond, equal sizes are chance. */

static bool has_changed(const Change *change)
{
    return change->verdict == VERDICT_WORSE || change->verdict == VERDICT_BETTER;
}

/* Two figures that both sides have may well change by the same amount for unrelated reasons. */
static bool cancel(const Change *fall, const Change *rise)
{
    double lost = -change_difference(fall), gained = change_difference(rise);
    return has_changed(fall) && has_changed(rise) && lost > 0 && gained > 0 &&
           fabs(lost - gained) <= CANCELS_WITHIN * fmax(lost, gained) &&
           (fall->after == 0 || rise->before == 0 || fall->figure->kind == FIGURE_THREAD);
}

/* The only change that cancels this one, or NULL. */
static Change *partner_of(Change *changes, size_t count, const Change *change)
{
    Change *found = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!cancel(change, &changes[i]) && !cancel(&changes[i], change))
            continue;
        if (found)
            return NULL;
        found = &changes[i];
    }
    return found;
}

static void pair_family(Arena *arena, Comparison *comparison, Change *changes, size_t count)
{
    for (Change *fall = changes; fall < changes + count; fall++) {
        Change *rise = fall->verdict == VERDICT_BETTER ? partner_of(changes, count, fall) : NULL;
        if (!rise || partner_of(changes, count, rise) != fall)
            continue;
        /* A function's total repeats what its self time has said. */
        if (fall->figure->kind != FIGURE_FUNCTION_TOTAL && fall->figure->kind != FIGURE_SLICE_TOTAL)
            VEC_PUSH(arena, &comparison->moves,
                     (Move){.from = fall->figure,
                            .to = rise->figure,
                            .amount = fmin(-change_difference(fall), change_difference(rise))});
        if (!fall->is_gated && !rise->is_gated)
            fall->verdict = rise->verdict = VERDICT_MOVED;
    }
}

static void find_other_thread(Arena *arena, Comparison *comparison, const Change *change)
{
    double amount = fmin(change->before, change->after), shift = change->main_thread_shift;
    if (!isnan(change->q_value) && amount >= fmax(change->before, change->after) / 2 &&
        fabs(shift) >= MOSTLY)
        VEC_PUSH(arena, &comparison->moves,
                 (Move){.from = change->figure,
                        .where = shift < 0 ? "off the main thread" : "onto the main thread",
                        .amount = amount});
}

/* Work that left the main thread's start-up, but is still done. */
static void note_deferred_work(Arena *arena, Comparison *comparison)
{
    Out *names = out_to_memory(arena);
    double moved = 0;
    for (size_t i = 0; i < comparison->changes.len; i++) {
        const Change *change = &comparison->changes.items[i];
        if (change->figure->kind != FIGURE_STARTUP_SLICE || change->verdict != VERDICT_BETTER ||
            change->after > 0)
            continue;
        const Figure *anywhere =
            figures_find(comparison->after.items[0],
                         &(Figure){.kind = FIGURE_SLICE_SELF, .name = change->figure->name});
        if (comparison->basis != PER_RUN || !anywhere || anywhere->value < change->before / 2)
            continue;
        out_printf(names, "%s%.*s", names->len ? ", " : "", BYTES_ARG(change->figure->name));
        moved += change->before;
    }
    if (names->len)
        VEC_PUSH(
            arena, &comparison->notes,
            arena_printf(arena,
                         "%s of work left the main thread's start-up and now runs elsewhere: %s.",
                         units_format(UNIT_NS, moved).text, out_cstring(names)));
}

static int compare_moves(const void *left, const void *right)
{
    const Move *a = left, *b = right;
    int order = COMPARE(a->from->kind, b->from->kind);
    order = order ? order : COMPARE(b->amount, a->amount);
    order = order ? order : bytes_compare(a->from->measure, b->from->measure);
    order = order ? order : bytes_compare(a->from->name, b->from->name);
    return order ? order : COMPARE(a->to == NULL, b->to == NULL);
}

void moved_work_find(Arena *arena, Comparison *comparison)
{
    note_deferred_work(arena, comparison);
    Change *changes = comparison->changes.items;
    for (size_t first = 0, end = 0; first < comparison->changes.len; first = end) {
        const Figure *figure = changes[first].figure;
        for (; end < comparison->changes.len &&
               figures_family_of(changes[end].figure) == figures_family_of(figure);
             end++)
            if (figure->kind == FIGURE_SLICE_TOTAL)
                find_other_thread(arena, comparison, &changes[end]);
        if (figures_absent_is_zero(figure->kind) && figure->kind != FIGURE_STARTUP_SLICE)
            pair_family(arena, comparison, changes + first,
                        MIN_OF(end - first, (size_t)MOST_CANDIDATES));
    }
    VEC_SORT(&comparison->moves, compare_moves);
}
