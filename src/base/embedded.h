/* Files that the build puts into the program; see sonde_embed in cmake/Generate.cmake. */
#pragma once

#include "base/bytes.h"

typedef struct {
    const char *name; /* NULL ends a list. */
    Bytes contents;   /* A NUL follows. */
} EmbeddedFile;

/* NULL if the list has no such file. */
static inline const EmbeddedFile *embedded_find(const EmbeddedFile *files, Bytes name)
{
    while (files->name && !bytes_is(name, files->name))
        files++;
    return files->name ? files : NULL;
}
