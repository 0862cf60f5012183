#include "trend/api.h"

#include <math.h>

#include "base/suggest.h"
#include "trend/check.h"
#include "trend/cuts.h"
#include "trend/direction.h"
#include "trend/dropouts.h"
#include "trend/missed_commits.h"
#include "trend/renaming.h"
#include "trend/schema.h"
#include "trend/stacks.h"
#include "trend/update.h"

enum { SHORTEST_COMMIT_PREFIX = 4, MOST_NOTE_BYTES = 2000, PERCENT = 100 };

#define LARGEST_ID 0x1p53

const char *const api_parameters[] = {"series", "labels", "series_id", "figure",    "figure_id",
                                      "last",   "run",    "budgets",   "threshold", NULL};

static const char *text_argument(const ApiCall *call, const char *name)
{
    return names_clean(call->arena, bytes_of(message_text(call->arguments, name)));
}

/* Leaves `value` alone if the argument is absent. In an address, a number is text. */
static bool number_argument(const ApiCall *call, const char *name, double least, double most,
                            double *value, Error *err)
{
    const json_t *given = json_object_get(call->arguments, name);
    if (!given)
        return true;
    *value = json_number_value(given);
    if ((json_is_number(given) || bytes_to_real(bytes_of(json_string_value(given)), value)) &&
        *value >= least && *value <= most)
        return true;
    return error_set(err, ERROR_USAGE, "%s must be a number from %.0f to %.0f", name, least, most);
}

static bool no_such_series(const ApiCall *call, const char *name, const char *labels, Error *err)
{
    SeriesList all = {0};
    if (!history_find_series(call->arena, call->db, "", "", &all, err))
        return false;
    Suggestion suggestion = {.typed = bytes_of(name)};
    for (size_t i = 0; i < all.len && !*labels; i++)
        suggest_consider(&suggestion, all.items[i].name);
    error_set(err, ERROR_NOT_FOUND, "there is no series%s%s%s%s", *name ? " " : "", name,
              *labels ? " with " : "", labels);
    return suggestion.best ? suggest_hint(&suggestion, err)
           : all.len       ? error_hint(err, "`sonde trend show` lists the series.")
                           : error_hint(err, "`sonde trend add` starts one.");
}

/* Choosing none is a failure, so that a mistyped name does not pass a check. */
static bool choose_series(const ApiCall *call, SeriesList *chosen, Error *err)
{
    const char *name = text_argument(call, "series"), *labels = text_argument(call, "labels");
    double id = 0;
    SeriesList found = {0};
    if (!number_argument(call, "series_id", 1, LARGEST_ID, &id, err) ||
        !history_find_series(call->arena, call->db, name, labels, &found, err))
        return false;
    for (size_t i = 0; i < found.len; i++)
        if (id == 0 || found.items[i].id == (int64_t)id)
            VEC_PUSH(call->arena, chosen, found.items[i]);
    return chosen->len > 0 || no_such_series(call, name, labels, err);
}

/* What a run left out shows only in all of its figures, which take longer to read. */
typedef enum { READ_CHOSEN_FIGURES, READ_ALL_FIGURES } Extent;

static bool read_history(const ApiCall *call, Series series, Extent extent, History *history,
                         Error *err)
{
    double last = HISTORY_ALL_RUNS, id = 0;
    if (!number_argument(call, "last", 1, HISTORY_ALL_RUNS, &last, err) ||
        !number_argument(call, "figure_id", 1, LARGEST_ID, &id, err) ||
        !history_read_runs(call->arena, call->db, series, (size_t)last, history, err) ||
        !history_read_tracks(call->arena, call->db, history, err) ||
        !missed_commits_add(call->arena, call->db, history, err))
        return false;
    renaming_join_tracks(call->arena, history);
    const char *pattern = text_argument(call, "figure");
    size_t kept = 0, all = history->tracks.len;
    for (size_t i = 0; i < all; i++) {
        Track track = history->tracks.items[i];
        track.is_excluded = (id != 0 && track.id != (int64_t)id) ||
                            (*pattern && !history_track_matches(&track, pattern));
        history->tracks.items[kept] = track;
        kept += extent == READ_ALL_FIGURES || !track.is_excluded;
    }
    history->tracks.len = kept;
    if (!history_read_values(call->arena, call->db, history, err))
        return false;
    if (kept == all)
        cuts_measure(call->arena, history);
    return true;
}

