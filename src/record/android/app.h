/* An app on the device: what may be done with it, and starting it. */
#pragma once

#include "record/android/session.h"

typedef enum {
    APP_DEBUGGABLE,
    APP_PROFILEABLE,
    APP_CLOSED,         /* Neither. */
    APP_NOT_DEBUGGABLE, /* Android 10 and 11 do not say whether it is profileable. */
} AppAccess;

typedef struct {
    const char *name;    /* The process: a package, "package:service" or a native program. */
    const char *package; /* Quoted for the shell. */
    bool is_installed, is_running;
    AppAccess access;
    const char *start_script; /* Set by app_stop. */
} App;

bool app_inspect(Adb *adb, int api, const char *name, App *app, Error *err);

/* Each sets an error that names the cause and the cure, and returns false. */
bool app_fail_missing(Adb *adb, const App *app, Error *err);
bool app_fail_not_running(const App *app, Error *err);
bool app_fail_closed(const App *app, const AndroidDevice *device, Error *err);

/* Finds what to launch, which is `activity` unless that is NULL, and stops the app. */
bool app_stop(Session *session, App *app, const char *activity, Error *err);
/* Starts a stopped app, and waits for its process. */
bool app_launch(Session *session, const App *app, Error *err);
