/* The call tree that is kept with a run, for flame graphs between any two runs. It is JSON:
 *
 *     {"measure", "unit", "functions": [name], "origins": [whose code each is],
 *      "nodes": [[parent, function, own weight]]}
 *
 * A parent comes before its children, and is -1 for an outermost call. */
#pragma once

#include "analysis/profile/profile.h"
#include "trend/message.h"

enum { STACKS_KEPT_CALLS = 1500, STACKS_MOST_NODES = 20000 };

/* The heaviest calls of the main measure, with weights divided by `divisor`. What lay below them
 * is summed as "[smaller calls]". NULL if the profile is empty. */
const char *stacks_summarize(Arena *arena, const Profile *profile, double divisor);

/* Checks a tree from outside and returns its text. NULL, with ERROR_USAGE, on failure. */
const char *stacks_read(Arena *arena, const json_t *message, Error *err);
