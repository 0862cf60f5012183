/* Names a loaded model's frames from files outside the recording. It runs after the cache, so
 * symbols can be added at any time.
 *
 * A frame's rel_pc is looked up as it is: importers move return addresses back into the call. */
#pragma once

#include "model/model.h"

typedef struct {
    StringList symdirs;  /* Files, folders and archives. */
    StringList mappings; /* R8 or ProGuard mapping files. */
    const char *symfs, *kallsyms, *vmlinux;
    bool lines; /* Fill stack_profile_symbol with source lines and inlined functions. */

    /* Set by whoever opens the recording. Each may be absent. */
    const char *recording; /* Its path. */
    Bytes bundle;          /* The bundle that it came in. */
    const char *keep_in;   /* Its library entry's folder, where names are kept for next time. */
} SymbolOptions;

/* Fails only if something that the options name cannot be used. */
bool symbolize_model(Model *model, const SymbolOptions *options, Monitor *monitor, Error *err);
