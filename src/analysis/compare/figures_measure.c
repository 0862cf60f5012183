/* Takes the figures of each kind from a model. */
#include <ctype.h>

#include "analysis/android/startup_phases.h"
#include "analysis/compare/figures.h"
#include "analysis/explain/inquiry.h"
#include "analysis/facts/app.h"
#include "analysis/heap/growth.h"
#include "analysis/heap/histogram.h"
#include "analysis/profile/health.h"
#include "analysis/profile/report.h"
#include "analysis/profile/shared.h"
#include "analysis/trace/cpu_time.h"
#include "analysis/trace/frame_stats.h"
#include "analysis/trace/memory_peaks.h"
#include "analysis/trace/slice_totals.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

enum { MOST_HEAP_STACKS = 1000 };

typedef struct {
    Figures *figures;
    Arena *scratch;
    const Model *model;
    const bool *in_app;
    Out *buffer;
} Survey;

static void add_exact(const Survey *survey, FigureKind kind, Bytes name, Unit unit, double value,
                      bool is_sum)
{
    figures_add(survey->figures, (Figure){kind, name, {0}, unit, value, 0, is_sum});
}

static void add_sampled(const Survey *survey, Figure figure, FigureKind kind, int64_t weight,
                        double samples)
{
    figure.kind = kind;
    figure.value = (double)weight;
    figure.samples = samples;
    figures_add(survey->figures, figure);
}

static Bytes general_name(const Survey *survey, Bytes name)
{
    survey->buffer->len = 0;
    return slice_name_without_numbers(name, survey->buffer);
}

/* Drops the serial numbers of lambdas and of a compiler's copies of a function. */
static Bytes lasting_name(const Survey *survey, Bytes name)
{
    static const char *const copies[] = {".llvm.", ".constprop.", ".isra.",  ".part.",
                                         ".cold",  ".__uniq.",    " [clone "};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        size_t at = bytes_find(name, bytes_of(copies[i]));
        size_t after = at + strlen(copies[i]);
        if (at != BYTES_NOT_FOUND && at > 0 && (after == name.len || !isalpha(name.ptr[after])))
            name.len = at;
    }
    if (!bytes_contains(name, "ambda"))
        return name;

    Out *out = survey->buffer;
    out->len = 0;
    for (size_t i = 0; i < name.len; i++) {
        Bytes so_far = out_contents(out);
        bool is_serial = isdigit(name.ptr[i]) &&
                         (bytes_ends_with(so_far, "$") || bytes_ends_with(so_far, "Lambda") ||
                          bytes_ends_with(so_far, "/"));
        out_byte(out, is_serial ? '#' : name.ptr[i]);
        while (is_serial && i + 1 < name.len &&
               (isxdigit(name.ptr[i + 1]) || name.ptr[i + 1] == 'x'))
            i++;
    }
    return out_contents(out);
}

static void add_measure(const Survey *survey, const Profile *profile, const ProfileMeasure *measure)
{
    Figure figure = {.measure = bytes_of(profile_label(profile, measure)),
                     .unit = measure->unit,
                     .is_sum = true};
    double counted = measure->is_sampled;
    ReportKeys keys = {{REPORT_SYMBOL}, 1};
    ReportRows rows = report_rows(survey->scratch, profile, measure, &keys, REPORT_BY_SELF);
    bool has_totals = measure->has_callers;
    for (size_t i = 0; i < rows.len; i++)
        has_totals |= rows.items[i].total_weight != rows.items[i].weight;
    for (size_t i = 0; i < rows.len; i++) {
        const ReportRow *row = &rows.items[i];
        figure.name = lasting_name(
            survey, profile_text(profile, profile->functions.items[row->function].name));
        if (row->weight)
            add_sampled(survey, figure, FIGURE_FUNCTION_SELF, row->weight,
                        counted * (double)row->samples);
        if (has_totals)
            add_sampled(survey, figure, FIGURE_FUNCTION_TOTAL, row->total_weight,
                        counted * (double)row->total_samples);
    }

    /* Scheduling, where there is any, has each thread's time exactly. */
    if (sched_row_count(survey->model))
        return;
    keys = (ReportKeys){{REPORT_COMM}, 1};
    rows = report_rows(survey->scratch, profile, measure, &keys, REPORT_BY_SELF);
    for (size_t i = 0; i < rows.len; i++) {
        const ReportRow *row = &rows.items[i];
        figure.name =
            general_name(survey, profile_text(profile, profile->threads.items[row->thread].name));
        add_sampled(survey, figure, FIGURE_THREAD, row->weight, counted * (double)row->samples);
    }
    figure.name = BYTES("all threads");
    add_sampled(survey, figure, FIGURE_CPU, measure->weight, counted * (double)measure->samples);
}

