#include "trend/measure.h"

#include <ctype.h>

#include "analysis/facts/frames.h"
#include "analysis/profile/shared.h"
#include "base/clock.h"
#include "codec/wildcard.h"
#include "model/schema_trace.h"
#include "trend/stacks.h"
#include "trend/steps.h"

static const char *const BASIS_NAMES[] = {
    [PER_RUN] = "run", [PER_SECOND] = "second", [PER_FRAME] = "frame"};

bool measure_is_detail(const char *kind)
{
    for (FigureKind known = 0; known < FIGURE_KIND_COUNT; known++)
        if (strcmp(kind, figures_kind_name(known)) == 0)
            return figures_absent_is_zero(known);
    return false;
}

/* By kind and measure, then the largest first. */
static int compare_figures(const void *left, const void *right)
{
    const Figure *a = left, *b = right;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    int order = bytes_compare(a->measure, b->measure);
    order = order ? order : COMPARE(b->value, a->value);
    return order ? order : bytes_compare(a->name, b->name);
}

static bool is_watched(const FigureName *figure, StringList patterns, bool *used)
{
    /* A C++ function may be named without its parameters. */
    size_t bare_length = strcspn(figure->name, "(");
    bool watched = false;
    for (size_t i = 0; i < patterns.len; i++) {
        bool matches = run_figure_matches(figure, patterns.items[i]) ||
                       wildcard_match(bytes_of(patterns.items[i]),
                                      bytes_take(bytes_of(figure->name), bare_length));
        used[i] |= matches;
        watched |= matches;
    }
    return watched;
}

static void keep_figures(Arena *arena, const Figures *figures, const MeasureOptions *options,
                         Run *run)
{
    bool *used = ARENA_ARRAY(arena, bool, options->watch.len);
    IntMap seen = {0};
    for (size_t i = 0, rank = 0; i < figures->list.len; i++) {
        const Figure *own = &figures->list.items[i];
        bool continues =
            i > 0 && own->kind == own[-1].kind && bytes_equal(own->measure, own[-1].measure);
        rank = continues ? rank + 1 : 0;
        bool is_top = rank < options->keep || !figures_absent_is_zero(own->kind);
        if (!is_top && options->watch.len == 0)
            continue;
        FigureName figure = {figures_kind_name(own->kind), run_figure_name(arena, own->name),
                             names_clean(arena, own->measure), own->unit,
                             BASIS_NAMES[own->is_sum ? options->basis : PER_RUN]};
        /* Frames that were found in different ways cannot be compared. */
        if (own->kind == FIGURE_FRAMES && figures->frame_method &&
            strcmp(figures->frame_method, frames_method_name(FRAMES_TIMELINE)) != 0)
            figure.measure = figures->frame_method;
        figure.watched = is_watched(&figure, options->watch, used);
        /* Cleaning may leave no name, or the same one twice. */
        if ((is_top || figure.watched) && *figure.name &&
            (*intmap_slot(arena, &seen, run_hash_figure(&figure), NULL))++ == 0)
            VEC_PUSH(arena, &run->figures, (RunFigure){figure, own->value});
    }
    for (size_t i = 0; i < options->watch.len; i++)
        if (!used[i])
            monitor_warn(options->monitor, "nothing in the recording matches --watch %s",
                         options->watch.items[i]);
}

/* A row's text columns name it, and each of its numbers is a figure. */
static void add_row(Arena *arena, const SqlQuery *query, Run *run)
{
    Out *prefix = out_to_memory(arena);
    for (size_t i = 0; i < query->column_count; i++)
        if (query->row[i].type == VALUE_TEXT)
            out_printf(prefix, "%.*s/", BYTES_ARG(query->row[i].bytes));
    for (size_t i = 0; i < query->column_count; i++) {
        Value value = query->row[i];
        if (value.type != VALUE_INT && value.type != VALUE_REAL)
            continue;
        const char *column = query->columns[i].key;
        Unit unit = bytes_ends_with(bytes_of(column), "_ns")      ? UNIT_NS
                    : bytes_ends_with(bytes_of(column), "_bytes") ? UNIT_BYTES
                                                                  : UNIT_NONE;
        const char *name = arena_printf(arena, "%s%s", out_cstring(prefix), column);
        FigureName figure = {RUN_KIND_SQL, run_figure_name(arena, bytes_of(name)), "", unit, "run"};
        VEC_PUSH(arena, &run->figures,
                 (RunFigure){figure, value.type == VALUE_INT ? (double)value.integer : value.real});
    }
}

static bool add_query(Arena *arena, SqlQuery *query, Monitor *monitor, Run *run, Error *err)
{
    size_t before = run->figures.len;
    while (sql_next_result(query, err)) {
        while (sql_next_row(query, err)) {
            add_row(arena, query, run);
            if (run->figures.len > RUN_MOST_FIGURES)
                return error_set(err, ERROR_LIMIT, "a run may have %d figures\nAdd a LIMIT.",
                                 RUN_MOST_FIGURES);
        }
    }
    if (err->kind == ERROR_NONE && run->figures.len == before)
        monitor_warn(monitor, "a query gave no number, so nothing of it is stored");
    return err->kind == ERROR_NONE;
}

static bool add_queries(Arena *arena, const Model *model, const MeasureOptions *options, Run *run,
                        Error *err)
{
    if (options->queries.len == 0)
        return true;
    Arena *scratch = arena_new(arena);
    SqlEngine *engine = sql_open(scratch, model, &(SqlOptions){options->monitor}, err);
    bool ok = engine != NULL;
    for (size_t i = 0; ok && i < options->queries.len; i++)
        ok = add_query(arena, sql_start(scratch, engine, options->queries.items[i]),
                       options->monitor, run, err);
    arena_free(scratch);
    return ok;
}

