/* The apps of a device, for a user to pick one from. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Appends the names of the installed packages, which live in `arena`. */
bool android_list_packages(Arena *arena, const char *serial, StringList *names, Error *err);
