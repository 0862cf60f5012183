/* What the parts of an explanation share while they look for findings. */
#pragma once

#include "analysis/android/startups.h"
#include "analysis/explain/accountant.h"
#include "analysis/explain/explanation.h"

typedef struct {
    Arena *arena; /* The explanation's. */
    const Model *model;
    const ExplainOptions *options;
    Lookup *lookup;
    Accountant *accountant;
    UiFrames ui_frames;
    Startups startups;

    const bool *in_app;
    Upid upid;                       /* The app's busiest process. */
    Utid main_thread, render_thread; /* Of that process, or NO_ROW. */
    Explanation *explanation;
} Inquiry;

/* Finds the frames and launches, and starts an empty explanation. `options` is borrowed. */
Inquiry inquiry_begin(Arena *arena, const Model *model, const ExplainOptions *options);
/* Sets in_app, upid, the threads and the explanation's app. */
bool inquiry_choose_app(Inquiry *inquiry, Error *err);
/* That app's name, if this is an Android trace with launches or frames. Otherwise NULL. */
const char *inquiry_guess_android_app(Inquiry *inquiry);

/* Whether no finished slice encloses this one. A message loop's own slice never finishes. */
static inline bool inquiry_is_outermost(const Model *model, RowId slice)
{
    RowId parent = slice_parent_id(model, slice);
    return parent == NO_ROW || slice_dur(model, parent) < 0;
}

/* Each of these three leaves out the time that those before it have reported. */
void inquiry_slow_starts(Inquiry *inquiry);
void inquiry_late_frames(Inquiry *inquiry);
void inquiry_stalls(Inquiry *inquiry);

void inquiry_contention(Inquiry *inquiry);
void inquiry_memory_growth(Inquiry *inquiry);
/* For a program without frames or launches: what its main thread waited for. */
void inquiry_main_thread(Inquiry *inquiry);

/* Each sets the explanation's selection, from the options. */
bool inquiry_one_frame(Inquiry *inquiry, Error *err);
bool inquiry_interval(Inquiry *inquiry, Error *err);
