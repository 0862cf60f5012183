/* ftrace_event, which loading leaves empty for speed. It is derived by reading the recording
 * again. */
#pragma once

#include "model/model.h"

/* A model that has that table alone. Its strings and args start as those of `model`, under the
 * same ids, so it can read the args of either. NULL on failure. */
const Model *raw_events_of(const Model *model, Monitor *monitor, Error *err);
