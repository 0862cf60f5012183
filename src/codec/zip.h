/* Reads zip archives, such as APKs, through libzip. One thread at a time. */
#pragma once

#include "base/out.h"

typedef struct Zip Zip;

typedef struct {
    const char *name;
    uint64_t size; /* As the archive claims. */
} ZipEntry;

bool zip_detect(Bytes head);
/* Whether the file ends with a zip that does not begin where the file does. */
bool zip_is_joined(Bytes archive);

/* `archive` is borrowed for the arena's life. NULL on failure. */
Zip *zip_from_bytes(Arena *arena, Bytes archive, Error *err);
size_t zip_entry_count(const Zip *zip);
ZipEntry zip_entry(const Zip *zip, size_t index);
/* Finds its only file, apart from folders and what macOS adds. False if there are more or none. */
bool zip_lone_file(const Zip *zip, size_t *index);
/* Appends an entry's first `most` bytes. On failure `out` has all that could be read.
 * A decompression bomb is an ERROR_LIMIT. */
bool zip_extract(Zip *zip, size_t index, uint64_t most, Out *out, Error *err);
