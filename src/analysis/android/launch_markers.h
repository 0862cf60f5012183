/* Reads system_server's markers of launches. Only startups.c needs this. */
#pragma once

#include "analysis/android/startups.h"

/* Fills each launch's id, span and package, and its type where the marker gives it. */
Startups launch_markers_read(Lookup *lookup);

/* The API level whose markers the trace has: 28 for any before Android 10, 29 or 33. */
int launch_markers_generation(const Lookup *lookup);
