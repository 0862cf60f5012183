/* Finds the recordings among an archive's files, and chooses one. */
#pragma once

#include "codec/archive.h"
#include "import/detect.h"

/* The index of the file to read. `notice`, unless it becomes NULL, tells the user of the others.
 * Unless a file is named, `manifest` gets the text of the archive's own, if it has one. */
bool parts_choose(Arena *arena, Archive *archive, const PartRequest *request, size_t *index,
                  const char **notice, Bytes *manifest, Error *err);

bool parts_list(Arena *arena, Archive *archive, const PartRequest *request, ListedParts *listed,
                Error *err);
