/* Says which part of a Unity game a stack's own time belongs to. The innermost function that is
 * known decides, so a memcpy or a system call counts for whoever needed it. */
#pragma once

#include "analysis/profile/profile.h"

typedef enum {
    GAME_OTHER,
    GAME_SCRIPTS,
    GAME_ENGINE,
    GAME_RENDERING,
    GAME_PHYSICS,
    GAME_COLLECTOR,
    GAME_DRIVER,
    GAME_OWNER_COUNT
} GameOwner;

const char *game_owner_name(GameOwner owner);

/* Whether the function is in the library of Unity's engine or scripts. */
bool game_has_function(const Profile *profile, const ProfileFunction *function);

/* By stack. */
const GameOwner *game_owners(Arena *arena, const Profile *profile);

/* Moves the entries to stacks whose functions have a `game_owner`, so that reports can group by it.
 */
void game_split_by_owner(Profile *profile);
