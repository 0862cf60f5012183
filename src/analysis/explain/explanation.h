/* Why an app was slow: findings, worst first, each with a budget that sums to its time.
 * The same recording and options always give the same explanation. */
#pragma once

#include "analysis/explain/cause.h"
#include "analysis/facts/app.h"
#include "analysis/facts/frames.h"
#include "analysis/input/inputs.h"
#include "analysis/trace/evidence.h"
#include "model/derived.h"
#include "model/notes.h"

typedef struct {
    int64_t dur;
    int64_t ts; /* Of its longest stretch. */
    Utid utid;
    Bytes slice; /* Its short name; the app's own if there is one. NULL outside any slice. */
    const char *text;
    RowList examples; /* A slice for each name in the text. */
} Culprit;

typedef struct {
    Cause cause;
    int64_t dur;
    int64_t excess; /* Over a typical good frame. CELL_NULL where there is none. */
    VEC(Culprit) culprits;
} BudgetLine;

typedef VEC(BudgetLine) BudgetLines; /* Longest first. */

typedef struct {
    const char *name;
    int64_t amount;
    Cause cause; /* A phase's main one. */
} Portion;

typedef VEC(Portion) Portions;

typedef struct {
    const Frame *frame;
    int64_t lost;       /* The frame's, less what a slow start has counted. */
    BudgetLines budget; /* Of its whole time, even where other frames overlap it. */
} ExplainedFrame;

typedef enum {
    FINDING_LATE_FRAMES,
    FINDING_SLOW_START,
    FINDING_STALL,
    FINDING_CONTENTION,
    FINDING_MEMORY_GROWTH,
    FINDING_INTERVAL,
    FINDING_LAUNCH,
    FINDING_ANR,
    FINDING_REPEATED_WORK,
    FINDING_MAIN_THREAD_IO,
    FINDING_PERIODIC_WORK,
    FINDING_THREAD_CHURN,
    FINDING_BACKGROUND_CPU,
    FINDING_GC_CHURN,
    FINDING_IDLE_WAKELOCK,
    FINDING_SLOW_INPUT,
    FINDING_LEAK,
    FINDING_MAIN_THREAD_STACK,
    FINDING_DEADLOCK,
    FINDING_HANG,
    FINDING_HITCH,
} FindingKind;

typedef struct {
    FindingKind kind;
    Cause cause; /* CAUSE_COUNT for leaks and memory growth. */
    const char *title;
    TimeSpan span; /* Of the worst occurrence. */
    Utid utid;
    int64_t count;
    int64_t lost;     /* The time that it cost, by which findings are ranked. */
    int64_t total;    /* What the budget sums to. */
    bool is_inferred; /* The trace lacks what would prove it, such as scheduling data. */
    bool is_snapshot; /* From a thread dump, so it has no times. */

    BudgetLines budget;
    Portions phases;    /* Of a start-up, in nanoseconds. */
    Portions functions; /* In samples. */
    VEC(ExplainedFrame) frames;
    const struct Leak *leak; /* Only for FINDING_LEAK; see analysis/heap/leaks.h. */
    StringList notes;
    const char *evidence; /* SQL. */
    const char *next_step;
} Finding;

typedef struct {
    int64_t ts, to_initial_display, to_full_display; /* The last may be CELL_NULL. */
    const char *type;                                /* May be NULL. */
} LaunchOverview;

/* Threads or slices of one name. */
typedef struct {
    Bytes name;
    const char *role; /* Of threads that are not the app's own. Otherwise NULL. */
    int64_t time, count;
} CpuUser;

typedef VEC(CpuUser) CpuUsers; /* The largest few, first. */

typedef struct {
    int64_t total;
    CpuUsers threads, slices;
} CpuUse;

typedef struct {
    const Model *model;
    AppChoice app;
    const char *failure; /* Why it is not a whole run, or NULL. See analysis/facts/outcome.h. */
    VEC(Finding) findings;
    bool is_in_order_of_time; /* They are launches, and not ranked. */
    /* The frame, slices or range that was asked for, whether or not anything is wrong. */
    const Finding *selection;

    FrameSet frames;
    int64_t typical_frame; /* The whole time of the median good one; zero if none. */
    InputSet input;
    VEC(LaunchOverview) launches;
    CpuUse cpu;
    StringList notes;
    StringList tested; /* The kinds of fault that the trace let it look for. */
    Evidence evidence;
} Explanation;

/* All zeros finds the app and looks at everything. */
typedef struct {
    const char *app; /* See analysis/facts/app.h. */
    bool launches;   /* Every launch, slow or not, and nothing else. */
    bool has_frame;
    int64_t frame; /* A frame's number or, with `is_frame_row`, its row of sonde_frame. */
    bool is_frame_row;
    const char *layer;  /* Part of the name of that frame's layer, or NULL. */
    const char *slice;  /* A name, in which * and ? match as in a shell. */
    const char *thread; /* A name or a tid. */
    int64_t start, end; /* Since the recording's start. An `end` of zero is none. */
} ExplainOptions;

extern const Derivation app_explanation; /* Everything about an app, which is the key. */

/* NULL if the recording has nothing to explain, or the options match nothing. With no option but
 * the app, the result is derived and belongs to the model; otherwise it lives in `arena`. */
const Explanation *explanation_find(Arena *arena, const Model *model, const ExplainOptions *options,
                                    Error *err);

/* A moment as --start and --end take it: seconds since the recording began. */
UnitText describe_time(const Model *model, int64_t ts);

const char *explanation_kind_name(FindingKind kind);

/* "2 findings in com.example.app" */
const char *explanation_headline(Arena *arena, const Explanation *explanation);
/* For people: the first `most` findings, each as a section, and then the overview. */
Document *explanation_document(Arena *arena, const Explanation *explanation, size_t most);
/* Everything; see docs/explain.md. */
void explanation_write_json(Arena *arena, const Explanation *explanation, JsonWriter *json);
/* One item of its "findings". */
void explanation_write_finding(Arena *arena, JsonWriter *json, const char *key, const Model *model,
                               const Finding *finding);
/* The app, its frames, launches, input and power, and what could not be tested. */
void explanation_add_overview(Arena *arena, const Explanation *explanation, Document *document);
