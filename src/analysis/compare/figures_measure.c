/* Takes the figures of each kind from a model. */
#include <math.h>

#include "analysis/android/startup_phases.h"
#include "analysis/compare/figures.h"
#include "analysis/compare/power_figures.h"
#include "analysis/facts/app.h"
#include "analysis/facts/frames.h"
#include "analysis/facts/outcome.h"
#include "analysis/facts/stable_names.h"
#include "analysis/heap/dumps.h"
#include "analysis/heap/growth.h"
#include "analysis/heap/histogram.h"
#include "analysis/heap/leaks.h"
#include "analysis/heap/path_sizes.h"
#include "analysis/input/inputs.h"
#include "analysis/profile/health.h"
#include "analysis/profile/report.h"
#include "analysis/profile/shared.h"
#include "analysis/reports/stated.h"
#include "analysis/trace/cpu_time.h"
#include "analysis/trace/memory_peaks.h"
#include "analysis/trace/slice_totals.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"

enum { MOST_HEAP_STACKS = 1000 };

typedef struct {
    Figures *figures;
    Arena *scratch;
    const Model *model;
    const bool *in_app;
    Out *buffer;
} Measurement;

static void add_exact(const Measurement *run, FigureKind kind, Bytes name, Unit unit, double value,
                      bool is_sum)
{
    figures_add(
        run->figures,
        (Figure){.kind = kind, .name = name, .unit = unit, .value = value, .is_sum = is_sum});
}

static void add_sampled(const Measurement *run, Figure figure, FigureKind kind, int64_t weight,
                        double samples)
{
    figure.kind = kind;
    figure.value = (double)weight;
    figure.samples = samples;
    figures_add(run->figures, figure);
}

static void add_measure(const Measurement *run, const Profile *profile,
                        const ProfileMeasure *measure)
{
    Figure figure = {.measure = bytes_of(profile_label(profile, measure)),
                     .unit = measure->unit,
                     .is_sum = true};
    double counted = measure->is_sampled;
    ReportKeys keys = {{REPORT_SYMBOL}, 1};
    ReportRows rows = report_rows(run->scratch, profile, measure, &keys, REPORT_BY_SELF);
    bool has_totals = measure->has_callers;
    for (size_t i = 0; i < rows.len; i++)
        has_totals |= rows.items[i].total_weight != rows.items[i].weight;
    for (size_t i = 0; i < rows.len; i++) {
        const ReportRow *row = &rows.items[i];
        figure.name = stable_function_name(
            profile_text(profile, profile->functions.items[row->function].name), run->buffer);
        if (row->weight)
            add_sampled(run, figure, FIGURE_FUNCTION_SELF, row->weight,
                        counted * (double)row->samples);
        if (has_totals)
            add_sampled(run, figure, FIGURE_FUNCTION_TOTAL, row->total_weight,
                        counted * (double)row->total_samples);
    }

    /* Scheduling, where there is any, has each thread's time exactly. */
    if (sched_row_count(run->model))
        return;
    keys = (ReportKeys){{REPORT_COMM}, 1};
    rows = report_rows(run->scratch, profile, measure, &keys, REPORT_BY_SELF);
    for (size_t i = 0; i < rows.len; i++) {
        const ReportRow *row = &rows.items[i];
        figure.name = stable_thread_name(
            profile_text(profile, profile->threads.items[row->thread].name), run->buffer);
        add_sampled(run, figure, FIGURE_THREAD, row->weight, counted * (double)row->samples);
    }
    figure.name = BYTES("all threads");
    add_sampled(run, figure, FIGURE_CPU, measure->weight, counted * (double)measure->samples);
}

static void add_samples(const Measurement *run, const char *app)
{
    if (perf_sample_row_count(run->model) == 0)
        return;
    Error none_of_the_app;
    const Profile *profile = profile_shared(run->model, app, &none_of_the_app);
    if (!profile)
        return;
    for (size_t i = 0; i < profile->measures.len; i++)
        add_measure(run, profile, &profile->measures.items[i]);
    ProfileHealth health = health_check(run->scratch, profile, profile_main_measure(profile));
    run->figures->broken_share = (double)health.broken / (double)MAX_OF(health.samples, 1);
    for (size_t i = 0; i < profile->measures.len; i++) {
        double lost = (double)profile->measures.items[i].lost_samples;
        run->figures->lost_share =
            fmax(run->figures->lost_share,
                 lost / fmax(lost + (double)profile->measures.items[i].samples, 1));
    }
}

