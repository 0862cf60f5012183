/* The files of a zip or a tar, less folders and what macOS adds. The sections of a bug report's
 * main text count as files too, whether it is alone or in an archive. One thread at a time. */
#pragma once

#include "codec/input.h"

#define ARCHIVE_BUG_REPORT "bug report"

typedef struct Archive Archive;

typedef struct {
    const char *name;
    uint64_t size; /* As the archive claims. */
} ArchiveFile;

bool archive_detect(Bytes head);
/* Lives as long as `arena`. NULL on failure. */
Archive *archive_open(Arena *arena, const Input *input, Error *err);

const char *archive_kind(const Archive *archive); /* "zip", "tar" or ARCHIVE_BUG_REPORT */
/* Why some of its files may be missing, or NULL. */
const char *archive_flaw(const Archive *archive);
size_t archive_file_count(const Archive *archive);
ArchiveFile archive_file(const Archive *archive, size_t index);
/* Appends a file's first `most` bytes. On failure `out` has all that could be read. */
bool archive_extract(Archive *archive, size_t index, uint64_t most, Out *out, Error *err);
