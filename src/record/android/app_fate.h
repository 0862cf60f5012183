/* Finds out whether an app died while it was recorded. It looks only at the end, since each look
 * starts a shell that would show in the recording. */
#pragma once

#include "record/android/app.h"

/* Call as soon as the recorder has ended, with the pids that the app had at the start. Sets the
 * session's `app_fate`, unless there was no app or the device does not answer.
 * With `may_restart`, as when the user's script makes cold launches, an app that has a new process
 * is alive unless Android says that the old one crashed or was killed. */
void app_fate_find(Session *session, const App *app, bool may_restart);
