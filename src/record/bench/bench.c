/* The rounds of a benchmark: which try comes next, which count, and when to stop. */
#include <math.h>
#include <stdio.h>

#include "analysis/compare/headlines.h"
#include "analysis/math/quantile.h"
#include "base/file.h"
#include "record/bench/hush.h"
#include "record/bench/looks.h"
#include "record/bench/set_figures.h"
#include "record/bench/subject.h"

enum { PROFILED_ROUNDS = 5, MOST_DROPS_IN_A_ROW = 3, HANG_FACTOR = 10, STEP_SIZE = 120 };

typedef struct {
    Arena *arena;
    const BenchRequest *request;
    Subject subject;
    RunSet set;
    LibraryEntry *entry;
    Comparison comparison; /* The only side is `before`. */
    Hush hush;
    char step[STEP_SIZE];
    bool is_warm[RUN_SET_MOST_SIDES], leaves_processes[RUN_SET_MOST_SIDES];
    int64_t longest_ns[RUN_SET_MOST_SIDES][TRY_PROFILED + 1]; /* Of the tries that ended. */
    bool has_profiler;
} Bench;

static Runs *runs_of(Bench *bench, size_t side)
{
    return side == 0 ? &bench->comparison.before : &bench->comparison.after;
}

PRINTF_LIKE(2) static void note(Bench *bench, const char *format, ...)
{
    Out *text = out_to_memory(bench->arena);
    va_list args;
    va_start(args, format);
    out_vprintf(text, format, args);
    va_end(args);
    VEC_PUSH(bench->arena, &bench->set.notes, out_cstring(text));
    hush_say(&bench->hush, VEC_LAST(&bench->set.notes));
}

static void show_step(Bench *bench, const char *what, const SetSide *side)
{
    snprintf(bench->step, sizeof bench->step, "%s %zu of at most %zu (Ctrl-C ends): %s", what,
             side->runs.len + 1, bench->request->most_runs, side->label);
    hush_show(&bench->hush, bench->step);
}

static bool may_go_on(const Bench *bench, Error *err)
{
    return monitor_continue(bench->subject.monitor, err) &&
           (clock_monotonic() < bench->subject.deadline ||
            error_set(err, ERROR_CANCELLED, "the time is up"));
}

static bool has_launch(const Figures *figures, BenchAction action)
{
    const char *type = action == ACTION_COLD_START   ? "cold "
                       : action == ACTION_WARM_START ? "warm "
                                                     : "hot ";
    /* A trace that does not show a launch's type names none. */
    for (size_t i = 0; i < figures->list.len; i++) {
        const Figure *figure = &figures->list.items[i];
        if (figure->kind == FIGURE_STARTUP &&
            (bytes_starts_with(figure->name, type) || bytes_starts_with(figure->name, "start")))
            return true;
    }
    return false;
}

/* A run that did not do the work would pass for a fast one. */
static const char *lack_of_work(const Figures *figures, BenchAction action)
{
    if (action == ACTION_NONE || action == ACTION_SCENARIO)
        return NULL;
    if (action == ACTION_SCROLL)
        return figures->frame_count ? NULL : "the app drew no frames";
    return has_launch(figures, action) ? NULL : "its trace has no finished launch of that type";
}

/* Sets `*figures` if the try is a timed one that has something to measure. */
static bool try_once(Bench *bench, Try *attempt, SetRun *run, Figures **figures, Error *err)
{
    const BenchRequest *request = bench->request;
    /* A recorder that was stopped early succeeds, with a part of the work. */
    if (!may_go_on(bench, err) || !bench->subject.run(&bench->subject, attempt, err) ||
        !may_go_on(bench, err))
        return false;
    bool may_count = !attempt->failure || request->keeps_failed_runs;
    if (attempt->kind != TRY_TIMED || attempt->was_throttled || !may_count ||
        (run->trace && !file_exists(run->trace)))
        return true;
    run->wall_ns = attempt->wall_ns;
    run->cpu_ns = attempt->cpu_ns;
    run->left_processes = attempt->left_processes && !request->app;
    run->failure =
        attempt->failure ? arena_cstring(bench->arena, bytes_of(attempt->failure)) : NULL;
    *figures = set_figures_timed(bench->arena, run, request->app, &request->open, err);
    if (!*figures)
        return false;
    const char *lack = lack_of_work(*figures, request->action);
    attempt->failure = run->failure ? run->failure : lack;
    if (lack || (run->failure && !request->keeps_failed_runs))
        *figures = NULL;
    return true;
}

