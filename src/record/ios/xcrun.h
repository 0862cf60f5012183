/* Runs the tools behind xcrun. */
#pragma once

#include "base/subprocess.h"
#include "record/ios/ios.h"

/* `argv` starts with "xcrun". Fails, with what the tool said, unless it exits with 0. */
bool xcrun_ask(Arena *arena, const char *const *argv, int64_t timeout, Bytes *output, Error *err);
/* The end of what it printed, for a message. xctrace reports errors on either stream. */
Bytes xcrun_complaint(Arena *arena, Subprocess *process);

/* `wanted` is as IosOptions.device. */
bool simulator_choose(Arena *arena, const char *wanted, Simulator *simulator, Error *err);
/* The pid of a running app. */
bool simulator_find_app(Arena *arena, const Simulator *simulator, const char *app, int64_t *pid,
                        Error *err);