static void add_stacks(Arena *arena, const Model *model, const Figures *figures,
                       const MeasureOptions *options, Run *run)
{
    Arena *scratch = arena_new(arena);
    Error has_none;
    const Profile *profile = profile_shared(model, options->app, &has_none);
    const double divisors[] = {[PER_RUN] = 1,
                               [PER_SECOND] = (double)figures->duration / NS_PER_SECOND,
                               [PER_FRAME] = (double)figures->frame_count};
    /* A heap's size does not grow with the recording's length. */
    bool is_sum = figures->has_kind[FIGURE_FUNCTION_SELF];
    const char *stacks =
        profile ? stacks_summarize(scratch, profile, is_sum ? divisors[options->basis] : 1) : NULL;
    run->stacks = stacks ? arena_cstring(arena, bytes_of(stacks)) : NULL;
    arena_free(scratch);
}

/* A system trace is not judged by this: its ring buffer loses its start by design. */
static bool check_losses(const Model *model, const Figures *figures, Error *err)
{
    return figures->lost_share < STEPS_DEFAULT_LEAST_CHANGE || !model || sched_row_count(model) ||
           !figures->has_kind[FIGURE_FUNCTION_SELF] ||
           error_set(err, ERROR_UNSUPPORTED,
                     "%.0f%% of its samples were lost, so it would look faster than it was\n"
                     "Record it again with a larger buffer or a lower frequency, or add "
                     "--allow-failed.",
                     figures->lost_share * 100);
}

/* Only finished slices are added up, so one that hangs makes its total fall. Many slices are open
 * by design, so a name that never finished counts only if it is watched without a wildcard. */
static bool check_hangs(Arena *arena, const Figures *figures, StringList watched, Error *err)
{
    const Figures *open = figures->open_slices;
    for (size_t i = 0; open && i < open->list.len; i++) {
        const Figure *own = &open->list.items[i], *ended = figures_find(figures, own);
        for (size_t w = 0; w < watched.len && (!ended || own->value > ended->value); w++) {
            const char *pattern = watched.items[w];
            if ((ended || !strpbrk(pattern, "*?")) &&
                (figures_name_matches(figures_kind_name(FIGURE_SLICE_TOTAL), own->name, pattern) ||
                 figures_name_matches(figures_kind_name(FIGURE_SLICE_SELF), own->name, pattern)))
                return error_set(err, ERROR_UNSUPPORTED,
                                 "a slice \"%s\" never ended, so its time would look too low\n"
                                 "Find out why it hangs, or add --allow-failed.",
                                 run_figure_name(arena, own->name));
        }
    }
    return true;
}

bool measure_recording(Arena *arena, const Model *model, const MeasureOptions *options, Run *run,
                       uint64_t *identity, Error *err)
{
    Figures *figures = options->iteration ? options->iteration->figures
                                          : figures_measure(arena, model, options->app, err);
    if (!figures && (err->kind != ERROR_UNSUPPORTED || options->queries.len == 0))
        return false;
    figures = figures ? figures : figures_new(arena);
    if (!options->allows_losses &&
        (!check_losses(model, figures, err) || !check_hangs(arena, figures, options->watch, err)))
        return false;
    TimeSpan bounds = model ? notes_bounds(model) : (TimeSpan){0};
    *identity = hash_combine((uint64_t)bounds.start, (uint64_t)bounds.end);
    *identity += options->iteration ? (uint64_t)options->iteration->iteration : 0;
    for (size_t i = 0; i < figures->list.len; i++) {
        const Figure *figure = &figures->list.items[i];
        *identity += hash_combine(hash_bytes(figure->name), load_le64((uint8_t *)&figure->value));
    }
    if (!figures_rebase(figures, options->basis, err))
        return false;
    VEC_SORT(&figures->list, compare_figures);
    keep_figures(arena, figures, options, run);
    const Model *sampled = options->profile ? options->profile : model;
    if (!options->without_stacks && sampled && profile_is_in(sampled))
        add_stacks(arena, sampled, figures, options, run);
    return !model || add_queries(arena, model, options, run, err);
}

bool measure_parse_quantity(Bytes text, double *value, Unit *unit, Error *err)
{
    text = bytes_trim(text);
    *unit = UNIT_NONE;
    if (bytes_to_real(text, value) || units_parse_electric(text, value, unit))
        return true;
    int64_t amount;
    int last = text.len ? tolower(text.ptr[text.len - 1]) : 0;
    /* A bare m could be minutes or megabytes. */
    *unit = last == 'b' ? UNIT_BYTES : UNIT_NS;
    if (last == 'b' ? units_parse_size(text, &amount, err)
                    : last == 's' && units_parse_duration(text, &amount, err)) {
        *value = (double)amount;
        return true;
    }
    return error_set(err, ERROR_USAGE, "\"%.*s\" is not a number such as 412, 16.7ms or 64MiB",
                     BYTES_ARG(text));
}

bool measure_add_value(Arena *arena, const char *assignment, Run *run, Error *err)
{
    Bytes text = bytes_of(names_clean(arena, bytes_of(assignment)));
    size_t equals = bytes_find_last_byte(text, '=');
    if (equals == BYTES_NOT_FOUND || equals == 0)
        return error_set(err, ERROR_USAGE, "--value takes NAME=NUMBER, not \"%s\"", assignment);
    RunFigure item = {
        {RUN_KIND_VALUE, run_figure_name(arena, bytes_take(text, equals)), "", UNIT_NONE, "run"}};
    if (!measure_parse_quantity(bytes_skip(text, equals + 1), &item.value, &item.figure.unit, err))
        return error_wrap(err, "--value %s", item.figure.name);
    VEC_PUSH(arena, &run->figures, item);
    return true;
}
