/* An app on the device: whose copy of it is meant, and what may be done with it. */
#pragma once

#include "record/android/session.h"
#include "record/android/users.h"

typedef enum {
    APP_DEBUGGABLE,
    APP_PROFILEABLE,
    APP_CLOSED,         /* Neither. */
    APP_NOT_DEBUGGABLE, /* Android 10 and 11 do not say whether it is profileable. */
} AppAccess;

typedef struct {
    const char *name;
    const char *user; /* An id, as typed. Default: see app_inspect. */
    bool launches;
} AppRequest;

typedef struct {
    const char *name;    /* The process: a package, "package:service" or a native program. */
    const char *package; /* Quoted for the shell. */
    bool is_installed;
    AppAccess access;

    int user, current_user;
    const char *user_option; /* " --user 10", or "" on a device with one user. */
    VEC(int32_t) pids;       /* Of that user's processes of this name. */
    bool runs_for_others;
} App;

/* Unless a user is named, the app is that of the user for whom it runs, or else has been installed.
 * The current user goes first, and an app to be launched need not be running. */
bool app_inspect(Adb *adb, int api, AppRequest choice, App *app, Error *err);
/* Brings `pids` and `runs_for_others` up to date. */
bool app_find_processes(Adb *adb, int api, App *app, Error *err);

/* Whether the name is that of one process of a package, as "package:service" is. */
bool app_is_one_process(const App *app);

/* Each sets an error that names the cause and the cure, and returns false. */
bool app_fail_missing(Adb *adb, const App *app, Error *err);
bool app_fail_not_running(const App *app, Error *err);
bool app_fail_closed(const App *app, const AndroidDevice *device, Error *err);
