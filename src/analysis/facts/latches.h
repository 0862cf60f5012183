/* When SurfaceFlinger took each of an app's buffers to show, where the trace tells. */
#pragma once

#include "analysis/trace/lookup.h"

typedef VEC(int64_t) Latches; /* In order. */

/* By upid: those of the layer that has most, among the layers named after the process. */
const Latches *latches_find(Lookup *lookup);

/* Whether the compositor went on taking a buffer about every `period` throughout `span`. False if
 * the latches do not reach past both its ends. */
bool latches_keep_pace(Latches latches, TimeSpan span, int64_t period);
