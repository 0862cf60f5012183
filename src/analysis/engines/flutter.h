/* Flutter's own timeline, whichever format holds it. Its UI thread builds each frame, and its
 * raster thread draws that while the next is built. */
#pragma once

#include "analysis/android/startups.h"
#include "analysis/facts/frames.h"

/* One process's finished slices, each list in order of time. */
typedef struct {
    RowList builds, rasters; /* The engine's, of the thread that has most. */
    RowList widgets;         /* The framework's part of each build. */
    RowList delays;          /* From a vsync until its build could begin. */
} FlutterSlices;

/* By upid. NULL if the trace has no such frames. */
const FlutterSlices *flutter_gather(Lookup *lookup);
/* As the methods in analysis/facts/frame_methods.h do. */
void flutter_find_frames(Lookup *lookup, const FlutterSlices *slices, Frames *frames);

/* Appends each start of an engine in a process that has no other launch. */
void flutter_find_starts(Lookup *lookup, Startups *startups);
