/* The mapping.txt files of R8 and ProGuard. A class's members are parsed on first use.
 * One thread at a time. */
#pragma once

#include "base/out.h"
#include "model/schema_symbols.h"

typedef struct JavaMapping JavaMapping;

/* Lives as long as `arena`. */
JavaMapping *java_mapping_new(Arena *arena);
/* Reads a mapping file, which may be compressed, or the one inside an app bundle. Where two
 * files rename the same class, the later wins. */
bool java_mapping_add(JavaMapping *mapping, const char *path, Error *err);

/* Appends `text` with its original names. A name that could be several methods lists them all,
 * between " | ". */
void java_mapping_restore(JavaMapping *mapping, AddedKind kind, Bytes text, Out *out);
