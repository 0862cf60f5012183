/* Finds an input's format from its content, through gzip, zstd and zip. */
#pragma once

#include "import/format.h"

/* Replaces `input` by the recording inside it. From a zip that is the largest one, and
 * `input->damage` names any others. NULL on failure. */
const Format *detect_format(Arena *arena, Input *input, Monitor *monitor, Error *err);

/* The format that a file's first bytes match best, which is NULL with MATCH_NONE. */
Match detect_head(Bytes head, const Format **format);
/* The first bytes under one layer of gzip or zstd, or `head` itself if it is not compressed. */
Bytes detect_unpack_head(Arena *arena, Bytes head);
