/* Tells other processes, and other threads, that a file or folder is still being written. The lock
 * goes with its owner, also a killed one. Where a file system has no locks, nothing is locked. */
#pragma once

#include "base/arena.h"

/* Until the arena is freed. */
void file_lock(Arena *arena, const char *path);
bool file_is_locked(const char *path);
