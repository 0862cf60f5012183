/* The mapping.txt files of R8 and ProGuard. A class's members are parsed on first use.
 * One thread at a time. */
#pragma once

#include "base/out.h"
#include "base/vec.h"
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

typedef struct {
    Bytes name; /* CLASS.METHOD */
    int64_t line;
} JavaPlace;

typedef VEC(JavaPlace) JavaPlaces;

/* The original places of a line of a stack trace: the methods that R8 inlined there, innermost
 * first, and then the method itself. Empty if the mapping has no range with that line. */
JavaPlaces java_mapping_retrace(const JavaMapping *mapping, Arena *arena, JavaPlace recorded);
