/* Adds another recording of the same moment to a trace, on the trace's clock: its samples, or its
 * log. The trace's snapshots of its clocks relate the two. */
#pragma once

#include "model/model.h"

/* The clock that a recording without snapshots was made by: one of these, "monotonic_raw" or
 * "boottime". */
#define METADATA_CLOCK "clockid"
#define CLOCK_NAME_MONOTONIC "monotonic"
#define CLOCK_NAME_REALTIME "realtime"
#define CLOCK_NAME_LOCAL "local" /* The same, in a time zone that is not stated. */

/* The TraceClock that such a name stands for, or 0. */
uint32_t companion_clock_named(Bytes name);

/* Where this is 1, dates are taken to be in a year that has every day. */
#define METADATA_LACKS_YEAR "clock_lacks_year"
enum { COMPANION_STAND_IN_YEAR = 2000 };

/* Whether the trace has snapshots of its clocks, and lacks samples or a log. */
bool companion_is_welcome(const Model *trace);

/* Takes what lies within the trace's time. Fails, with `trace` as it was, if the clocks cannot be
 * related or nothing does. Nothing may have been derived from `trace` yet. */
bool companion_add(Model *trace, const Model *other, Error *err);
