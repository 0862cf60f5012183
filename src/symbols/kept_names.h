/* The names that were found for one recording, as a file that needs none of the binaries:
 * in its library entry, or beside it in a bundle. docs/symbols.md describes the format. */
#pragma once

#include "base/out.h"
#include "model/schema_symbols.h"

#define KEPT_NAMES_FILE "sonde-names"

/* Where a frame's name came from. A later source takes precedence. */
typedef enum { SOURCE_RECORDING, SOURCE_THIS_MACHINE, SOURCE_KEPT, SOURCE_USER } NameSource;

typedef struct KeptNames KeptNames;

/* Lives as long as `arena`. One thread at a time. */
KeptNames *kept_names_new(Arena *arena);
/* `file` is borrowed, and overrides earlier ones. On failure, what preceded the damage stays. */
bool kept_names_add(KeptNames *kept, Bytes file, Error *err);

/* Names the frames whose entry in `sources` is below SOURCE_KEPT, and updates it. */
void kept_names_apply(const KeptNames *kept, Model *model, bool with_lines, NameSource *sources);
bool kept_names_have_java(const KeptNames *kept);
/* `recorded` itself if nothing is kept for it. */
Bytes kept_names_java(const KeptNames *kept, AddedKind kind, Bytes recorded);

/* Appends the file for the model's added_name table to a memory Out. Source lines that the model
 * lacks are carried over from `previous`, which may be NULL. */
void kept_names_write(const Model *model, const KeptNames *previous, Out *out);
