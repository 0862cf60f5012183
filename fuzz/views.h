/* What Sonde makes of a model: analyses, the timeline, exports and SQL's derived tables. */
#pragma once

#include "model/model.h"

/* Runs the one view that `choice` picks, so that an input costs little more than its reading. */
void views_run_one(Arena *arena, const Model *model, uint64_t choice);
