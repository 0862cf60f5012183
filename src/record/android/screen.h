/* What a finger would do. */
#pragma once

#include "record/android/session.h"

/* Keeps the screen from timing out for this long, or until the session ends, which needs a folder.
 * Only a touch or a key puts the timeout off, and a launch from the shell is neither. */
bool screen_keep_on(Session *session, int64_t duration, Error *err);
/* Puts the app in the background, and waits for it to leave the screen. */
bool screen_go_home(Session *session, Error *err);
/* Flings through the middle of the screen, a few times down and as many back. */
bool screen_scroll(Session *session, Error *err);
