/* Perfetto writes a valid trace even when a heap profiler gave nothing. This finds out whether the
 * heaps that were asked for arrived, and warns of the likely cause if not. */
#pragma once

#include "record/android/app.h"

/* `app` may be NULL. A file that cannot be read back is left alone. */
void trace_review(const Session *session, const Config *config, const App *app, const char *path);
