/* What a recording holds, at a glance. To add a part, write a file NAME_summary.c under
 * src/analysis that defines `const SummaryPart NAME_summary`. */
#pragma once

#include "codec/document.h"
#include "model/model.h"

enum { SUMMARY_DEFAULT_ROWS = 10 };

typedef struct {
    const char *app; /* A package, process name or pid to narrow everything to, or NULL. */
    size_t rows;     /* The most rows in a ranking. */
} SummaryOptions;

typedef struct {
    const Model *model;
    Arena *arena;   /* The document's, for titles and labels that are not constants. */
    Arena *scratch; /* Freed after each part. */
    Document *document;
    size_t rows;
    const char *app;
    const bool *in_app; /* By upid; see analysis/facts/app.h. NULL when not narrowed. */
} Summary;

typedef struct {
    /* Lower comes first, and no two parts may tie: the recording 0, its outcome 1, CPU 10, samples
     * 20, frames 30, input 35, slices 40, memory 50, heaps 60, power 70, symbols 80, health 90. */
    int order;
    /* Adds nothing if the recording lacks the data. Parts run at the same time. */
    bool (*add)(const Summary *summary, Error *err);
} SummaryPart;

/* A derived value, which belongs to the model. NULL on failure. */
const Document *summary_of(Arena *scratch, const Model *model, const SummaryOptions *options,
                           Error *err);
