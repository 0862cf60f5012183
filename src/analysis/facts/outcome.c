#include "analysis/facts/outcome.h"

#include <inttypes.h>

#include "analysis/facts/app.h"
#include "analysis/facts/app_death.h"
#include "model/attributes.h"
#include "model/notes.h"
#include "model/stats.h"

enum { SHELL_SIGNAL_BASE = 128 };

/* Linux's numbers, whatever system reads the recording. NULL for a rare one. */
static const char *signal_name(int64_t signal)
{
    static const char *const names[] = {
        [1] = "SIGHUP",   [2] = "SIGINT",   [3] = "SIGQUIT",  [4] = "SIGILL",   [5] = "SIGTRAP",
        [6] = "SIGABRT",  [7] = "SIGBUS",   [8] = "SIGFPE",   [9] = "SIGKILL",  [11] = "SIGSEGV",
        [13] = "SIGPIPE", [14] = "SIGALRM", [15] = "SIGTERM", [24] = "SIGXCPU", [31] = "SIGSYS",
    };
    return signal > 0 && signal < (int64_t)COUNT_OF(names) ? names[signal] : NULL;
}

const char *outcome_describe_exit(Arena *arena, int64_t code, int64_t signal)
{
    if (signal && signal_name(signal))
        return arena_printf(arena, "the command was killed by signal %" PRId64 " (%s)", signal,
                            signal_name(signal));
    if (signal)
        return arena_printf(arena, "the command was killed by signal %" PRId64, signal);
    const char *passed_on = signal_name(wrapping_sub(code, SHELL_SIGNAL_BASE));
    return arena_printf(arena, "the command exited with status %" PRId64 "%s%s", code,
                        passed_on ? ", which is how a shell reports " : "",
                        passed_on ? passed_on : "");
}

const char *outcome_describe_death(Arena *arena, const char *app, const char *death)
{
    return arena_printf(arena, "%s %s during the recording", app, death);
}

static const char *copy_or_null(Arena *arena, Bytes text)
{
    return text.len ? arena_cstring(arena, text) : NULL;
}

/* False if no command was run. */
static bool read_command(Arena *arena, const Model *model, Outcome *outcome)
{
    outcome->exit_code = attributes_int(model, ATTRIBUTE_EXIT_CODE, CELL_NULL);
    outcome->exit_signal = attributes_int(model, ATTRIBUTE_EXIT_SIGNAL, CELL_NULL);
    outcome->left_running = copy_or_null(arena, attributes_text(model, ATTRIBUTE_LEFT_RUNNING));
    outcome->was_stopped = attributes_int(model, ATTRIBUTE_STOPPED, 0);
    if (outcome->exit_signal != CELL_NULL)
        outcome->failure = outcome_describe_exit(arena, 0, outcome->exit_signal);
    else if (outcome->exit_code == 0)
        outcome->kind = outcome->was_stopped ? OUTCOME_RUNNING : OUTCOME_FINISHED;
    else if (outcome->exit_code != CELL_NULL)
        outcome->failure = outcome_describe_exit(arena, outcome->exit_code, 0);
    else if (outcome->was_stopped)
        outcome->kind = OUTCOME_RUNNING;
    return outcome->failure || outcome->kind != OUTCOME_UNKNOWN;
}

/* NULL if there is none, or no need for one. */
static const char *guess_app(Arena *arena, const Model *model)
{
    AppChoice choice;
    Error ignored;
    if (!app_death_is_possible(model) || !app_choose(arena, model, NULL, NULL, &choice, &ignored) ||
        choice.upid == NO_ROW)
        return NULL;
    return choice.selector ? choice.selector : choice.name;
}

static void read_app(Arena *arena, const Model *model, const char *app, Outcome *outcome)
{
    const char *watched = copy_or_null(arena, attributes_text(model, ATTRIBUTE_APP));
    const char *seen = copy_or_null(arena, attributes_text(model, ATTRIBUTE_APP_DEATH));
    if (!app)
        app = watched ? watched : guess_app(arena, model);
    bool is_watched = app && watched && strcmp(app, watched) == 0;
    AppDeath death = app ? app_death_find(arena, model, app) : (AppDeath){0};
    /* Of an end with no cause in the events, the recorder has asked Android why. */
    if (death.what && (death.has_cause || !is_watched)) {
        outcome->failure = outcome_describe_death(arena, death.process, death.what);
        outcome->death_ts = death.ts;
    } else if (watched && seen) {
        outcome->failure = outcome_describe_death(arena, watched, seen);
        outcome->death_ts = death.what ? death.ts : CELL_NULL;
    } else if (is_watched) {
        outcome->kind = OUTCOME_RUNNING;
    }
    outcome->app_died = outcome->failure != NULL;
}

/* What was recorded until then is right, but any total is too small. */
static bool is_cut_short(const Model *model)
{
    /* Perfetto's own snapshots of a running session never say that tracing ended. */
    bool is_sondes = bytes_starts_with(notes_text(model, "tracing_service_version"), "Sonde ");
    return (is_sondes && !notes_int(model, "tracing_disabled_ns", 0)) ||
           stats_total(model, stat_unfinished_recording.name) ||
           stats_total(model, stat_truncated_bytes.name);
}

Outcome outcome_of(Arena *arena, const Model *model, const char *app)
{
    Outcome outcome = {.death_ts = CELL_NULL};
    if (!read_command(arena, model, &outcome))
        read_app(arena, model, app, &outcome);
    if (!outcome.failure)
        outcome.failure = copy_or_null(arena, attributes_text(model, ATTRIBUTE_FAILURE));
    if (!outcome.failure && is_cut_short(model))
        outcome.failure = "the recording is cut short";
    if (outcome.failure)
        outcome.kind = OUTCOME_FAILED;
    return outcome;
}

bool outcome_put_attributes(Arena *arena, const Model *model, Out *attributes)
{
    Outcome outcome = outcome_of(arena, model, NULL);
    if (outcome.failure)
        attributes_put_text(attributes, ATTRIBUTE_FAILURE, outcome.failure);
    if (outcome.kind == OUTCOME_FINISHED)
        attributes_put_int(attributes, ATTRIBUTE_EXIT_CODE, 0);
    if (outcome.was_stopped)
        attributes_put_int(attributes, ATTRIBUTE_STOPPED, true);
    if (outcome.left_running)
        attributes_put_text(attributes, ATTRIBUTE_LEFT_RUNNING, outcome.left_running);
    return !outcome.failure && !outcome.was_stopped && !outcome.left_running;
}

bool outcome_check(Arena *arena, const Model *model, const char *app, Error *err)
{
    Outcome outcome = outcome_of(arena, model, app);
    return outcome.kind != OUTCOME_FAILED ||
           error_set(err, ERROR_UNSUPPORTED,
                     "%s, so its figures are not those of a whole run\n"
                     "Record it again, or add --allow-failed to take it as it is.",
                     outcome.failure);
}