typedef bool (*HistoryVisitor)(const ApiCall *call, History *history, void *context, Error *err);

/* Fills the array "series". One history is in memory at a time. */
static bool visit_histories(const ApiCall *call, Extent extent, HistoryVisitor visit, void *context,
                            Error *err)
{
    SeriesList chosen = {0};
    size_t tracks = 0;
    bool ok = choose_series(call, &chosen, err);
    json_begin_array(call->json, "series");
    for (size_t i = 0; ok && i < chosen.len; i++) {
        ApiCall inner = *call;
        inner.arena = arena_new(call->arena);
        History history = {0};
        ok = read_history(&inner, chosen.items[i], extent, &history, err) &&
             visit(&inner, &history, context, err);
        for (size_t t = 0; t < history.tracks.len; t++)
            tracks += !history.tracks.items[t].is_excluded;
        arena_free(inner.arena);
    }
    json_end_array(call->json);
    if (ok && tracks == 0) {
        error_set(err, ERROR_NOT_FOUND, "no figure matches \"%s\"", text_argument(call, "figure"));
        return error_hint(err, "Give a whole name, or use *, as in '*render*'.");
    }
    return ok;
}

static bool list_series(const ApiCall *call, Error *err)
{
    SeriesList found = {0};
    if (!history_find_series(call->arena, call->db, text_argument(call, "series"),
                             text_argument(call, "labels"), &found, err))
        return false;
    json_begin_array(call->json, "series");
    for (size_t i = 0; i < found.len; i++) {
        json_begin_object(call->json, NULL);
        history_write_series(&found.items[i], call->json);
        json_put_string(call->json, "newest_time",
                        names_format_time(call->arena, found.items[i].newest_time));
        json_end_object(call->json);
    }
    json_end_array(call->json);
    return true;
}

