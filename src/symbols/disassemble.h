/* Turns machine code into text, with llvm-objdump. */
#pragma once

#include "symbols/binary.h"

typedef struct {
    uint64_t address;
    Bytes text;
} Instruction;

typedef struct {
    Machine machine;
    bool is_thumb;
    uint64_t address;
    Bytes bytes;
    VEC(Instruction) instructions; /* The result, by address. */
} CodeBlock;

typedef VEC(CodeBlock *) CodeBlocks;

/* Runs the program once for each instruction set. A block of an unknown one gets no instructions.
 */
bool disassemble(Arena *arena, CodeBlocks blocks, Error *err);