static void add_samples(const Survey *survey, const char *app)
{
    if (perf_sample_row_count(survey->model) == 0)
        return;
    Error none_of_the_app;
    const Profile *profile = profile_shared(survey->model, app, &none_of_the_app);
    if (!profile)
        return;
    for (size_t i = 0; i < profile->measures.len; i++)
        add_measure(survey, profile, &profile->measures.items[i]);
    ProfileHealth health = health_check(survey->scratch, profile, profile_main_measure(profile));
    survey->figures->broken_share = (double)health.broken / (double)MAX_OF(health.samples, 1);
}

static void add_scheduling(const Survey *survey)
{
    const Model *model = survey->model;
    CpuTime time = cpu_time_measure(survey->scratch, model, survey->in_app);
    if (time.total == 0)
        return;
    add_exact(survey, FIGURE_CPU, BYTES("CPU time"), UNIT_NS, (double)time.total, true);
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        if (time.by_thread[utid] <= 0)
            continue;
        Bytes name = general_name(survey, model_text(model, thread_name(model, utid)));
        add_exact(survey, FIGURE_THREAD, name.len ? name : BYTES("[unnamed]"), UNIT_NS,
                  (double)time.by_thread[utid], true);
    }
}

static void add_slices(const Survey *survey)
{
    SliceTotals totals = slice_totals_measure(survey->scratch, survey->model, survey->in_app,
                                              slice_name_without_numbers);
    for (size_t i = 0; i < totals.len; i++) {
        const SliceTotal *total = &totals.items[i];
        /* A resync only renames the frame around it, and comes and goes with the vsync's phase. */
        if (total->total <= 0 || bytes_starts_with(total->name, "Choreographer#doFrame - resynced"))
            continue;
        add_exact(survey, FIGURE_SLICE_SELF, total->name, UNIT_NS, (double)MAX_OF(total->self, 0),
                  true);
        add_exact(survey, FIGURE_SLICE_TOTAL, total->name, UNIT_NS, (double)total->total, true);
    }
}