static void write_track(const History *history, const Track *track, JsonWriter *json)
{
    json_begin_object(json, NULL);
    json_put_int(json, "id", track->id);
    run_write_figure(&track->figure, direction_of(&track->figure, DIRECTION_UNKNOWN), json);
    size_t comparable = track->may_have_parts ? history->runs.len : 0;
    while (comparable > 0 && history->runs.items[comparable - 1].naming == RUN_NAMING)
        comparable--;
    json_put_int(json, "comparable_from", comparable < history->runs.len ? (int64_t)comparable : 0);
    json_begin_array(json, "values");
    for (size_t run = 0, next = 0; run < history->runs.len; run++) {
        bool has = next < track->readings.len && track->readings.items[next].run == run;
        json_put(json, NULL, has ? value_real(track->readings.items[next++].value) : value_null());
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_cut(const Cut *cut, size_t run_count, JsonWriter *json)
{
    json_begin_object(json, NULL);
    json_put_string(json, "kind", cut->like.kind);
    json_put_string(json, "measure", cut->like.measure);
    json_put_string(json, "per", cut->like.per);
    json_begin_array(json, "bounds");
    for (size_t run = 0; run < run_count; run++)
        json_put(json, NULL, isinf(cut->bounds[run]) ? value_null() : value_real(cut->bounds[run]));
    json_end_array(json);
    json_end_object(json);
}

static bool write_history(const ApiCall *call, History *history, void *context, Error *err)
{
    (void)context;
    if (history->tracks.len * history->runs.len > HISTORY_MOST_VALUES)
        return error_set(err, ERROR_LIMIT, "that is over %d values\nTake fewer runs: --last.",
                         HISTORY_MOST_VALUES);
    JsonWriter *json = call->json;
    json_begin_object(json, NULL);
    history_write_series(&history->series, json);
    json_begin_array(json, "runs");
    for (size_t i = 0; i < history->runs.len; i++) {
        json_begin_object(json, NULL);
        history_write_run(call->arena, &history->runs.items[i], json);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "figures");
    for (size_t i = 0; i < history->tracks.len; i++)
        write_track(history, &history->tracks.items[i], json);
    json_end_array(json);
    json_begin_array(json, "cuts");
    for (size_t i = 0; i < history->cuts.len; i++)
        write_cut(&history->cuts.items[i], history->runs.len, json);
    json_end_array(json);
    json_end_object(json);
    return true;
}

static bool show_history(const ApiCall *call, Error *err)
{
    return visit_histories(call, READ_CHOSEN_FIGURES, write_history, NULL, err);
}

typedef struct {
    Rules rules;
    double threshold; /* In percent. */
    bool failed;
} Checking;

static bool check_history(const ApiCall *call, History *history, void *context, Error *err)
{
    Checking *checking = context;
    Rules own = budgets_for_series(call->arena, &checking->rules, &history->series);
    Check check;
    if (!history_read_acceptances(call->arena, call->db, history, err))
        return false;
    dropouts_remove(history);
    if (!check_series(call->arena, history, &own, checking->threshold / PERCENT, &check, err))
        return false;
    checking->failed |= check_fails(&check);
    check_write(call->arena, &check, call->json);
    return true;
}

/* A budget outside any section need not match in every series, but must in one. */
static bool find_used_rules(const ApiCall *call, Rules *rules, Error *err)
{
    SeriesList chosen = {0};
    bool ok = rules->len == 0 || choose_series(call, &chosen, err);
    for (size_t i = 0; ok && chosen.len > 1 && i < chosen.len; i++) {
        Arena *scratch = arena_new(call->arena);
        History history = {.series = chosen.items[i]};
        ok = history_read_tracks(scratch, call->db, &history, err);
        budgets_mark_used(rules, &history);
        arena_free(scratch);
    }
    return ok;
}

static bool check_all(const ApiCall *call, Error *err)
{
    Checking checking = {.threshold = STEPS_DEFAULT_LEAST_CHANGE * PERCENT};
    Bytes budgets = bytes_of(message_text(call->arguments, "budgets"));
    SeriesList all = {0};
    if (!number_argument(call, "threshold", 0, PERCENT * PERCENT, &checking.threshold, err) ||
        !budgets_parse(call->arena, budgets, &checking.rules, err) ||
        !find_used_rules(call, &checking.rules, err) ||
        !visit_histories(call, READ_ALL_FIGURES, check_history, &checking, err) ||
        (checking.rules.len > 0 && !history_find_series(call->arena, call->db, "", "", &all, err)))
        return false;
    checking.failed |= budgets_write_unmatched(call->arena, &checking.rules, &all, call->json);
    json_put_bool(call->json, "failed", checking.failed);
    return true;
}

/* A tree was divided as the run's functions were. */
static bool show_stacks(const ApiCall *call, Error *err)
{
    double run = 0;
    if (!number_argument(call, "run", 1, LARGEST_ID, &run, err) ||
        !database_run(call->db,
                      "SELECT stacks, coalesce((SELECT per FROM sonde_value v JOIN sonde_figure f "
                      "ON f.id = v.figure_id WHERE v.run_id = s.run_id AND kind = 'function_self' "
                      "LIMIT 1), 'run') FROM sonde_stacks s WHERE run_id = ?",
                      PARAMETERS(value_int((int64_t)run)), err))
        return false;
    if (!database_next(call->db, err))
        return err->kind == ERROR_NONE &&
               error_set(err, ERROR_NOT_FOUND, "run %.0f has no stacks", run);
    const json_t *stacks =
        message_parse(call->arena, bytes_of(database_text(call->arena, call->db, 0)), err);
    json_begin_object(call->json, "stacks");
    json_put_string(call->json, "per", database_text(call->arena, call->db, 1));
    bool ok = stacks && stacks_copy(call->arena, stacks, call->json, err);
    json_end_object(call->json);
    return ok;
}

static bool add_run(const ApiCall *call, Error *err)
{
    Run run;
    AddedRun added;
    if (!run_read(call->arena, call->arguments, &run, err) ||
        !update_add_run(call->arena, call->db, &run, &added, err))
        return false;
    json_put_int(call->json, "run", added.id);
    json_put_string(call->json, "key", run.key);
    json_put_bool(call->json, "added", added.is_new);
    json_put_int(call->json, "figures_added", (int64_t)added.figures_added);
    json_put_int(call->json, "figure_count", (int64_t)run.figures.len);
    scope_write(run.scope, call->json);
    return true;
}

/* The newest run if `commit` is empty, and NULL if none has it. Either may be abbreviated. */
static const HistoryRun *find_commit(const History *history, const char *commit)
{
    const HistoryRun *found = *commit ? NULL : &VEC_LAST(&history->runs);
    for (size_t i = 0; *commit && i < history->runs.len; i++) {
        const HistoryRun *run = &history->runs.items[i];
        size_t shared = MIN_OF(strlen(commit), strlen(run->commit));
        if (strcmp(run->commit, commit) == 0)
            return run;
        if (!found && shared >= SHORTEST_COMMIT_PREFIX && !strncmp(run->commit, commit, shared))
            found = run;
    }
    return found;
}

typedef struct {
    const char *commit, *figure, *note;
    size_t count;
} Accepting;

static bool accept_history(const ApiCall *call, History *history, void *context, Error *err)
{
    Accepting *accepting = context;
    const HistoryRun *run = find_commit(history, accepting->commit);
    if (!run || history->tracks.len == 0)
        return true;
    accepting->count++;
    json_begin_object(call->json, NULL);
    history_write_series(&history->series, call->json);
    history_write_run(call->arena, run, call->json);
    json_end_object(call->json);
    return update_accept(call->db, history, run, *accepting->figure ? accepting->figure : "*",
                         accepting->note, err);
}

/* An acceptance cannot be undone, and without its "figure" or "commit" it covers everything. */
static bool check_keys(const ApiCall *call, Error *err)
{
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)call->arguments, key, value)
    {
        bool is_known = strcmp(key, "commit") == 0 || strcmp(key, "note") == 0;
        for (size_t i = 0; api_parameters[i]; i++)
            is_known |= strcmp(key, api_parameters[i]) == 0;
        if (!is_known)
            return error_set(err, ERROR_USAGE, "there is no argument \"%s\"", key);
    }
    return true;
}

