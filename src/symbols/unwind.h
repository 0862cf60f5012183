/* Unwinds the copies of stacks in a recording, with the libraries on this machine or in the symbol
 * options. Needs libdw. */
#pragma once

#include "symbols/stack_walk.h"
#include "symbols/symbolize.h"

typedef struct {
    uint64_t start, end, offset;
    StrId path, build_id; /* In the model. The id is hex, and may be NO_STR. */
} UnwindMapping;

/* What the process had mapped at an address when it was sampled. False if nothing. */
typedef bool (*FindMapping)(void *context, uint64_t address, UnwindMapping *mapping);

typedef struct Unwinder Unwinder;

/* Set the model's METADATA_RELEASE first. NULL without libdw, or if an option names nothing. */
Unwinder *unwinder_new(Arena *arena, Model *model, const SymbolOptions *options, Error *err);
/* The result is valid until the next call. */
const WalkedStack *unwind_stack(Unwinder *unwinder, const StackSample *sample,
                                FindMapping find_mapping, void *context);

/* The files that a model's stacks were unwound with: paths, or "ARCHIVE!/ENTRY". */
StringList unwind_files_used(Arena *arena, const Model *model);
