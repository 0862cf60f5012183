/* Makes a short recording of each kind on an Android device, and checks what is in it. The
 * recordings are thrown away. */
#pragma once

#include "record/request/request.h"

/* No text in it has the device's serial, the app's name or the user's home folder. */
typedef struct {
    const char *device; /* "Pixel 8, Android 14 (API 34), arm64-v8a, production build" */
    HostChecks checks;  /* A check's `fix` has all that its recording said, also if it is `ok`. */
} SelfTest;

/* Takes the device, app, user and duration from `base`. An app is restarted several times.
 * Fails only if there is no device to test; a stop from the monitor ends the list early. */
bool self_test_run(Arena *arena, const RecordRequest *base, Monitor *monitor, SelfTest *report,
                   Error *err);
