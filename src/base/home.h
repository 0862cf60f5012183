/* Where Sonde keeps things: under SONDE_HOME if that is set, else in the platform's usual
 * places. The folders may not exist yet. NULL if the user has no home. */
#pragma once

#include "base/arena.h"

/* What must last: the library in traces/, and the like. */
const char *home_data_folder(Arena *arena);
/* What may be deleted at any time. */
const char *home_cache_folder(Arena *arena);