static void remove_recording(Bench *bench, const char *path)
{
    Error ignored;
    if (path)
        file_remove_tree(bench->arena, path, &ignored);
}

static bool fail_side(const Bench *bench, const Try *attempt, const char *reason, Error *err)
{
    error_set(err, ERROR_IO, "%s: %d runs in a row were of no use: %s",
              bench->set.sides[attempt->side].label, MOST_DROPS_IN_A_ROW, reason);
    if (attempt->last_words.len)
        error_hint(err, "It said: %.*s", BYTES_ARG(attempt->last_words));
    if (attempt->failure && !bench->request->app)
        error_hint(err, "If it is meant to fail, add --allow-failed.");
    return false;
}

/* The try that the time limit ends is dropped. If it hung, the others must not pass for the whole.
 */
static void watch_for_hang(Bench *bench, const Try *attempt, bool has_ended, const Error *err)
{
    int64_t *longest = &bench->longest_ns[attempt->side][attempt->kind];
    SetSide *own = &bench->set.sides[attempt->side];
    if (has_ended) {
        *longest = MAX_OF(*longest, attempt->wall_ns);
    } else if (err->kind == ERROR_CANCELLED && *longest > 0 &&
               attempt->wall_ns > HANG_FACTOR * *longest + NS_PER_SECOND) {
        own->failed_count++;
        note(bench, "A run of %s hung: it was stopped after %s, and no other took over %s.",
             own->label, units_format(UNIT_NS, (double)attempt->wall_ns).text,
             units_format(UNIT_NS, (double)*longest).text);
    }
}

/* Tries until one counts. */
static bool repeat(Bench *bench, TryKind kind, size_t side, SetRun *run, Figures **figures,
                   Error *err)
{
    static const char *const names[] = {
        [TRY_WARM_UP] = "Warm-up for run", [TRY_TIMED] = "Run", [TRY_PROFILED] = "Profile"};
    SetSide *own = &bench->set.sides[side];
    const char *output = kind == TRY_TIMED      ? run->trace
                         : kind == TRY_PROFILED ? run->profile
                                                : NULL;
    bool ok = true, counts = false;
    for (int tries = 1; ok && !counts; tries++) {
        show_step(bench, names[kind], own);
        Try attempt = {
            .arena = arena_new(bench->arena), .kind = kind, .side = side, .output = output};
        ok = try_once(bench, &attempt, run, figures, err);
        own->failed_count += ok && attempt.failure;
        watch_for_hang(bench, &attempt, ok, err);
        if (ok && attempt.left_processes && !bench->leaves_processes[side]) {
            bench->leaves_processes[side] = true;
            note(bench,
                 "%s leaves processes running. Their time is not counted, and they may slow later "
                 "runs of either side.",
                 bench->request->app ? bench->request->scenario : own->label);
        }
        bool ended_well = !attempt.failure || bench->request->keeps_failed_runs;
        counts = ok && (kind == TRY_TIMED ? *figures != NULL
                        : kind == TRY_PROFILED
                            ? ended_well && !attempt.was_throttled && file_exists(output)
                            : ended_well);
        const char *reason = attempt.failure ? attempt.failure : "the device was throttled";
        if (!counts)
            remove_recording(bench, output);
        if (ok && !counts && tries == MOST_DROPS_IN_A_ROW)
            ok = fail_side(bench, &attempt, reason, err);
        else if (ok && !counts)
            note(bench, "%s %zu of %s was dropped: %s.", names[kind], own->runs.len + 1, own->label,
                 reason);
        arena_free(attempt.arena);
    }
    return ok;
}

static const char *run_file(const Bench *bench, const SetSide *side, const char *ending)
{
    return arena_printf(bench->arena, "%s/%s-%zu.%s", bench->set.folder,
                        run_set_side_name(&bench->set, side), side->runs.len + 1, ending);
}

/* The verdict needs no profile, so a profiler that does not work only costs the explanation. */
static bool add_profile(Bench *bench, size_t side, SetRun *run, Figures *figures, Error *err)
{
    const SetSide *own = &bench->set.sides[side];
    bool is_wanted = own->runs.len < PROFILED_ROUNDS || bench->request->gate.watched.len;
    if (!bench->has_profiler || !is_wanted)
        return true;
    run->profile = run_file(bench, own, "data");
    if (repeat(bench, TRY_PROFILED, side, run, &figures, err) &&
        set_figures_add_profile(figures, run, &bench->request->open, err))
        return true;
    remove_recording(bench, run->profile);
    run->profile = NULL;
    if (err->kind == ERROR_CANCELLED)
        return false;
    bench->has_profiler = false;
    Bytes reason = bytes_of(err->message);
    note(bench, "Profiling failed, so functions may not be named: %.*s.",
         BYTES_ARG(bytes_take(reason, bytes_find_byte(reason, '\n'))));
    *err = (Error){0};
    return true;
}

