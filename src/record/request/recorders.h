/* Hands a checked request to the recorder of its platform, with the defaults filled in. */
#pragma once

#include "base/out.h"
#include "record/request/request.h"

/* One run of a request. */
typedef struct {
    Arena *arena;
    const RecordRequest *request;
    Monitor *monitor;
    const char *path;   /* Where to write. NULL for RECORD_COUNTS. */
    const char *bundle; /* Where Instruments puts its own .trace. */

    /* What the recorder found out. */
    RecordResult *result;
    const char *device; /* "Pixel 8 (Android 14)". NULL for this machine. */
    Out *attributes;    /* To be kept in the recording; see model/attributes.h. */
} RecordRun;

bool recorders_run(RecordRun *run, RecordPlatform platform, Error *err);
