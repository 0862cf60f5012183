/* Compares two sets of runs, figure by figure. A run, not a sample or a frame, is the unit,
 * since runs differ from each other by far more than their own contents suggest.
 *
 * The verdict on the whole rests on the gated figures: the headlines, and any that the user
 * watches. The others explain it. docs/diff.md has the method. */
#pragma once

#include "analysis/compare/figures.h"
#include "analysis/facts/app.h"

#define COMPARISON_DEFAULT_THRESHOLD 0.05
#define COMPARISON_DEFAULT_FALSE_ALARMS 0.05
#define COMPARISON_ASSUMED_NOISE 0.15 /* Between runs, where too few of them cannot show it. */

typedef enum {
    VERDICT_WORSE,
    VERDICT_BETTER,
    VERDICT_UNCHANGED,
    VERDICT_UNSURE,
    VERDICT_MOVED,      /* Only of a figure that is not gated. */
    VERDICT_CHANGED,    /* Only of a figure for which nothing says which way is better. */
    VERDICT_INCOMPLETE, /* Only of the whole: something that is gated could not be compared. */
    VERDICT_COUNT,
} Verdict;

typedef struct {
    const Figure *figure; /* For its kind, name, measure and unit. */
    double before, after; /* Means over the runs. */
    double low, high;     /* The 95% interval of after - before. NaN if it could not be tested. */
    double q_value;       /* Its p-value, corrected for the number of rows. May be NaN. */
    float main_thread_shift; /* How the mean of the figure's `main_thread_share` changed. */
    Verdict verdict : 8;
    bool is_gated : 1;
    double floor; /* The smallest difference that counts. Zero unless it is gated. */
} Change;

/* Work that is still done, under another name or in another place. */
typedef struct {
    const Figure *from;
    const Figure *to;  /* NULL if it kept its name. */
    const char *where; /* Then this says what happened: "off the main thread". */
    double amount;
} Move;

/* Figures to gate beside the headlines. See figures_name_matches. */
typedef struct {
    const char *pattern;
    bool has_floor;
    double floor; /* In the terms of the comparison's basis. */
    Unit floor_unit;
} Watch;

typedef VEC(const Figures *) Runs;

typedef struct {
    Runs before, after;
    double threshold; /* The smallest relative change that counts. */
    /* How often equal sides may be called worse; zero is the default. A caller that may stop at
     * any of n looks keeps a rate by giving each look an nth of it. */
    double false_alarm_rate;
    FigureBasis basis;
    bool holds_same_work; /* The user says so of every run, however long its recording is. */
    VEC(Watch) watched;
    StringList ignored;       /* Patterns of figures that are not to be gated. */
    const char *app;          /* What the runs are narrowed to. If NULL, the first run decides. */
    bool is_system;           /* Every process, with no guess. */
    bool refuses_failed_runs; /* Otherwise one gets a note. See analysis/facts/outcome.h. */

    AppChoice choice; /* Made in the first run. It keeps no selection of processes. */
    StringList run_notes;

    /* The first that applies of worse, incomplete, better, unsure and unchanged. */
    Verdict verdict;
    StringList problems; /* Sentences on what is gated and could not be compared. */
    VEC(Change) changes; /* By kind, and within a kind by absolute effect. */
    VEC(Move) moves;     /* By kind, and largest first. */
    size_t verdict_counts[VERDICT_COUNT];
    size_t gated_counts[VERDICT_COUNT]; /* More runs may settle those that are unsure. */
    StringList notes;                   /* They start with `run_notes`. */
} Comparison;

/* Measures a recording and adds it to `runs`, which is `before` or `after`. The model may be freed
 * afterwards. */
bool comparison_add_run(Arena *arena, Comparison *comparison, Runs *runs, const Model *model,
                        Error *err);

/* Fills the results from the inputs, and may be called again after more runs are added. Fails if
 * the two sides have no kind of figure in common, or a watched floor is in the wrong unit. */
bool comparison_run(Arena *arena, Comparison *comparison, Error *err);

/* What the sum of the earlier runs is multiplied by to stand beside the sum of the later ones. */
double comparison_baseline_scale(const Comparison *comparison);

/* "worse", "too little data" and so on. */
const char *comparison_verdict_name(Verdict verdict);
/* The verdict in one line: "Worse: CPU time rose from 72.1 ms to 1.61 s (+2135%)". */
const char *comparison_summary(Arena *arena, const Comparison *comparison);

/* The verdict and the gated figures, then a section for each kind with at most `most` rows. */
Document *comparison_document(Arena *arena, const Comparison *comparison, size_t most);
/* Every row: as CSV, or as JSON under "changes" after the totals and notes. */
void comparison_write_rows(Arena *arena, const Comparison *comparison, Out *out, OutputStyle style);
