/* The code that the recorded processes have mapped, and which of its addresses samples reach.
 * One thread at a time. */
#pragma once

#include "base/intmap.h"
#include "record/host/linux/binaries.h"
#include "symbols/stack_walk.h"

typedef enum { CODE_OF_FILE, CODE_OF_JIT, CODE_OF_KERNEL } CodeKind;

/* One build at one path, all that one process has compiled for itself, or the kernel. */
typedef struct {
    CodeKind kind;
    const char *path; /* For JIT code, the name by which perf.data knows its map of symbols. */
    Bytes build_id;
    /* From offsets in a file, or else addresses, to NULL or a FrameRule for JIT code. */
    IntMap reached;

    LocalBinary *local; /* Of a file, unless that could not be read. */
    FrameRules *rules;
    bool told_by_build_id, told_by_number; /* How the records of its mappings say which it is. */

    const char *symbol_map; /* Of JIT code: where its compiler may list names. */
} Code;

typedef VEC(Code *) CodeList;
typedef struct MappedCode MappedCode;

/* `rules` is NULL if no stacks will be unwound. Lives as long as `arena`. */
MappedCode *mapped_code_new(Arena *arena, Binaries *binaries, RuleReader *rules);

/* Opens the file, which replaces whatever it overlaps. */
const Code *mapped_code_map(MappedCode *mapped, const MappedFile *file, uint64_t offset);
void mapped_code_fork(MappedCode *mapped, int32_t parent, int32_t child);

/* Makes it the process whose addresses mapped_code_reach looks up. */
void mapped_code_choose(MappedCode *mapped, int32_t pid);
/* Notes that a sample reached an address. It is a LocateCode, whose context is a MappedCode. */
bool mapped_code_reach(void *context, uint64_t address, CodePlace *place);
void mapped_code_reach_kernel(MappedCode *mapped, uint64_t address);

/* All the code that samples reached. */
CodeList mapped_code_reached(const MappedCode *mapped);
