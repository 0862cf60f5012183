/* Takes the app from the candidates, and says why. */
#include "analysis/facts/app.h"
#include "analysis/facts/identity.h"
#include "analysis/trace/evidence.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

enum { MOST_OTHERS = 3 };

static const struct {
    const char *name, *phrase;
} reasons[] = {
    [APP_BUSIEST] = {"busiest", "was the busiest"},
    [APP_DREW] = {"drew", "drew frames"},
    [APP_FOCUSED] = {"focused", "had the focus"},
    [APP_TOUCHED] = {"touched", "got the touches"},
    [APP_LAUNCHED] = {"launched", "was launched"},
    [APP_RECORDED] = {"recorded", "was the recorder's target"},
    [APP_GIVEN] = {"given"},
};

const char *app_reason_name(AppReason reason)
{
    return reasons[reason].name;
}

static const AppCandidate *first_among(const AppCandidates *all, const bool *among,
                                       bool needs_worth)
{
    for (const AppCandidate *each = all->items; each && each < all->items + all->len; each++)
        if (app_has_process(among, each->upid) && (!needs_worth || app_is_worth_naming(each)))
            return each;
    return NULL;
}

static bool take_given(Arena *arena, const Model *model, const char *given, AppChoice *choice,
                       Error *err)
{
    const bool *in_app = app_select(arena, model, given, err);
    if (!in_app)
        return false;
    const AppCandidate *best = first_among(app_candidates(model), in_app, false);
    Upid upid = best ? best->upid : 0;
    while (!in_app[upid])
        upid++;
    *choice = (AppChoice){.name = identity_describe_process(arena, model, upid),
                          .selector = arena_cstring(arena, bytes_of(given)),
                          .in_app = in_app,
                          .upid = upid,
                          .reason = APP_GIVEN};
    return true;
}

static void list_others(Arena *arena, const AppCandidates *all, AppChoice *choice)
{
    StringList *others = &choice->others;
    for (size_t i = 0; i < all->len && others->len < MOST_OTHERS; i++) {
        const AppCandidate *other = &all->items[i];
        bool is_new = app_is_worth_naming(other) && !choice->in_app[other->upid];
        for (size_t k = 0; k < others->len; k++)
            is_new = is_new && strcmp(others->items[k], other->selector) != 0;
        if (is_new)
            VEC_PUSH(arena, others, other->selector);
    }
}

/* A profile, a heap dump or a program's own events hold nothing but that program and its helpers.
 * On Android the same goes if the recorder was given the app and took no trace. */
static bool holds_one_program(const Model *model, const AppCandidate *best)
{
    if (sched_row_count(model) || frame_timeline_row_count(model))
        return false;
    return !evidence_is_android(model) || !best->is_app ||
           (best->reason == APP_RECORDED && !slice_row_count(model) && !counter_row_count(model));
}

bool app_choose(Arena *arena, const Model *model, const char *given, const bool *among,
                AppChoice *choice, Error *err)
{
    if (given)
        return take_given(arena, model, given, choice, err);
    const AppCandidates *all = app_candidates(model);
    const AppCandidate *best = among ? first_among(all, among, false) : NULL;
    best = best ? best : first_among(all, NULL, true);
    /* Chrome's own trace names its processes Browser and Renderer, which are no packages. */
    if (!best && !sched_row_count(model))
        best = first_among(all, NULL, false);
    *choice = (AppChoice){.name = "the recording", .upid = best ? best->upid : NO_ROW};
    /* An hprof has no pid, but may have a name. */
    if (!best ||
        (process_pid(model, best->upid) == 0 && !(best->is_named && best->reason == APP_RECORDED)))
        return true;

    choice->name = best->name;
    choice->reason = best->reason;
    if (holds_one_program(model, best))
        return true;
    choice->selector = best->is_named ? best->selector : NULL;
    choice->in_app = app_select(arena, model, best->selector, err);
    if (choice->in_app)
        list_others(arena, all, choice);
    return choice->in_app != NULL;
}

StringList app_list_drawing(Arena *arena, const Model *model)
{
    const AppCandidates *all = app_candidates(model);
    StrPool *listed = strpool_new(arena);
    StringList apps = {0};
    for (size_t i = 0; i < all->len; i++)
        if (all->items[i].has_frames &&
            strpool_intern_cstring(listed, all->items[i].selector).index > apps.len)
            VEC_PUSH(arena, &apps, all->items[i].selector);
    return apps;
}

const char *app_describe_guess(Arena *arena, const AppChoice *choice)
{
    if (choice->reason == APP_GIVEN)
        return NULL;
    if (!choice->in_app)
        return choice->upid == NO_ROW
                   ? "No app stands out, so the whole recording is measured; --app names one."
                   : "The recording is taken to be of one program, with all its processes; --app "
                     "names one.";
    Out *text = out_to_memory(arena);
    out_printf(text, "The app was guessed: %s %s. --app names another", choice->name,
               reasons[choice->reason].phrase);
    for (size_t i = 0; i < choice->others.len; i++)
        out_printf(text, "%s%s",
                   i == 0                       ? ", such as "
                   : i + 1 < choice->others.len ? ", "
                                                : " or ",
                   choice->others.items[i]);
    out_byte(text, '.');
    return out_cstring(text);
}

void app_add_facts(const AppChoice *choice, Section *section)
{
    document_fact(section, (RowColumn){"is_guessed", ""}, value_bool(choice->reason != APP_GIVEN));
    document_fact(section, (RowColumn){"app_reason", ""},
                  value_string(choice->upid == NO_ROW ? NULL : app_reason_name(choice->reason)));
    Sheet *sheet = document_table(section, "other_apps", NULL, &(RowColumn){"name", ""}, 1);
    for (size_t i = 0; i < choice->others.len; i++)
        document_row(sheet, (Value[]){value_string(choice->others.items[i])});
}
