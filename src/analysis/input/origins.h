/* When an event that an app handled first shows in the trace. */
#pragma once

#include "analysis/input/inputs.h"

typedef struct Origins Origins;

Origins *origins_new(Lookup *lookup);

/* Sets the input's start and `from`, given its slice, thread and handling. Call it in order of
 * the handling. */
void origins_find(Origins *origins, InputEvent *input);
