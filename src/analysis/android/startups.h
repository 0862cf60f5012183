/* App launches, from the markers that system_server writes, which changed in Android 10 and 13.
 * A launch through a trampoline activity counts once, until the activity that it opened draws. */
#pragma once

#include "analysis/android/ui_frames.h"

typedef enum { STARTUP_UNKNOWN, STARTUP_COLD, STARTUP_WARM, STARTUP_HOT } StartupType;

typedef struct {
    int64_t id;
    TimeSpan span;
    Bytes package;
    StartupType type;
    Upid upid; /* NO_ROW if the app's process is not in the trace. */
    Utid main_thread;
    size_t trampolines;
    /* No marker gives the type, and the trace lacks some of the steps that would prove it. */
    bool is_type_guessed;
    /* The trace lacks system_server's markers, so this is from the fork to the first frame. */
    bool is_unmarked;
    /* It is from the start of Flutter's engine to the first frame that that drew. */
    bool is_flutter;
    struct {
        int64_t framework, built; /* When the framework began, and had built that frame. */
        Utid raster_thread;
    } flutter;
    /* The first frame, and the first to end after reportFullyDrawn. Either may be NULL. */
    const UiFrame *initial_frame, *full_frame;
} Startup;

typedef VEC(Startup) Startups;

extern const Derivation launches_derived;

/* In order of time. SQL shows them as sonde_launch. */
static inline const Startups *startups_of(const Model *model)
{
    return derived_of(model, &launches_derived)->value;
}

/* For that derivation. The result points into `frames`. */
Startups startups_find(Lookup *lookup, const UiFrames *frames);

/* From the launch to the end of a frame's drawing. CELL_NULL for no frame. */
int64_t startups_time_to(const Lookup *lookup, const Startup *startup, const UiFrame *frame);
/* "cold", "warm", "hot" or NULL. */
const char *startups_type_name(StartupType type);
