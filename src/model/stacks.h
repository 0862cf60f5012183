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

/* A guess. Once some part of that many have come, room is made for all, in one step. */
void stacks_expect(Stacks *stacks, RowId callsite_count);

RowId stacks_mapping(Stacks *stacks, const MappingRow *mapping);
/* For formats that name a library and no more. */
RowId stacks_named_mapping(Stacks *stacks, Bytes name, MappingKind kind);
/* `name` is NO_STR where the symbolizer should find it. A caller's `rel_pc` lies inside its call
 * instruction: importers move return addresses back. */
RowId stacks_frame(Stacks *stacks, RowId mapping, uint64_t rel_pc, StrId name);
/* `parent` is NO_ROW at the root. */
RowId stacks_callsite(Stacks *stacks, RowId parent, RowId frame);
/* The callsite of a whole stack, given innermost frame first; NO_ROW if it is empty. */
RowId stacks_path(Stacks *stacks, const RowId *frames, size_t count);

/* A stack's hash says where to look for its callsite. It follows from its caller's, which is zero
 * at the root, so any thread can work it out before the caller has been found. */
static inline uint32_t stacks_extend_hash(uint32_t caller_hash, RowId frame)
{
    return ((caller_hash << 16 | caller_hash >> 16) + frame + 1) * 0x9e3779b1U;
}

typedef struct {
    RowId callsite;
    uint32_t hash;
    size_t frame_count;
} StackTip;

#define STACK_EMPTY ((StackTip){.callsite = NO_ROW})

/* The stack that goes on from `tip` with `frames`, which are given innermost first. */
StackTip stacks_descend(Stacks *stacks, StackTip tip, const RowId *frames, size_t count);

/* Starts to fetch from memory what finding that stack needs. */
void stacks_prefetch_hash(const Stacks *stacks, uint32_t hash);

/* What a library's path suggests, for formats that do not say. */
MappingKind stacks_guess_kind(Bytes path);
