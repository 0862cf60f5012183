/* Finds a sample's callers from its registers and a copy of its stack. It reads x86, x86-64, Arm
 * and arm64 stacks by their call-frame information, and follows frame pointers through code that
 * has none. Where the copy ends, the kernel's walk of frame pointers is taken for as long as the
 * tables say that each function keeps one. */
#pragma once

#include "symbols/frame_rules.h"
#include "symbols/unwind_errors.h"

enum { STACK_WALK_MAX_FRAMES = 4096 };

typedef struct {
    FrameRules *rules;     /* NULL for JIT code, or if the file was not found. */
    uint64_t address;      /* As the file's tables know it. */
    const FrameRule *rule; /* For code without `rules` whose frame is known all the same. */
} CodePlace;

typedef struct {
    Machine machine;        /* Of the sampled process; see machine_from_name. */
    uint64_t register_mask; /* perf's sample_regs_user. */
    Bytes registers;        /* Eight bytes for each bit of the mask. */
    Bytes stack;            /* The valid part of the copy, which starts at the stack pointer. */
    /* The kernel's walk, if there is one: the sampled address, then return addresses. */
    Bytes kernel_walk;
    bool kernel_walk_is_cut; /* It stopped at the kernel's limit. */
} StackSample;

/* What the process had mapped at an address when it was sampled. False if nothing. */
typedef bool (*LocateCode)(void *context, uint64_t address, CodePlace *place);

typedef struct {
    /* Innermost first: the sampled address, then addresses one past an instruction that is under
     * way, as return addresses are. */
    uint64_t addresses[STACK_WALK_MAX_FRAMES];
    size_t count;
    UnwindError error;
} WalkedStack;

void stack_walk(const StackSample *sample, LocateCode locate, void *context, WalkedStack *stack);
