/* Puts builds of an app on the device by turns, and then puts back the one that was there, compiled
 * as it was. Builds only replace each other: nothing is uninstalled, so the app's data stays. */
#pragma once

#include "record/android/app.h"

typedef struct {
    Session *session;
    App *app;
    StringList apks; /* On this machine. */
    bool had_app;
} Builds;

/* Saves the installed build in the session's folder if there are `apks`, and pushes
 * those. If Sonde dies later, the session's undo script does what builds_end does. */
bool builds_begin(Builds *builds, Session *session, App *app, StringList apks, Error *err);
bool builds_install(Builds *builds, size_t index, Error *err);
/* `filter` is one of ART's, such as "speed". */
bool builds_compile(Builds *builds, const char *filter, Error *err);
/* Warns of what it could not put back. */
void builds_end(Builds *builds);
