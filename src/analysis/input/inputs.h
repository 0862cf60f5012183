/* sonde_input: each touch or key that an app handled, from the first sign of it in the trace to
 * the last. docs/facts.md has the rules. */
#pragma once

#include "analysis/facts/frames.h"
#include "codec/document.h"

/* Earliest first. */
typedef enum {
    INPUT_FROM_SYSTEM,
    INPUT_FROM_EVENT_TIME,
    INPUT_FROM_APP,
    INPUT_FROM_COUNT
} InputStart;
typedef enum { INPUT_TO_HANDLED, INPUT_TO_FRAME, INPUT_TO_DISPLAY, INPUT_TO_COUNT } InputEnd;

typedef enum {
    STAGE_WAITING, /* Until the app began to handle it. */
    STAGE_HANDLING,
    STAGE_DRAWING, /* Until the app had finished the frame. */
    STAGE_DISPLAY,
    INPUT_STAGE_COUNT
} InputStage;

typedef struct {
    TimeSpan span;
    InputStart from;
    InputEnd to;
    TimeSpan handling;
    int64_t drawn; /* The end of STAGE_DRAWING. */
    Utid utid;
    RowId slice;        /* Its deliverInputEvent. */
    const Frame *frame; /* NULL for INPUT_TO_HANDLED. */
    bool is_in_frame;   /* It was handled inside that frame, as moves are, and not before it. */
} InputEvent;

typedef VEC(InputEvent) InputEvents;

extern const Derivation inputs_derived;

/* In order of their starts. */
static inline const InputEvents *inputs_of(const Model *model)
{
    return derived_of(model, &inputs_derived)->value;
}

TimeSpan input_stage(const InputEvent *input, InputStage stage);
const char *input_start_name(InputStart from); /* "system", "event_time" or "app". */
const char *input_end_name(InputEnd to);       /* "handled", "frame" or "display". */

enum { INPUT_QUANTILE_COUNT = 3 };

/* An app's events, and the figures of those that end alike. */
typedef struct {
    VEC(const InputEvent *) all;
    InputEnd to;
    InputStart from; /* Of most of them. */
    int64_t count;
    struct {
        const char *key; /* "p50_ns" */
        int percent;
        double dur;
    } quantiles[INPUT_QUANTILE_COUNT];
    Numbers latencies; /* Sorted. */
    int64_t worst;
    double mean_stages[INPUT_STAGE_COUNT];
} InputSet;

InputSet inputs_select(Arena *arena, const Model *model, const bool *in_app);
/* Adds the section that the summary and an explanation share, if there are any events. */
void inputs_add_section(Arena *arena, const InputSet *set, Document *document);
