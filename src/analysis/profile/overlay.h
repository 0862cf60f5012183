/* Lays two profiles over each other, for a differential flame graph. */
#pragma once

#include "analysis/profile/profile.h"

/* A profile whose measures come in pairs with the same entries in the same order: first with the
 * weights of `after`, then with those of `before` times `scale`. Ids and folders differ between
 * runs, so threads are matched by stable name, and functions by that and the library's file name.
 */
Profile *overlay_profiles(Arena *arena, const Profile *after, const Profile *before, double scale);
