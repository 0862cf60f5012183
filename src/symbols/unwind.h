/* Finds a sample's callers from its registers and a copy of its stack, by the call-frame
 * information of the libraries on this machine or in the symbol options. It reads x86, x86-64
 * and arm64 stacks, needs libdw, and follows frame pointers through code that has no tables. */
#pragma once

#include "symbols/binary.h"
#include "symbols/symbolize.h"

typedef struct {
    uint64_t start, end, offset;
    StrId path, build_id; /* In the model. The id is hex, and may be NO_STR. */
} UnwindMapping;

typedef struct {
    Machine machine;        /* Of the sampled process; see machine_from_name. */
    uint64_t register_mask; /* perf's sample_regs_user. */
    Bytes registers;        /* Eight bytes for each bit of the mask. */
    Bytes stack;            /* The valid part of the copy, which starts at the stack pointer. */
    /* What the process had mapped at an address when it was sampled. False if nothing. */
    bool (*find_mapping)(void *context, uint64_t address, UnwindMapping *mapping);
    void *context;
} UnwindSample;

typedef struct {
    /* Innermost first: the sampled address, then return addresses. Valid until the next call. */
    const uint64_t *addresses;
    size_t count;
    const char *error; /* For perf_sample.unwind_error. NULL if the outermost frame was reached. */
} UnwoundStack;

typedef struct Unwinder Unwinder;

/* Set the model's METADATA_RELEASE first. NULL without libdw, or if an option names nothing. */
Unwinder *unwinder_new(Arena *arena, Model *model, const SymbolOptions *options, Error *err);
UnwoundStack unwind_stack(Unwinder *unwinder, const UnwindSample *sample);

/* The files that a model's stacks were unwound with: paths, or "ARCHIVE!/ENTRY". */
StringList unwind_files_used(Arena *arena, const Model *model);
