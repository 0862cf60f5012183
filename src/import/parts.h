/* Finds the recordings among an archive's files, and chooses one. */
#pragma once

#include "codec/archive.h"
#include "import/detect.h"

/* The index of the file to read. `notice`, unless it becomes NULL, tells the user of the others. */
bool parts_choose(Arena *arena, Archive *archive, const PartRequest *request, size_t *index,
                  const char **notice, Error *err);

bool parts_list(Arena *arena, Archive *archive, const PartRequest *request, ListedParts *listed,
                Error *err);
