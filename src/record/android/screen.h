/* What a finger would do. */
#pragma once

#include "record/android/session.h"

/* Puts the app in the background, and waits for it to leave the screen. */
bool screen_go_home(Session *session, Error *err);
/* Flings through the middle of the screen, a few times down and as many back. */
bool screen_scroll(Session *session, Error *err);
