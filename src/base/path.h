/* Paths of this machine, which on Windows have drive letters and backslashes, and what they name.
 * For a path that a recording holds, use bytes_basename. */
#pragma once

#include "base/bytes.h"

/* The last name in a path. */
Bytes path_last_name(const char *path);
/* Whether a name that was read from a file stays inside the folder that it is joined to. */
bool path_is_one_name(const char *name);

bool file_is_regular(const char *path);
/* It exists, but as a device, a pipe or a folder. */
bool file_is_special(const char *path);
