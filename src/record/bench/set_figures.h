/* The figures of a set's runs. Times come from the timed run, and only functions and threads from
 * the profiled one, which the profiler slowed. */
#pragma once

#include "analysis/compare/comparison.h"
#include "api/recording.h"
#include "library/run_set.h"

/* `app` narrows a trace, and may be NULL. If the trace shows that the run failed or is cut short,
 * and `run->failure` is NULL, that is set. NULL on failure. */
Figures *set_figures_timed(Arena *arena, SetRun *run, const char *app, const OpenOptions *open,
                           Error *err);
/* Adds those of the run's profile, if it has one. */
bool set_figures_add_profile(Figures *figures, const SetRun *run, const OpenOptions *open,
                             Error *err);
/* Both of those. */
Figures *set_figures_measure(Arena *arena, const SetRun *run, const char *app,
                             const OpenOptions *open, Error *err);

/* `app` is the set's. Fails for a basis that would hide what a command's runs show. */
bool set_figures_check_basis(const char *app, FigureBasis basis, Error *err);
/* Gives a comparison the set's app and floors, before runs of the set are added to it. */
void set_figures_prepare(Arena *arena, const RunSet *set, Comparison *comparison);

/* A figure over the runs of one side. */
typedef struct {
    const Figure *figure;
    double mean, margin; /* Of its 95% interval, which is NaN for one run. */
    double median, least, most;
    size_t runs;
} Estimate;

typedef VEC(Estimate) Estimates;

/* By kind, and largest first. */
Estimates set_figures_estimate(Arena *arena, Runs runs);
/* The headlines, then at most `most` figures of each other kind. */
Document *set_figures_document(Arena *arena, const RunSet *set, Runs runs, size_t most);
