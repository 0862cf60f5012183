/* Finds the instructions of the functions that frames lie in. One thread at a time. */
#pragma once

#include "symbols/disassemble.h"
#include "symbols/finder.h"

typedef struct {
    Bytes name; /* Not demangled. */
    CodeBlock code;
    const SymbolTable *neighbours;
} MachineFunction;

typedef struct {
    const MachineFunction *function; /* NULL if its code is not to be had, */
    const char *problem;             /* and why. */
    uint64_t address;                /* As the library's file counts. */
} MachinePlace;

typedef struct MachineCode MachineCode;

/* `options` are those that the model was opened with. NULL if a path in them cannot be read. */
MachineCode *machine_code_new(Arena *arena, const Model *model, const SymbolOptions *options,
                              Error *err);
MachinePlace machine_code_locate(MachineCode *code, RowId frame);
/* Fills in the instructions of every function located so far, and names those that they call.
 * Call it once. */
bool machine_code_disassemble(MachineCode *code, Error *err);