static bool add_run(Bench *bench, size_t side, Error *err)
{
    const BenchRequest *request = bench->request;
    SetSide *own = &bench->set.sides[side];
    bool is_fresh = false;
    show_step(bench, "Preparing run", own);
    if (!may_go_on(bench, err) ||
        (bench->subject.turn_to && !bench->subject.turn_to(&bench->subject, side, &is_fresh, err)))
        return false;
    SetRun run = {.trace = request->app ? run_file(bench, own, "pftrace") : NULL};
    Figures *figures = NULL;
    for (size_t i = 0; (is_fresh || !bench->is_warm[side]) && i < request->warm_ups; i++)
        if (!repeat(bench, TRY_WARM_UP, side, &run, &figures, err))
            return false;
    bench->is_warm[side] = true;

    if (!repeat(bench, TRY_TIMED, side, &run, &figures, err))
        return false;
    bool ok = add_profile(bench, side, &run, figures, err);
    if (!figures_rebase(figures, request->gate.basis, err))
        return error_wrap(err, "a run of %s", own->label);
    VEC_PUSH(bench->arena, &own->runs, run);
    VEC_PUSH(bench->arena, runs_of(bench, side), figures);
    return ok;
}

/* One side is known well enough when each headline's interval is as narrow as the threshold. */
static bool is_precise(Bench *bench)
{
    Arena *scratch = arena_new(bench->arena);
    Estimates estimates = set_figures_estimate(scratch, bench->comparison.before);
    bool all_are = true;
    for (size_t i = 0; i < estimates.len; i++) {
        const Estimate *own = &estimates.items[i];
        double floor = bench->set.app ? headline_floor(own->figure) : 0;
        all_are &= !headline_is(own->figure) ||
                   2 * own->margin <= fmax(own->mean * bench->comparison.threshold, floor);
    }
    arena_free(scratch);
    return all_are;
}

static bool look(Bench *bench, size_t rounds, bool *is_decided, Error *err)
{
    if (bench->set.side_count == 1) {
        *is_decided = is_precise(bench);
        return true;
    }
    Comparison *comparison = &bench->comparison;
    if (!comparison_run(bench->arena, comparison, err))
        return false;
    *is_decided = comparison->verdict == VERDICT_WORSE ||
                  comparison->verdict == VERDICT_INCOMPLETE ||
                  comparison->gated_counts[VERDICT_UNSURE] == 0;
    if (!*is_decided && rounds < bench->request->most_runs)
        hush_say(&bench->hush, arena_printf(bench->arena, "After %zu runs a side: %s.", rounds,
                                            comparison_summary(bench->arena, comparison)));
    return true;
}

/* In the order A B, B A, A B, so that a steady drift favours neither, and every other turn needs
 * no install. */
static bool run_rounds(Subject *subject, void *context, Error *err)
{
    Bench *bench = context;
    size_t sides = subject->set->side_count, most = bench->request->most_runs;
    for (size_t done = 0; done < most; done++) {
        for (size_t turn = 0; turn < sides; turn++)
            if (!add_run(bench, (turn + done) % sides, err))
                return false;
        bool is_decided = false;
        if (!run_set_write(bench->arena, &bench->set, err) ||
            (done + 1 == looks_next(done, most) && !look(bench, done + 1, &is_decided, err)))
            return false;
        if (is_decided)
            return true;
    }
    if (sides > 1)
        note(bench, "Not every figure was decided in %zu runs a side; --runs allows more.", most);
    return true;
}

/* By the first headline, which is the launch or the frames where there are any. */
static void choose_typical(Bench *bench, size_t side)
{
    Runs runs = *runs_of(bench, side);
    SetSide *own = &bench->set.sides[side];
    Estimates estimates = set_figures_estimate(bench->arena, runs);
    const Estimate *lead = NULL;
    for (size_t i = estimates.len; i-- > 0;)
        lead = headline_is(estimates.items[i].figure) ? &estimates.items[i] : lead;
    double nearest = INFINITY;
    for (size_t i = 0; lead && i < runs.len; i++) {
        double distance = fabs(figures_value(runs.items[i], lead->figure) - lead->median);
        if (run_set_recording(&own->runs.items[i]) && distance < nearest) {
            nearest = distance;
            own->typical = i;
        }
    }
}

