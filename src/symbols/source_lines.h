/* Asks llvm-symbolizer for frames' source lines and inlined functions. */
#pragma once

#include "symbols/il2cpp_lines.h"
#include "symbols/native.h"

typedef struct {
    Model *model;
    const char *program;
    Il2cppLines *il2cpp;
    Monitor *monitor;
} LineFinder;

/* Gives each site's frame a set in stack_profile_symbol, where the file has lines for it. */
bool source_lines_add(const LineFinder *finder, const SymbolFile *file, const SiteList *sites,
                      Error *err);