static void add_frames(const Survey *survey)
{
    static const struct {
        const char *name;
        double share;
    } quantiles[] = {{"frame time p50", 0.5}, {"frame time p90", 0.9}, {"frame time p99", 0.99}};
    FrameStats stats = frame_stats_measure(survey->scratch, survey->model, survey->in_app);
    survey->figures->frame_count = (int64_t)stats.frames.len;
    if (stats.times.len == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        add_exact(survey, FIGURE_FRAMES, bytes_of(quantiles[i].name), UNIT_NS,
                  quantile_of_sorted(&stats.times, quantiles[i].share), false);
    /* A count of rare events varies as a count of samples does. */
    figures_add(survey->figures, (Figure){FIGURE_FRAMES,
                                          BYTES("late frames"),
                                          {0},
                                          UNIT_COUNT,
                                          (double)stats.late,
                                          (double)stats.late,
                                          true});
}

static void add_launch_time(const Survey *survey, const Startup *startup, const char *what,
                            double ns)
{
    const char *type = startups_type_name(startup->type);
    const char *name =
        arena_printf(survey->scratch, "%s%sstart: %s", type ? type : "", type ? " " : "", what);
    add_exact(survey, FIGURE_STARTUP, bytes_of(name), UNIT_NS, ns, false);
}

/* `weight` and `slice_weight` make averages over the launches of its type, and over all. */
static void add_launch(const Survey *survey, Lookup *lookup, const Startup *startup, double weight,
                       double slice_weight)
{
    TimeSpan span = startup_phases_span(lookup, startup);
    add_launch_time(survey, startup, "time to first display", weight * (double)span_length(span));
    if (startup->full_frame)
        add_launch_time(survey, startup, "time to full display",
                        weight * (double)startups_time_to(lookup, startup, startup->full_frame));
    StartupStretches stretches = startup_phases_divide(survey->scratch, lookup, startup);
    for (size_t i = 0; i < stretches.len; i++)
        add_launch_time(survey, startup, startup_phases_name(stretches.items[i].phase),
                        weight * (double)span_length(stretches.items[i].span));

    for (int64_t ts = span.start, until; ts < span.end; ts = until) {
        RowId slice = lookup_slice_at(lookup, startup->main_thread, ts, &until);
        if (slice != NO_ROW)
            add_exact(survey, FIGURE_STARTUP_SLICE,
                      general_name(survey, lookup_slice_name(lookup, slice)), UNIT_NS,
                      slice_weight * (double)span_length((TimeSpan){ts, MIN_OF(until, span.end)}),
                      false);
    }
}

static void add_launches(const Survey *survey, const Inquiry *inquiry)
{
    UiFrames frames = inquiry->ui_frames;
    Startups startups = inquiry->startups;
    if (survey->figures->frame_count == 0)
        for (size_t i = 0; i < frames.frames.len; i++)
            survey->figures->frame_count +=
                app_has_process(survey->in_app, frames.frames.items[i].upid);

    double of_type[STARTUP_HOT + 1] = {0}, in_all = 0;
    for (size_t i = 0; i < startups.len; i++) {
        bool counts = app_has_process(survey->in_app, startups.items[i].upid);
        of_type[startups.items[i].type] += counts;
        in_all += counts;
    }
    for (size_t i = 0; i < startups.len; i++)
        if (app_has_process(survey->in_app, startups.items[i].upid))
            add_launch(survey, inquiry->lookup, &startups.items[i],
                       1 / of_type[startups.items[i].type], 1 / in_all);
}

static void add_peak_rss(const Survey *survey)
{
    MemoryPeaks peaks = memory_peaks_measure(survey->scratch, survey->model);
    int64_t largest = 0;
    for (Upid upid = 0; upid < process_row_count(survey->model); upid++)
        if (app_has_process(survey->in_app, upid))
            largest = MAX_OF(largest, peaks.peak_rss[upid]);
    if (largest)
        add_exact(survey, FIGURE_MEMORY, BYTES("peak RSS"), UNIT_BYTES, (double)largest, false);
}

/* The count of samples that would have this 95% margin. */
static Figure sampled_bytes(FigureKind kind, Bytes name, int64_t bytes, int64_t margin)
{
    double precision = margin > 0 ? 2.0 * (double)bytes / (double)margin : 0;
    return (Figure){kind, name, {0}, UNIT_BYTES, (double)bytes, precision * precision};
}

static void add_native_heaps(const Survey *survey)
{
    Growth growth =
        growth_measure(survey->scratch, survey->model, survey->in_app, MOST_HEAP_STACKS);
    for (size_t p = 0; p < growth.pools.len; p++) {
        const GrowthPool *pool = &growth.pools.items[p];
        if (pool->kind != POOL_NATIVE_HEAP)
            continue;
        const char *name = pool->reports_frees ? "unreleased native heap" : "allocated Java heap";
        figures_add(survey->figures, sampled_bytes(FIGURE_MEMORY, bytes_of(name),
                                                   pool->fit.last_bytes, pool->sampling_error));
        for (size_t i = 0; i < pool->largest.len; i++) {
            const GrowthCulprit *stack = &pool->largest.items[i];
            const char *path =
                arena_printf(survey->scratch, "%.*s%s%.*s", BYTES_ARG(stack->name),
                             stack->callers.len ? " < " : "", BYTES_ARG(stack->callers));
            figures_add(survey->figures,
                        sampled_bytes(FIGURE_HEAP_STACK, lasting_name(survey, bytes_of(path)),
                                      stack->fit.last_bytes, stack->sampling_error));
        }
    }
}

static void add_java_heap(const Survey *survey, const char *app)
{
    Error no_dump;
    RowId dump = java_heap_choose(survey->scratch, survey->model, app, 0, &no_dump);
    if (dump == NO_ROW)
        return;
    Histogram histogram = histogram_of_dump(survey->scratch, survey->model, dump);
    add_exact(survey, FIGURE_MEMORY, BYTES("reachable Java heap"), UNIT_BYTES,
              (double)retained_total(histogram.reachable), false);
    for (size_t i = 0; i < histogram.classes.len; i++) {
        const ClassTotals *class = &histogram.classes.items[i];
        add_exact(survey, FIGURE_JAVA_CLASS,
                  lasting_name(survey, java_heap_name(survey->model, class->name)), UNIT_BYTES,
                  (double)retained_total(class->own), false);
    }
}

static Figures *measure_app(Arena *arena, const Model *model, const char **chosen, bool guesses,
                            Error *err)
{
    static const ExplainOptions everything;
    Survey survey = {figures_new(arena), arena_new(arena), model};
    survey.buffer = out_to_memory(survey.scratch);
    Inquiry inquiry = inquiry_begin(survey.scratch, model, &everything);
    const char *app = guesses ? inquiry_guess_android_app(&inquiry) : *chosen;
    if (guesses && app)
        *chosen = arena_cstring(arena, bytes_of(app));
    if (app && !(survey.in_app = app_select(survey.scratch, model, app, err)))
        return NULL;
    survey.figures->duration = span_length(notes_bounds(model));

    add_samples(&survey, app);
    add_scheduling(&survey);
    add_slices(&survey);
    add_frames(&survey);
    add_launches(&survey, &inquiry);
    add_peak_rss(&survey);
    if (heap_profile_allocation_row_count(model))
        add_native_heaps(&survey);
    add_java_heap(&survey, app);
    arena_free(survey.scratch);
    if (survey.figures->list.len)
        return survey.figures;
    error_set(err, ERROR_UNSUPPORTED, "it has no samples, slices, scheduling, frames or heaps%s%s",
              *chosen ? " of " : "", *chosen ? *chosen : "");
    return NULL;
}

Figures *figures_measure(Arena *arena, const Model *model, const char *app, Error *err)
{
    return measure_app(arena, model, &app, false, err);
}

Figures *figures_measure_guessed_app(Arena *arena, const Model *model, const char **app, Error *err)
{
    *app = NULL;
    return measure_app(arena, model, app, true, err);
}