static void add_scheduling(const Measurement *run)
{
    const Model *model = run->model;
    CpuTime time = cpu_time_measure(run->scratch, model, run->in_app);
    if (time.total == 0)
        return;
    add_exact(run, FIGURE_CPU, BYTES("CPU time"), UNIT_NS, (double)time.total, true);
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        if (time.by_thread[utid] <= 0)
            continue;
        Bytes name = stable_thread_name(model_text(model, thread_name(model, utid)), run->buffer);
        add_exact(run, FIGURE_THREAD, name.len ? name : BYTES("[unnamed]"), UNIT_NS,
                  (double)time.by_thread[utid], true);
    }
}

static void add_open_slices(Figures *figures, const SliceTotal *total)
{
    if (!figures->open_slices)
        figures->open_slices = figures_new(figures->arena);
    figures_add(figures->open_slices, (Figure){.kind = FIGURE_SLICE_TOTAL,
                                               .name = total->name,
                                               .unit = UNIT_NS,
                                               .value = (double)MAX_OF(total->open, 1)});
}

static void add_slices(const Measurement *run)
{
    SliceTotals totals =
        slice_totals_measure(run->scratch, run->model, run->in_app, stable_slice_name);
    for (size_t i = 0; i < totals.len; i++) {
        const SliceTotal *total = &totals.items[i];
        if (total->unfinished)
            add_open_slices(run->figures, total);
        /* A resync only renames the frame around it, and comes and goes with the vsync's phase. */
        if (total->total <= 0 || bytes_starts_with(total->name, "Choreographer#doFrame - resynced"))
            continue;
        add_exact(run, FIGURE_SLICE_SELF, total->name, UNIT_NS, (double)MAX_OF(total->self, 0),
                  true);
        figures_add(run->figures, (Figure){.kind = FIGURE_SLICE_TOTAL,
                                           .name = total->name,
                                           .unit = UNIT_NS,
                                           .value = (double)total->total,
                                           .is_sum = true,
                                           .finished = (float)(total->count - total->unfinished),
                                           .main_thread_share =
                                               (float)total->on_main_thread / (float)total->total});
    }
}

/* A percentile's rank is binomial, so the values one deviation to either side show its error.
 * Among few frames, or far out in the tail, that is large. */
static double percentile_variance(const Numbers *sorted, double share)
{
    double deviation = sqrt(share * (1 - share) / (double)sorted->len);
    double low = quantile_of_sorted(sorted, fmax(share - deviation, 0)),
           high = quantile_of_sorted(sorted, fmin(share + deviation, 1));
    return low > 0 ? pow(log(high / low) / 2, 2) : 0;
}

static void add_percentiles(const Measurement *run, FigureKind kind, const char *what,
                            const Numbers *sorted)
{
    static const int percents[] = {50, 90, 99};
    for (size_t i = 0; sorted->len && i < COUNT_OF(percents); i++)
        figures_add(
            run->figures,
            (Figure){.kind = kind,
                     .name = bytes_of(arena_printf(run->scratch, "%s p%d", what, percents[i])),
                     .unit = UNIT_NS,
                     .value = quantile_of_sorted(sorted, percents[i] / 100.0),
                     .variance = percentile_variance(sorted, percents[i] / 100.0)});
}

/* Latencies with different ends cannot be compared, so the name says which. */
static void add_input(const Measurement *run)
{
    InputSet set = inputs_select(run->scratch, run->model, run->in_app);
    add_percentiles(run, FIGURE_INPUT,
                    arena_printf(run->scratch, "input to %s", input_end_name(set.to)),
                    &set.latencies);
}

static void add_frames(const Measurement *run)
{
    FrameSet set = frames_select(run->scratch, run->model, run->in_app);
    run->figures->frame_count = (int64_t)set.frames.len;
    if (set.frames.len == 0)
        return;
    run->figures->frame_method = frames_method_name(set.method);
    add_percentiles(run, FIGURE_FRAMES, "frame time", &set.durations);
    add_percentiles(run, FIGURE_FRAMES, "UI time", &set.ui_durations);
    add_percentiles(run, FIGURE_FRAMES, "raster time", &set.raster_durations);
    /* A count of rare events varies as a count of samples does. */
    figures_add(run->figures, (Figure){.kind = FIGURE_FRAMES,
                                       .name = BYTES("late frames"),
                                       .unit = UNIT_COUNT,
                                       .value = (double)set.late,
                                       .samples = (double)set.late,
                                       .is_sum = true});
}

static void add_launch_time(const Measurement *run, const Startup *startup, const char *what,
                            double ns)
{
    const char *type = startups_type_name(startup->type);
    const char *name =
        arena_printf(run->scratch, "%s%sstart: %s", type ? type : "", type ? " " : "", what);
    add_exact(run, FIGURE_STARTUP, bytes_of(name), UNIT_NS, ns, false);
}

