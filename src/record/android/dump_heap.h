/* An app's Java heap as an hprof, through `am dumpheap`. What android.h says holds here too. */
#pragma once

#include "record/android/android.h"

typedef struct {
    AndroidTarget target; /* One app. Its pids and duration are not read. */
    bool with_bitmaps;
    const char *output;
} DumpHeapOptions;

/* If the device does not allow it for this app, nothing is changed or written, the call succeeds,
 * and `*obstacle` says why, as a clause. Otherwise that is NULL. */
bool android_dump_heap(Arena *arena, const DumpHeapOptions *options, Monitor *monitor,
                       AndroidResult *result, const char **obstacle, Error *err);
