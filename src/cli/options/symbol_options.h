/* The options that say where symbols are. */
#pragma once

#include "cli/command.h"
#include "symbols/symbolize.h"

extern const Option symbol_options[];

SymbolOptions symbol_options_read(const Invocation *call);
