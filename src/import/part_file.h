/* For what copies or hands over a recording's bytes, rather than reads them. */
#pragma once

#include "codec/input.h"

/* Of an archive, opens the recording that is named or else the largest, since the rest may be
 * private. Any other file is opened as it is. */
bool part_file_open_recording(Arena *arena, const char *name, Input *input, Error *err);
/* Opens a path or a library entry as it is or, for ARCHIVE#PART, that part alone, under its own
 * name. Damage to the archive is a warning. */
bool part_file_open(Arena *arena, const char *name, Input *input, Monitor *monitor, Error *err);
