#include "trend/choices.h"

#include "base/intmap.h"
#include "trend/measure.h"
#include "trend/renaming.h"

enum { CHOICES_VERSION = 2 };

/* Of likenesses. See likeness(). */
#define LEAST_LIKENESS 0.2
#define CLEAR_LEAD 1.5

Bytes choices_join(Arena *arena, const Bytes *runs, size_t count, bool is_given)
{
    Out *out = out_to_memory(arena);
    out_printf(out, "{\"version\":%d,\"is_given\":%s,\"choices\":[", CHOICES_VERSION,
               is_given ? "true" : "false");
    for (size_t i = 0; i < count; i++) {
        out_text(out, i > 0 ? "," : "");
        out_bytes(out, runs[i]);
    }
    out_text(out, "]}");
    return out_contents(out);
}

/* Totals repeat these, and a launch or a heap is the app's in any scope. */
static bool tells_scope(const char *kind)
{
    return strcmp(kind, figures_kind_name(FIGURE_THREAD)) == 0 ||
           bytes_ends_with(bytes_of(kind), "_self");
}

static bool is_in_newest(const json_t *figure, size_t newest)
{
    return !message_has(figure, "values") || json_is_number(message_item(figure, "values", newest));
}

/* The details of a run, or of the newest run of a history that has any. */
static IntMap names_of(Arena *arena, const json_t *holder)
{
    IntMap names = {0};
    Out *buffer = out_to_memory(arena);
    for (size_t run = MAX_OF(message_count(holder, "runs"), 1); names.len == 0 && run-- > 0;) {
        for (size_t i = 0; i < message_count(holder, "figures"); i++) {
            const json_t *figure = message_item(holder, "figures", i);
            const char *kind = message_text(figure, "kind");
            Bytes name = renaming_apply(kind, bytes_of(message_text(figure, "name")), buffer);
            if (tells_scope(kind) && is_in_newest(figure, run))
                intmap_put(arena, &names,
                           hash_combine(hash_bytes(bytes_of(kind)), hash_bytes(name)), 1);
        }
    }
    return names;
}

/* The share of all their threads, slices and functions that the two have in common. */
static double likeness(Arena *arena, const IntMap *stored, const json_t *run)
{
    IntMap own = names_of(arena, run);
    size_t shared = 0;
    IntMapEntry name;
    for (size_t at = 0; intmap_next(&own, &at, &name);)
        shared += intmap_find(stored, name.key) != NULL;
    return shared ? (double)shared / (double)(stored->len + own.len - shared) : 0;
}

static json_t *find_scope(const json_t *choices, Scope scope)
{
    for (size_t i = 0; i < json_array_size(choices); i++)
        if (scope_equal(scope_read(json_array_get(choices, i)), scope))
            return json_array_get(choices, i);
    return NULL;
}

/* Sonde 1.0 measured the whole system unless it was given an app, and did not store which. So the
 * same command goes on as it did, unless the names in the series clearly say otherwise. */
static json_t *pick_by_names(Arena *arena, const json_t *message, const json_t *history, Error *err)
{
    const json_t *choices = json_object_get(message, "choices");
    bool is_given = json_is_true(json_object_get(message, "is_given"));
    json_t *usual =
        is_given ? json_array_get(choices, 0) : find_scope(choices, (Scope){.kind = SCOPE_SYSTEM});
    IntMap stored = names_of(arena, history);
    double of_usual = likeness(arena, &stored, usual),
           of_best = MAX_OF(CLEAR_LEAD * of_usual, LEAST_LIKENESS);
    json_t *best = usual;
    for (size_t i = 0; i < json_array_size(choices); i++) {
        double own = likeness(arena, &stored, json_array_get(choices, i));
        if (own > of_best) {
            best = json_array_get(choices, i);
            of_best = own;
        }
    }
    const char *series = message_text(history, "name");
    if (is_given && best != usual) {
        error_set(err, ERROR_USAGE, "by the names of its threads and slices, %s measures %s",
                  series, scope_describe(scope_read(best)));
        error_hint(err, "Give this run a series or a --label of its own.");
        return NULL;
    }
    if (!best || (!is_given && best == usual && stored.len > 0 && of_usual < LEAST_LIKENESS)) {
        error_set(err, ERROR_USAGE,
                  "%s does not say what it measures, and this recording is unlike its last",
                  series);
        error_hint(err, "Say it once, with --app NAME or --system.");
        return NULL;
    }
    json_object_del(best, "app_reason");
    return best;
}

json_t *choices_pick(Arena *arena, const json_t *message, Scope of_series, const json_t *history,
                     Error *err)
{
    if (of_series.kind == SCOPE_UNKNOWN)
        return pick_by_names(arena, message, history, err);
    /* If none fits, the server's refusal of the first says why. */
    const json_t *choices = json_object_get(message, "choices");
    json_t *fitting = find_scope(choices, of_series);
    return fitting ? fitting : json_array_get(choices, 0);
}
