/* Tells from a file's contents what it is: a recording, something else that Sonde writes, or
 * neither. */
#pragma once

#include "base/arena.h"

typedef struct {
    /* That of the exporter or flame graph format that writes it, where there is one.
     * "" for a file that nothing in Sonde writes. */
    const char *name;
    const char *title; /* To follow "is": "a trend database". */
} FileKind;

FileKind file_kind_of(Arena *arena, const char *path);
