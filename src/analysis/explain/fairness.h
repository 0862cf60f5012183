/* What makes a launch slower than users would see it. */
#pragma once

#include "analysis/explain/explainer.h"

typedef struct {
    const Explainer *explainer;
    bool is_debuggable;
    RowList compile_states; /* ART's slices that say how an app's code was compiled. */
    Spans compiling;        /* A set: while dex2oat ran. */
} Fairness;

Fairness fairness_new(const Explainer *explainer);
/* Adds a sentence for each reason. */
void fairness_add_notes(const Fairness *fairness, const Startup *startup, TimeSpan span,
                        StringList *notes);
