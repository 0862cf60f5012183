/* For tools that read perf.data, but not its compressed records. */
#pragma once

#include "codec/input.h"

/* Replaces a perf.data that has compressed records by a temporary copy with plain ones. Leaves any
 * other input as it is. */
bool perf_plain_copy(Arena *arena, Input *input, Error *err);