/* `weight` and `slice_weight` make averages over the launches of its type, and over all. */
static void add_launch(const Measurement *run, Lookup *lookup, const Startup *startup,
                       double weight, double slice_weight)
{
    TimeSpan span = startup_phases_span(lookup, startup);
    add_launch_time(run, startup, "time to first display", weight * (double)span_length(span));
    if (startup->full_frame)
        add_launch_time(run, startup, "time to full display",
                        weight * (double)startups_time_to(lookup, startup, startup->full_frame));
    StartupStretches stretches = startup_phases_divide(run->scratch, lookup, startup);
    for (size_t i = 0; i < stretches.len; i++)
        add_launch_time(run, startup, startup_phases_name(stretches.items[i].phase),
                        weight * (double)span_length(stretches.items[i].span));

    for (int64_t ts = span.start, until; ts < span.end; ts = until) {
        RowId slice = lookup_slice_at(lookup, startup->main_thread, ts, &until);
        if (slice != NO_ROW)
            add_exact(run, FIGURE_STARTUP_SLICE,
                      stable_slice_name(lookup_slice_name(lookup, slice), run->buffer), UNIT_NS,
                      slice_weight * (double)span_length((TimeSpan){ts, MIN_OF(until, span.end)}),
                      false);
    }
}

static void add_launches(const Measurement *run)
{
    Startups startups = *startups_of(run->model);
    Lookup *lookup = lookup_new(run->scratch, run->model);
    double of_type[STARTUP_HOT + 1] = {0}, in_all = 0;
    for (size_t i = 0; i < startups.len; i++) {
        bool counts = app_has_process(run->in_app, startups.items[i].upid);
        of_type[startups.items[i].type] += counts;
        in_all += counts;
    }
    for (size_t i = 0; i < startups.len; i++)
        if (app_has_process(run->in_app, startups.items[i].upid))
            add_launch(run, lookup, &startups.items[i], 1 / of_type[startups.items[i].type],
                       1 / in_all);
}

static void add_peak_rss(const Measurement *run)
{
    MemoryPeaks peaks = memory_peaks_measure(run->scratch, run->model);
    RssExtremes rss = memory_peaks_largest(&peaks, run->model, run->in_app);
    if (rss.peak)
        add_exact(run, FIGURE_MEMORY, BYTES("peak RSS"), UNIT_BYTES, (double)rss.peak, false);
    if (rss.highest_seen)
        add_exact(run, FIGURE_MEMORY, BYTES("highest RSS seen"), UNIT_BYTES,
                  (double)rss.highest_seen, false);
}

/* The count of samples that would have this 95% margin. */
static Figure sampled_bytes(FigureKind kind, Bytes name, int64_t bytes, int64_t margin)
{
    double precision = margin > 0 ? 2.0 * (double)bytes / (double)margin : 0;
    return (Figure){.kind = kind,
                    .name = name,
                    .unit = UNIT_BYTES,
                    .value = (double)bytes,
                    .samples = precision * precision};
}

static void add_native_heaps(const Measurement *run)
{
    Growth growth = growth_measure(run->scratch, run->model, run->in_app, MOST_HEAP_STACKS);
    for (size_t p = 0; p < growth.pools.len; p++) {
        const GrowthPool *pool = &growth.pools.items[p];
        /* With no sample at all, only a heap that was watched from its start is known to be empty.
         */
        if (pool->kind != POOL_NATIVE_HEAP ||
            (!pool->from_startup && !heap_profile_allocation_row_count(run->model)))
            continue;
        const char *name = pool->reports_frees ? "unreleased native heap" : "allocated Java heap";
        figures_add(run->figures, sampled_bytes(FIGURE_MEMORY, bytes_of(name), pool->fit.last_bytes,
                                                pool->sampling_error));
        figures_note_family(run->figures, &(Figure){.kind = FIGURE_HEAP_STACK});
        for (size_t i = 0; i < pool->largest.len; i++) {
            const GrowthCulprit *stack = &pool->largest.items[i];
            const char *path =
                arena_printf(run->scratch, "%.*s%s%.*s", BYTES_ARG(stack->name),
                             stack->callers.len ? " < " : "", BYTES_ARG(stack->callers));
            figures_add(run->figures,
                        sampled_bytes(FIGURE_HEAP_STACK,
                                      stable_function_name(bytes_of(path), run->buffer),
                                      stack->fit.last_bytes, stack->sampling_error));
        }
    }
}

/* A count that may miss leaks has a name of its own, so that it neither keeps a budget for the
 * whole count nor looks better than one. */
