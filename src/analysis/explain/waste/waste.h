/* Work that misses no deadline, and costs time and battery all the same. It is looked for after
 * everything else, outside launches, and costs only the time that no other finding has counted. */
#pragma once

#include "analysis/explain/explainer.h"
#include "analysis/facts/thread_roles.h"

typedef struct {
    Utid utid;
    ThreadRole role;
    Spans runs;       /* On a CPU, in order. */
    int64_t running;  /* Their sum. */
    bool is_reported; /* A finding has counted its work. */
} AppThread;

typedef struct {
    Explainer *explainer;
    Arena *scratch;
    VEC(AppThread) threads; /* Of the app, with any that never ran. */
    TimeSpan life;          /* From the app's first state to the end of its last. */
    Spans launches;         /* A set. What happens in them is the launch's matter. */
} Waste;

/* One stretch of one thread. */
typedef struct {
    Utid utid;
    TimeSpan span;
} Stretch;

typedef VEC(Stretch) Stretches;

/* A finding whose budget is the parts of the stretches that no deadline's finding has counted.
 * Its lost time counts each instant once. The caller adds the title and the count. */
Finding waste_describe(const Waste *waste, FindingKind kind, Cause cause, Stretches stretches);
void waste_report(const Waste *waste, const Finding *finding);

void waste_find_idle_wakelocks(Waste *waste);
void waste_find_repeated(Waste *waste);
void waste_find_thread_churn(Waste *waste);
void waste_find_gc_churn(Waste *waste);
/* Both periodic_work and background_cpu. */
void waste_find_background(Waste *waste);
/* Says where the CPU time went, whether or not any was wasted. */
void waste_tell_cpu_use(const Waste *waste);
