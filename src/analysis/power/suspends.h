/* sonde_suspend: when the whole device slept, and what woke it. */
#pragma once

#include "model/derived.h"
#include "model/notes.h"

typedef struct {
    TimeSpan span;
    StrId reason; /* In the derivation's strings. NO_STR if the trace does not say. */
} Suspend;

typedef struct {
    VEC(Suspend) all; /* Apart, and in order. */
    int64_t asleep;
    const StrPool *strings;
} Suspends;

extern const Derivation suspends_derived;

static inline const Suspends *suspends_of(const Model *model)
{
    return derived_of(model, &suspends_derived)->value;
}
