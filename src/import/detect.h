/* Finds an input's format from its content, through gzip, zstd and zip. */
#pragma once

#include "import/format.h"

/* Replaces `input` by the recording inside it. From a zip that is the largest one, and
 * `input->damage` names any others. NULL on failure. */
const Format *detect_format(Arena *arena, Input *input, Monitor *monitor, Error *err);
