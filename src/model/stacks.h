/* Adds mappings, frames and callsites to a model during an import, each distinct one once. */
#pragma once

#include "base/intmap.h"
#include "model/schema_profile.h"

/* Importers cut deeper stacks at the root end. */
enum { STACKS_MAX_DEPTH = 65536 };

typedef struct Stacks Stacks;

/* Lives as long as `arena`. One for each model; but mappings and frames may
 * come from one, and callsites from another. */
Stacks *stacks_new(Arena *arena, Model *model);

RowId stacks_mapping(Stacks *stacks, const MappingRow *mapping);
/* For formats that name a library and no more. */
RowId stacks_named_mapping(Stacks *stacks, Bytes name, MappingKind kind);
/* `name` is NO_STR where the symbolizer should find it. A caller's `rel_pc` lies inside its call
 * instruction: importers move return addresses back. */
RowId stacks_frame(Stacks *stacks, RowId mapping, uint64_t rel_pc, StrId name);
/* `parent` is NO_ROW at the root. */
RowId stacks_callsite(Stacks *stacks, RowId parent, RowId frame);
/* The callsite of a whole stack, given innermost frame first; NO_ROW if it is empty.
 * A stack that was seen before costs one lookup, however deep it is. */
RowId stacks_path(Stacks *stacks, const RowId *frames, size_t count);

/* stacks_path in steps, for many stacks at once. The second fetches from memory what the third
 * needs. `frames` is borrowed. */
typedef struct {
    const RowId *frames;
    size_t count;
    uint64_t hash;
} StackPath;

void stacks_prepare_path(const Stacks *stacks, const RowId *frames, size_t count, StackPath *path);
void stacks_prefetch_paths(const Stacks *stacks, const StackPath *paths, size_t count);
RowId stacks_finish_path(Stacks *stacks, const StackPath *path);

/* stacks_callsite in steps, for a stack that changes by one frame at a time. A stack's hash follows
 * from its caller's, which is zero at the root. Any thread may work that out. */
uint64_t stacks_extend_hash(const Stacks *stacks, uint64_t caller_hash, RowId frame, size_t depth);
void stacks_prefetch_hash(const Stacks *stacks, uint64_t hash);
/* Its caller must have been asked for before. */
RowId stacks_callsite_by_hash(Stacks *stacks, uint64_t hash, RowId frame, size_t depth);

/* What a library's path suggests, for formats that do not say. */
MappingKind stacks_guess_kind(Bytes path);
