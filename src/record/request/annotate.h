/* Adds attributes (model/attributes.h) to a finished recording, whichever recorder wrote it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* `path` is a Perfetto trace or a perf.data. A full disk leaves it as it was. One that is cut
 * short fails with ERROR_CORRUPT, since no reader would reach what was added. */
bool annotate_recording(Arena *arena, const char *path, Bytes attributes, Error *err);
