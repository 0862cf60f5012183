/* The options that say where symbols are. */
#pragma once

#include "cli/command.h"
#include "symbols/symbolize.h"

extern const Option symbol_options[];

SymbolOptions symbol_options_read(const Invocation *call);

/* --source, for the commands that show source text. */
extern const Option source_options[];
