/* Who waits for whom in a thread dump. */
#pragma once

#include "base/vec.h"
#include "model/schema_report.h"

typedef struct {
    RowId blocker;    /* A row of dumped_thread, or NO_ROW. */
    bool is_inferred; /* It serves a call of the same name; the dump does not say whose. */
} ThreadWait;

/* By row of dumped_thread. */
const ThreadWait *thread_waits_find(Arena *arena, const Model *model);

/* The interface and method of the binder call in a stack, such as "IPackageManager.getInstaller".
 * NULL if it has none. */
const char *thread_waits_binder_call(Arena *arena, const Model *model, RowId callsite);
/* A frame's name, with R8's undone. */
Bytes thread_waits_frame_name(const Model *model, RowId callsite);
