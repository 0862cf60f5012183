/* Finds the text of the source files that debug information names. Those paths come from a
 * recording, which may be a stranger's, and the text may be passed on in a page. So a file is read
 * only if it has the name of a source file and, with links followed, lies below a folder that the
 * user chose. One thread at a time. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    const char *path; /* Where it was found. */
    VEC(Bytes) lines;
    int64_t modified; /* In seconds. */
} SourceFile;

typedef struct SourceFiles SourceFiles;

/* Below `folders`, a file may have moved. Without any, it must be at its recorded path and below
 * the current folder. NULL if one is no folder. */
SourceFiles *source_files_new(Arena *arena, StringList folders, Error *err);
/* NULL, with the reason, if it is not to be had. */
const SourceFile *source_files_read(SourceFiles *files, Bytes recorded, Error *err);

/* What follows the last slash or backslash: games are often built on Windows. */
Bytes source_file_name(Bytes path);
