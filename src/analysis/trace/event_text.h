/* A kernel event as a line of the text that the kernel's own `trace` file has. */
#pragma once

#include "base/out.h"
#include "model/model.h"

/* `raw` is the model's raw events, and `event` a row of its ftrace_event. `out` is in memory. */
void event_text_write(Out *out, const Model *model, const Model *raw, RowId event);
