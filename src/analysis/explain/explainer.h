/* What the parts of an explanation share while they look for findings. */
#pragma once

#include "analysis/android/startups.h"
#include "analysis/explain/accountant.h"
#include "analysis/explain/explanation.h"
#include "analysis/explain/reported.h"

typedef struct {
    Arena *arena; /* The explanation's. */
    const Model *model;
    const ExplainOptions *options;
    Lookup *lookup;
    Accountant *accountant;
    Startups startups;
    Reported reported;

    const bool *in_app;              /* See analysis/facts/app.h. */
    Upid upid;                       /* The app's main process, or NO_ROW. */
    Utid main_thread, render_thread; /* Of that process, or NO_ROW. */
    Explanation *explanation;
} Explainer;

/* Whether no finished slice encloses this one. A message loop's own slice never finishes. */
static inline bool explainer_is_outermost(const Model *model, RowId slice)
{
    RowId parent = slice_parent_id(model, slice);
    return parent == NO_ROW || slice_dur(model, parent) < 0;
}

static inline bool explainer_owns_launch(const Explainer *explainer, const Startup *startup)
{
    return app_has_process(explainer->in_app, startup->upid) ||
           bytes_is(startup->package, explainer->explanation->app.name);
}

/* Where an Android app's main thread could not have answered a touch, by start. */
Spans explainer_find_stalls(const Explainer *explainer, Arena *arena);
/* The main thread's last slice, if that stayed open for long. Otherwise an empty span. */
TimeSpan explainer_find_hang(const Explainer *explainer);
/* Only its waker tells a timed sleep from a lock, so this replaces the advice if there was none. */
void explainer_doubt_endless_sleep(const Explainer *explainer, Finding *finding);

/* Accounts for the part of the frame's whole time that lies in `part`. */
void explainer_account_frame(const Explainer *explainer, Budget *budget, const Frame *frame,
                             TimeSpan part);

/* Each of these leaves out the time that those before it have reported. */
void explainer_anrs(Explainer *explainer);
void explainer_slow_starts(Explainer *explainer);
void explainer_late_frames(Explainer *explainer);
void explainer_stalls(Explainer *explainer);
void explainer_slow_input(Explainer *explainer);
void explainer_contention(Explainer *explainer); /* But for this, which is of all threads. */
void explainer_waste(Explainer *explainer);

void explainer_dumped_threads(Explainer *explainer);
/* Returns whether this is an export of Instruments' hangs or hitches. */
bool explainer_hangs(Explainer *explainer);

/* Returns whether there was a dump in which leaks could be told. */
bool explainer_leaks(Explainer *explainer);
/* Returns whether any pool was watched for long enough to be reported. */
bool explainer_memory_growth(Explainer *explainer);
/* For a program without frames or launches: what its main thread waited for. */
void explainer_main_thread(Explainer *explainer);

/* Each flags the processes that have what the options ask for. */
const bool *explainer_frame_owners(const Explainer *explainer);
const bool *explainer_interval_owners(const Explainer *explainer);

/* Each sets the explanation's selection, from the options. */
bool explainer_launches(Explainer *explainer, Error *err);
bool explainer_one_frame(Explainer *explainer, Error *err);
bool explainer_interval(Explainer *explainer, Error *err);
