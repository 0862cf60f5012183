/* Flutter's DevTools saves its Performance view as JSON, with a Perfetto trace inside as a list of
 * numbers, one for each byte. */
#pragma once

#include "codec/input.h"

bool devtools_export_detect(Bytes head);
/* Replaces the input by that trace. */
bool devtools_export_unpack(Arena *arena, Input *input, Error *err);
