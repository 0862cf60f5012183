/* Compares two sets of runs, figure by figure. A run, not a sample or a frame, is the unit,
 * since runs differ from each other by far more than their own contents suggest.
 * docs/diff.md has the method. */
#pragma once

#include "analysis/compare/figures.h"
#include "analysis/facts/app.h"

#define COMPARISON_DEFAULT_THRESHOLD 0.05
#define COMPARISON_ASSUMED_NOISE 0.15 /* Between runs, where one a side cannot show it. */

typedef enum { VERDICT_WORSE, VERDICT_BETTER, VERDICT_UNCHANGED, VERDICT_UNSURE } Verdict;

typedef struct {
    const Figure *figure; /* For its kind, name, measure and unit. */
    double before, after; /* Means over the runs. */
    double low, high;     /* The 95% interval of after - before. NaN if it could not be tested. */
    double q_value;       /* Its p-value, corrected for the number of rows. May be NaN. */
    Verdict verdict;
} Change;

typedef VEC(const Figures *) Runs;

typedef struct {
    Runs before, after;
    double threshold; /* The smallest relative change that counts. */
    FigureBasis basis;
    const char *app;          /* What the runs are narrowed to. If NULL, the first run decides. */
    bool is_system;           /* Every process, with no guess. */
    bool refuses_failed_runs; /* Otherwise one gets a note. See analysis/facts/outcome.h. */
    AppChoice choice;         /* Made in the first run. It keeps no selection of processes. */

    VEC(Change) changes; /* By kind, and within a kind by absolute effect. */
    size_t verdict_counts[VERDICT_UNSURE + 1];
    StringList notes;
} Comparison;

/* Measures a recording and adds it to `runs`, which is `before` or `after`. The model may be freed
 * afterwards. */
bool comparison_add_run(Arena *arena, Comparison *comparison, Runs *runs, const Model *model,
                        Error *err);

/* Fills the results from the inputs. Fails if the two sides have no kind of figure in common. */
bool comparison_run(Arena *arena, Comparison *comparison, Error *err);

/* What the sum of the earlier runs is multiplied by to stand beside the sum of the later ones. */
double comparison_baseline_scale(const Comparison *comparison);

/* A section for each kind, with at most `most` rows. */
Document *comparison_document(Arena *arena, const Comparison *comparison, size_t most);
/* Every row: as CSV, or as JSON under "changes" after the totals and notes. */
void comparison_write_rows(Arena *arena, const Comparison *comparison, Out *out, OutputStyle style);
