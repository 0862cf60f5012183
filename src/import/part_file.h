/* For what copies or hands over a recording's bytes, rather than reads them. */
#pragma once

#include "codec/input.h"

/* Opens a path or a library entry as it is or, for ARCHIVE#PART, that part alone, under its own
 * name. Damage to the archive is a warning. */
bool part_file_open(Arena *arena, const char *name, Input *input, Monitor *monitor, Error *err);