static bool accept_baseline(const ApiCall *call, Error *err)
{
    if (!check_keys(call, err))
        return false;
    Accepting accepting = {text_argument(call, "commit"), text_argument(call, "figure"),
                           text_argument(call, "note")};
    if (!*text_argument(call, "series"))
        return error_set(err, ERROR_USAGE, "the series is missing");
    if (strlen(accepting.note) + strlen(accepting.figure) > MOST_NOTE_BYTES)
        return error_set(err, ERROR_USAGE, "a note may have %d bytes", MOST_NOTE_BYTES);
    return visit_histories(call, READ_CHOSEN_FIGURES, accept_history, &accepting, err) &&
           (accepting.count > 0 ||
            error_set(err, ERROR_NOT_FOUND, "no run has the commit %s", accepting.commit));
}

static bool report_health(const ApiCall *call, Error *err)
{
    (void)err;
    json_put_string(call->json, "status", "ok");
    return true;
}

const ApiOperation *api_find(const char *name)
{
    static const ApiOperation OPERATIONS[] = {
        {"health", false, report_health},  {"series", false, list_series},
        {"history", false, show_history},  {"check", false, check_all},
        {"stacks", false, show_stacks},    {"runs", true, add_run},
        {"accept", true, accept_baseline},
    };
    for (size_t i = 0; i < COUNT_OF(OPERATIONS); i++)
        if (strcmp(OPERATIONS[i].name, name) == 0)
            return &OPERATIONS[i];
    return NULL;
}

bool api_run(Arena *arena, Database *db, const ApiOperation *operation, const json_t *arguments,
             Out *out, Error *err)
{
    JsonWriter json = {out};
    json_begin_object(&json, NULL);
    json_put_int(&json, "version", API_VERSION);
    bool ok = schema_begin(db, operation->writes, err) &&
              operation->answer(&(ApiCall){arena, db, arguments, &json}, err) &&
              database_run(db, "COMMIT", NO_PARAMETERS, err);
    json_end_object(&json);
    Error already_undone;
    if (!ok)
        database_run(db, "ROLLBACK", NO_PARAMETERS, &already_undone);
    return ok;
}
