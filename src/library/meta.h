/* An entry's meta.json. Private to the library. */
#pragma once

#include "library/library.h"

#define META_FILE "meta.json"

/* Whether the name is one that a raw file may not have. */
bool meta_is_reserved(const char *file_name);

/* Fills in the entry whose `folder` is set. What cannot be read makes it LIBRARY_DAMAGED. */
void meta_read(Arena *arena, LibraryEntry *entry);
/* Replaces the file whole. */
bool meta_write(Arena *arena, const LibraryEntry *entry, Error *err);
