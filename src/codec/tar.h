/* Lists the files of a tar archive in memory: POSIX, pax or GNU. */
#pragma once

#include "base/vec.h"

typedef struct {
    Bytes name, contents;
} TarFile;

typedef VEC(TarFile) TarFiles;

typedef struct {
    TarFiles files; /* Regular ones. Their contents are borrowed from the archive. */
    bool is_whole;  /* If not, the last file may be cut short and others missing. */
} Tar;

bool tar_detect(Bytes head);
Tar tar_read(Arena *arena, Bytes archive);
