/* Starting an app afresh. */
#pragma once

#include "record/android/app.h"

typedef struct {
    Session *session;
    App *app;
    const char *script; /* Starts it. */
    bool is_locked;     /* The screen is, so the app may draw nothing. */
} Launch;

/* Finds what to start, which is `activity` unless that is NULL, and stops the app. */
bool launch_prepare(Launch *launch, Session *session, App *app, const char *activity, Error *err);
/* Starts the app, and waits for its process. */
bool launch_start(const Launch *launch, Error *err);
/* Android 7 on: starts the app, or brings it forward, and waits until it has drawn. A task that is
 * cleared gets a new activity, as in a warm start. */
typedef enum { LAUNCH_KEEPS_TASK, LAUNCH_CLEARS_TASK } LaunchTask;
bool launch_show(const Launch *launch, LaunchTask task, Error *err);
/* Stops it again. */
bool launch_undo(const Launch *launch, Error *err);
