/* Turns lines of the C++ that IL2CPP generated into lines of C#. The C++ marks where the code of
 * each C# line starts with a comment, and LineNumberMappings.json lists the same marks.
 * One thread at a time. */
#pragma once

#include "symbols/file_index.h"

typedef struct {
    Bytes file;
    int64_t line;
} SourcePlace;

typedef struct Il2cppLines Il2cppLines;

/* Files are read from the index when first needed. Lives as long as the index. */
Il2cppLines *il2cpp_lines_new(FileIndex *index);

/* `function` is the symbol whose code is at `place`, and is defined at `first_line`; no mark before
 * that applies. Leaves `place` as it is if nothing is known. */
void il2cpp_lines_translate(Il2cppLines *lines, Bytes function, int64_t first_line,
                            SourcePlace *place);
