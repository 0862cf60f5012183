/* The call tree that is kept with a run, for flame graphs between any two runs. It is JSON:
 *
 *     {"measure", "unit", "functions": [name], "origins": [whose code each is],
 *      "nodes": [[parent, function, own weight]], "self": [weight], "total": [weight], "complete"}
 *
 * A parent comes before its children, and is -1 for an outermost call. A large tree is pruned, so
 * "self" and "total" give each function's weights in the whole one. They are absent if unknown.
 * "complete" says that no function was left out. */
#pragma once

#include "analysis/profile/profile.h"
#include "codec/json_writer.h"
#include "trend/message.h"

enum { STACKS_MOST_NODES = 20000 };

/* The heaviest calls and functions, with weights divided by `divisor`. What lay below those calls
 * is summed as "[smaller calls]". NULL if the profile is empty. */
const char *stacks_summarize(Arena *arena, const Profile *profile, double divisor);

/* Checks a tree from outside or from the database, and writes its fields into the open object.
 * Failures are ERROR_USAGE. */
bool stacks_copy(Arena *arena, const json_t *message, JsonWriter *json, Error *err);
