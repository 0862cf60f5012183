/* Reads, through libdw or from .ARM.exidx, how a library's functions keep their callers' registers,
 * and applies that. Registers have DWARF's numbers. One thread at a time. */
#pragma once

#include "symbols/finder.h"

enum { FRAME_MAX_REGISTERS = 32 };

typedef struct {
    Machine machine;
    size_t word; /* Bytes in an address. */
    unsigned register_count, stack_pointer, frame_pointer, return_register;
    unsigned perf_pc;
    uint8_t perf_numbers[FRAME_MAX_REGISTERS]; /* Of each DWARF register. */
} Architecture;

/* NULL if its stacks cannot be unwound. */
const Architecture *architecture_of(Machine machine);

typedef struct {
    size_t word;
    Bytes stack;
    uint64_t address;
} StackCopy;

typedef struct {
    uint64_t pc;
    uint64_t registers[FRAME_MAX_REGISTERS];
    bool was_interrupted; /* `pc` is the next instruction to run, not a return address. */
    /* On Arm a frame record may lie anywhere in its frame, so it does not tell where that ends. */
    bool stack_pointer_is_guess;
} FrameState;

/* How to get from one address of a library to its caller. */
typedef struct {
    bool is_outermost;
    bool keeps_frame_record; /* The frame pointer is known to lead to the caller. */
    bool makes_no_frame;     /* The function has put nothing on the stack. */
    bool is_eh_frame;        /* As opposed to .debug_frame, or a convention. */
    const struct Recipe *recipe;
} FrameRule;

typedef struct RuleReader RuleReader;
typedef struct FrameRules FrameRules;

/* NULL without libdw. */
RuleReader *rule_reader_new(Arena *arena, Error *err);
/* The library's files must last as long as the reader's arena. NULL unless it is ELF for an
 * Architecture. */
FrameRules *frame_rules_new(RuleReader *reader, const FoundLibrary *library);
bool frame_rules_are_of_go(const FrameRules *rules);
/* NULL if there is none. Each answer is kept, since libdw replays a function's table for it. */
const FrameRule *frame_rules_find(FrameRules *rules, uint64_t address);

/* For x86 code that saves no register, and has `size` bytes of stack with the return address; or
 * for Arm code that has not touched the stack. Lives as long as the reader. */
const FrameRule *frame_rule_plain(RuleReader *reader, const Architecture *architecture,
                                  uint64_t size);

/* Turns `state` into its caller's. False, with `state` unchanged, if the copy lacks the frame. */
bool frame_rule_step(const FrameRule *rule, const StackCopy *copy, FrameState *state);

static inline bool stack_copy_read(const StackCopy *copy, uint64_t address, uint64_t *value)
{
    Bytes word = bytes_slice(copy->stack, address - copy->address, copy->word);
    if (word.len != copy->word)
        return false;
    *value = copy->word == 8 ? load_le64(word.ptr) : load_le32(word.ptr);
    return true;
}
