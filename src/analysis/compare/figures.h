/* A recording reduced to named figures in real units, for comparing it with others.
 * The names are those of analysis/facts/stable_names.h. */
#pragma once

#include "base/units.h"
#include "model/model.h"

// clang-format off
/* The constant, its name in output, its title, and whether a missing figure was zero. */
#define FIGURE_KINDS(X) \
    X(BENCHMARK,      "benchmark",      "Benchmarks",                          false) \
    X(STARTUP,        "startup",        "Start-up",                            false) \
    X(STARTUP_SLICE,  "startup_slice",  "Main thread during start-up",         true) \
    X(FRAMES,         "frames",         "Frames",                              false) \
    X(INPUT,          "input",          "Input latency",                       false) \
    X(ENERGY,         "energy",         "Energy",                              false) \
    X(RAIL,           "rail",           "Power rails",                         true) \
    X(WAKELOCK,       "wakelock",       "Wakelocks",                           true) \
    X(SLEEP,          "sleep",          "The device's sleep",                  false) \
    X(FUNCTION_SELF,  "function_self",  "Functions, self",                     true) \
    X(SLICE_SELF,     "slice_self",     "Slices, self time",                   true) \
    X(CPU,            "cpu",            "In all",                              false) \
    X(THREAD,         "thread",         "Threads",                             true) \
    X(FUNCTION_TOTAL, "function_total", "Functions, with callees",             true) \
    X(SLICE_TOTAL,    "slice_total",    "Slices, total time",                  true) \
    X(MEMORY,         "memory",         "Memory",                              false) \
    X(MAPPING,        "mapping",        "Memory, by mapping",                  true) \
    X(HEAP_STACK,     "heap_stack",     "Unreleased native memory, by stack",  true) \
    X(JAVA_CLASS,     "java_class",     "Reachable Java objects, by class",    true) \
    X(JAVA_PATH,      "java_path",      "Reachable Java objects, by path",     true)
// clang-format on

#define FIGURE_CONSTANT(constant, name, title, absent_is_zero) FIGURE_##constant,
typedef enum { FIGURE_KINDS(FIGURE_CONSTANT) FIGURE_KIND_COUNT } FigureKind;

/* Larger is worse, except for some metrics of benchmarks. See directions.h. */
typedef struct {
    Bytes name;
    /* What was sampled, such as "CPU time" or "cpu-cycles". Empty if not from samples. */
    Bytes measure;
    double value;
    double samples;          /* How many it was estimated from; zero if it is exact. */
    double variance;         /* Of its logarithm, where the run itself shows how unsure it is. */
    float main_thread_share; /* Of a slice's total time. */
    float finished;          /* How many slices that adds up. */
    FigureKind kind;
    Unit unit;
    bool is_sum; /* It grows with the recording's length, so it may be given as a rate. */
} Figure;

/* What decided a recording's length. */
typedef enum { ENDED_UNKNOWN, ENDED_WITH_WORK, ENDED_BY_CLOCK } RunEnding;

typedef struct Figures {
    Arena *arena;
    VEC(Figure) list;         /* No two have the same kind, measure and name. */
    struct FigureSlot *slots; /* A hash table of the list. */
    size_t slot_count;
    IntMap families; /* Those that were measured, even if they have no figure. */
    bool has_kind[FIGURE_KIND_COUNT];

    const char *app;     /* What they are narrowed to, or NULL. */
    const char *package; /* Of the Android app that they describe, or NULL. */
    const char *device;  /* Its model, or NULL. */
    int64_t duration;
    /* The time so far, above zero, of the slices that never ended, as slice totals. May be NULL. */
    struct Figures *open_slices;
    int64_t frame_count;
    const char *frame_method; /* A constant, or NULL without frames. */
    double broken_share;      /* Of the samples, those whose stack was cut short. */
    double lost_share;        /* Of the samples or of the time, what the recorder lost. */
    const char *leak_limit;   /* A constant that says why leaks may be missed, or NULL. */
    RunEnding ending;
    bool cuts_off_children; /* The command left processes running. */
} Figures;

/* `app` narrows them (see analysis/facts/app.h) and may be NULL. The model may be freed afterwards.
 * NULL on failure, or if the recording has nothing to measure. */
Figures *figures_measure(Arena *arena, const Model *model, const char *app, Error *err);

Figures *figures_new(Arena *arena);
/* Adds to the figure of that kind, measure and name. */
void figures_add(Figures *figures, Figure figure);
/* The one with the same kind, measure and name, or NULL. */
const Figure *figures_find(const Figures *figures, const Figure *like);
/* Its value. That is zero if the run would have listed it had there been any, and NaN if the run
 * did not measure it. */
double figures_value(const Figures *figures, const Figure *like);
double figures_value_if_absent(const Figures *figures, const Figure *like);

/* The figures of one kind and measure are a family. */
uint64_t figures_family_of(const Figure *figure);
void figures_note_family(Figures *figures, const Figure *like);

typedef enum { PER_RUN, PER_SECOND, PER_FRAME } FigureBasis;

/* What a sum is divided by. */
double figures_divisor(const Figures *figures, FigureBasis basis);
/* Turns the sums into rates. Fails if there is no duration, or no frame, to divide by. */
bool figures_rebase(Figures *figures, FigureBasis basis, Error *err);

/* `pattern` is NAME or KIND:NAME, in which * and ? match. */
bool figures_name_matches(const char *kind, Bytes name, const char *pattern);
/* A name that tells it from the figures of other kinds and measures. */
const char *figures_label(Arena *arena, const Figure *figure);

const char *figures_kind_name(FigureKind kind);
const char *figures_kind_title(FigureKind kind);
bool figures_absent_is_zero(FigureKind kind);

/* The time so far of the slices of this name that never ended. It is above zero if there is one. */
double figures_open_time(const Figures *figures, const Figure *slice);
