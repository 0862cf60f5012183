/* Finds the processes that `--app` means. */
#pragma once

#include "model/model.h"

/* A flag for each upid. `app` is a pid, a process name (with or without its folder), or a
 * package, which also covers "package:service". With no match it returns NULL, and the error
 * suggests a name. */
const bool *app_select(Arena *arena, const Model *model, const char *app, Error *err);

/* Whether the name `app` means the process of this main thread, without a search of them all. */
bool app_has_main_thread(const Model *model, const char *app, Utid utid);

/* A NULL selection holds everything. */
bool app_has_process(const bool *selection, Upid upid);
bool app_has_thread(const bool *selection, const Model *model, Utid utid);
