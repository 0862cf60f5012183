/* The time of which a trace shows nothing, since every CPU's kernel events were lost. A slice or a
 * state that spans it may have ended anywhere inside. */
#pragma once

#include "analysis/math/span_set.h"

/* A set. */
Spans blind_spots_find(Arena *arena, const Model *model);