static bool keep(Bench *bench, int64_t elapsed_ns, Error *err)
{
    RunSet *set = &bench->set;
    for (size_t side = 0; side < set->side_count; side++)
        choose_typical(bench, side);
    const SetSide *last = &set->sides[set->side_count - 1];
    const char *typical = run_set_recording(&last->runs.items[last->typical]);
    LibraryEntry *entry = bench->entry;
    entry->path = typical ? typical : entry->path;
    entry->meta.device = bench->subject.device;
    entry->meta.duration_ns = elapsed_ns;
    return run_set_write(bench->arena, set, err) && library_commit(bench->arena, entry, err);
}

static bool begin_set(Bench *bench, Error *err)
{
    const BenchRequest *request = bench->request;
    RunSet *set = &bench->set;
    StringList named = request->app ? request->apks : request->commands;
    *set = (RunSet){.app = request->app,
                    .side_count = MAX_OF(named.len, 1),
                    .sides[0].label = request->app,
                    .false_alarm_rate = looks_false_alarm_rate(request->most_runs)};
    for (size_t i = 0; i < named.len; i++)
        set->sides[i].label = named.items[i];
    LibraryMeta meta = {.name = request->name,
                        .kind = RUN_SET_KIND,
                        .target = request->app ? request->app : VEC_LAST(&named),
                        .command = request->origin};
    if (!(bench->entry = library_begin(bench->arena, &meta, RUN_SET_FILE, err)))
        return false;
    set->id = bench->entry->id;
    set->folder = bench->entry->folder;
    bench->comparison.false_alarm_rate = set->false_alarm_rate;
    set_figures_prepare(bench->arena, set, &bench->comparison);
    return true;
}

/* Without a run of each side, there is nothing to keep. */
static bool conclude(Bench *bench, bool ok, int64_t elapsed_ns, Error *err)
{
    RunSet *set = &bench->set;
    bool was_cut = !ok && err->kind == ERROR_CANCELLED;
    bool was_stopped = was_cut && monitor_stop_requested(bench->subject.monitor);
    if (!set->sides[0].runs.len || !set->sides[set->side_count - 1].runs.len) {
        remove_recording(bench, set->folder);
        if (was_stopped)
            return error_set(err, ERROR_CANCELLED, "stopped before each side had a run");
        return was_cut &&
               error_set(err, ERROR_LIMIT,
                         "the time was up before each side had a run\nRaise --max-time.");
    }
    bool ran_out_of_time = was_cut && !was_stopped;
    size_t rounds = MIN_OF(set->sides[0].runs.len, set->sides[set->side_count - 1].runs.len);
    set->is_finished =
        ok || (ran_out_of_time && rounds >= looks_next(0, bench->request->most_runs));
    if (!ok)
        VEC_PUSH(bench->arena, &set->notes,
                 ran_out_of_time ? "The time was up before the runs were done; see --max-time."
                                 : "The benchmark was interrupted. These are its runs so far.");
    Error failure;
    if (!keep(bench, elapsed_ns, ok || was_cut ? err : &failure))
        return false;
    if (!ok && !was_cut)
        return error_hint(err, "The runs so far are in the library as %s.", set->id);
    *err = (Error){0};
    return true;
}

const char *bench_run(Arena *arena, const BenchRequest *request, Monitor *monitor, Error *err)
{
    int64_t start = clock_monotonic();
    Arena *own = arena_new(arena);
    Bench *bench = ARENA_NEW(own, Bench);
    *bench = (Bench){.arena = own,
                     .request = request,
                     .subject = {.request = request,
                                 .monitor = monitor,
                                 .deadline = start + MIN_OF(request->most_ns, INT64_MAX - start),
                                 .set = &bench->set},
                     .comparison = request->gate,
                     .has_profiler = !request->without_profiles};
    const char *id = NULL;
    if (bench_check(own, request, err) && begin_set(bench, err)) {
        hush_begin(&bench->hush, own, monitor);
        bool ok = (request->app ? subject_of_app : subject_of_commands)(own, &bench->subject,
                                                                        run_rounds, bench, err);
        if (conclude(bench, ok, clock_monotonic() - start, err))
            id = arena_cstring(arena, bytes_of(bench->set.id));
    }
    arena_free(own);
    return id;
}
