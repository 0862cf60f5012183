/* Asks llvm-symbolizer for frames' source lines and inlined functions. */
#pragma once

#include "symbols/native.h"

/* NULL, with an error that says how to install it, if there is none. SONDE_SYMBOLIZER names it. */
const char *source_lines_find_program(Arena *arena, Error *err);

/* Gives each site's frame a set in stack_profile_symbol, where the file has lines for it. */
bool source_lines_add(Model *model, const char *program, const SymbolFile *file,
                      const SiteList *sites, Monitor *monitor, Error *err);
