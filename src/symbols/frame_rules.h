/* Reads, through libdw, how a library's functions keep their callers' registers, and applies
 * that. Registers have DWARF's numbers. One thread at a time. */
#pragma once

#include "symbols/finder.h"

enum { FRAME_MAX_REGISTERS = 32 };

typedef struct {
    size_t word; /* Bytes in an address. */
    unsigned register_count, stack_pointer;
    Bytes stack;
    uint64_t stack_address;
} StackCopy;

typedef struct {
    uint64_t pc;
    uint64_t registers[FRAME_MAX_REGISTERS];
    bool was_interrupted; /* `pc` is the next instruction to run, not a return address. */
} FrameState;

typedef enum { STEP_DONE, STEP_OUTERMOST, STEP_NO_RULE, STEP_PAST_COPY } StepResult;

typedef struct RuleReader RuleReader;
typedef struct FrameRules FrameRules;

/* NULL without libdw. */
RuleReader *rule_reader_new(Arena *arena, Error *err);
/* `library` must last as long as the reader's arena. */
FrameRules *frame_rules_new(RuleReader *reader, const FoundLibrary *library);
/* Turns `state`, which is at `address` of the library, into its caller's. */
StepResult frame_rules_step(FrameRules *rules, uint64_t address, const StackCopy *copy,
                            FrameState *state);

static inline bool stack_copy_read(const StackCopy *copy, uint64_t address, uint64_t *value)
{
    Bytes word = bytes_slice(copy->stack, address - copy->stack_address, copy->word);
    if (word.len != copy->word)
        return false;
    *value = copy->word == 8 ? load_le64(word.ptr) : load_le32(word.ptr);
    return true;
}
