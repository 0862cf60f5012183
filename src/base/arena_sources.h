/* What is known of the files that were read into an arena or its descendants. The functions of
 * file.h keep it; any thread, and a signal handler, may touch it. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"

typedef struct {
    _Atomic(const char *) shrunk; /* The name of a mapped file that lost its end, or NULL. */
    atomic_uint withheld;         /* Permission bits that a copy may not have. In a root only. */
} ArenaSources;

ArenaSources *arena_sources(Arena *arena);
/* NULL for a root. */
Arena *arena_parent(const Arena *arena);
