/* A small timeline of a finding's worst moment: the states and slices of the few threads that it
 * names. Its size has a bound, however many events the moment holds. */
#pragma once

#include "analysis/explain/explanation.h"

/* Writes null for a finding that has no thread to draw. web/share/data.ts has the shape. */
void sketch_write_json(Arena *arena, const Model *model, const Finding *finding, JsonWriter *json,
                       const char *key);