static void add_leaks(const Measurement *run, RowId dump)
{
    const Leaks *leaks = leaks_of(run->model, dump);
    if (!leaks->was_tested)
        return;
    const char *mark = leaks->limit ? " (partial)" : "";
    run->figures->leak_limit = leaks->limit;
    add_exact(run, FIGURE_MEMORY, bytes_of(arena_printf(run->scratch, "leaked objects%s", mark)),
              UNIT_COUNT, leaks->certain_objects, false);
    add_exact(run, FIGURE_MEMORY,
              bytes_of(arena_printf(run->scratch, "likely leaked objects%s", mark)), UNIT_COUNT,
              leaks->likely_objects, false);
}

static void add_java_heap(const Measurement *run, const char *app)
{
    Error no_dump;
    RowId dump = java_heap_choose(run->scratch, run->model, app, 0, &no_dump);
    if (dump == NO_ROW)
        return;
    Histogram histogram = histogram_of_dump(run->scratch, run->model, dump);
    add_exact(run, FIGURE_MEMORY, BYTES("reachable Java heap"), UNIT_BYTES,
              (double)retained_total(histogram.reachable), false);
    for (size_t i = 0; i < histogram.classes.len; i++) {
        const ClassTotals *class = &histogram.classes.items[i];
        add_exact(run, FIGURE_JAVA_CLASS,
                  stable_function_name(histogram_lasting_name(run->scratch, run->model, class),
                                       run->buffer),
                  UNIT_BYTES, (double)retained_total(class->own), false);
    }
    PathSizes paths = heap_path_sizes(run->scratch, run->model, dump);
    for (size_t i = 0; i < paths.len; i++)
        add_exact(run, FIGURE_JAVA_PATH, stable_function_name(paths.items[i].name, run->buffer),
                  UNIT_BYTES, (double)paths.items[i].bytes, false);
    add_leaks(run, dump);
}

/* For the kind of data, and the CPU, that has the most gaps. */
static void add_lost_time(const Measurement *run)
{
    TimeSpan bounds = notes_bounds(run->model);
    IntMap lost = {0};
    for (RowId row = 0; row < data_loss_row_count(run->model); row++) {
        DataLossRow loss = data_loss_row(run->model, row);
        TimeSpan gap = {loss.start_ts == CELL_NULL ? bounds.start
                                                   : MAX_OF(loss.start_ts, bounds.start),
                        loss.end_ts == CELL_NULL ? bounds.end : MIN_OF(loss.end_ts, bounds.end)};
        if (gap.end <= gap.start)
            continue;
        uint64_t *sum = intmap_slot(run->scratch, &lost,
                                    hash_combine(loss.what.index, (uint64_t)loss.cpu), NULL);
        *sum += (uint64_t)span_length(gap);
        run->figures->lost_share =
            fmax(run->figures->lost_share, (double)*sum / (double)span_length(bounds));
    }
}

static RunEnding ending_of(const Measurement *run, OutcomeKind outcome)
{
    if (outcome == OUTCOME_FINISHED)
        return ENDED_WITH_WORK;
    bool is_system_trace = outcome == OUTCOME_UNKNOWN && sched_row_count(run->model);
    return outcome == OUTCOME_RUNNING || is_system_trace ? ENDED_BY_CLOCK : ENDED_UNKNOWN;
}

Figures *figures_measure(Arena *arena, const Model *model, const char *app, Error *err)
{
    Measurement run = {.figures = figures_new(arena), .scratch = arena_new(arena), .model = model};
    run.buffer = out_to_memory(run.scratch);
    if (app && !(run.in_app = app_select(run.scratch, model, app, err)))
        return NULL;
    run.figures->app = app ? arena_cstring(arena, bytes_of(app)) : NULL;
    run.figures->duration = span_length(notes_bounds(model));
    Outcome outcome = outcome_of(run.scratch, model, app);
    run.figures->ending = ending_of(&run, outcome.kind);
    run.figures->cuts_off_children = outcome.left_running != NULL;

    add_lost_time(&run);
    add_samples(&run, app);
    add_scheduling(&run);
    add_slices(&run);
    if (!stated_add_figures(run.figures, model, run.in_app))
        add_frames(&run);
    add_input(&run);
    power_figures_add(run.figures, run.scratch, model, run.in_app);
    add_launches(&run);
    add_peak_rss(&run);
    if (heap_is_in(model, HEAP_NATIVE))
        add_native_heaps(&run);
    add_java_heap(&run, app);
    arena_free(run.scratch);
    if (run.figures->list.len)
        return run.figures;
    error_set(err, ERROR_UNSUPPORTED,
              "it has no samples, slices, scheduling, frames, energy or heaps%s%s",
              app ? " of " : "", app ? app : "");
    return NULL;
}
