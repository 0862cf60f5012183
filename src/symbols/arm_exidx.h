/* Reads .ARM.exidx, the unwind table of 32-bit Arm ("Exception Handling ABI for the Arm
 * Architecture"). It describes a function's frame as it is between the prologue and the epilogue,
 * so the usual instructions of those are read too. Any bytes are safe to read. */
#pragma once

#include "symbols/elf_file.h"

enum { ARM_SP = 13, ARM_LR = 14, ARM_PC = 15, ARM_REGISTER_COUNT = 16 };

typedef struct {
    ElfSection index, table, text;
} ArmTables;

typedef struct {
    unsigned base_register;
    uint32_t size;                        /* From that register to the caller's stack pointer. */
    uint32_t saved;                       /* A bit for each register that is on the stack, */
    uint32_t offsets[ARM_REGISTER_COUNT]; /* and its distance from the base. */
} ArmFrame;

ArmTables arm_exidx_tables(const ElfFile *elf);
/* False if the tables do not say how to unwind from this address. */
bool arm_exidx_find(const ArmTables *tables, uint64_t address, ArmFrame *frame);
