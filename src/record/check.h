/* A failure, as one of the findings of `sonde doctor`. */
#pragma once

#include "record/host/host.h"

/* The first line of an error's message becomes the detail, and the rest the fix. */
static inline HostCheck check_failed(Arena *arena, const char *name, const char *message)
{
    Bytes fix = bytes_of(message);
    const char *detail = arena_cstring(arena, bytes_cut(&fix, '\n'));
    return (HostCheck){name, false, detail, fix.len ? arena_cstring(arena, fix) : NULL};
}
