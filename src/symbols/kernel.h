/* Finds the symbols of a recorded kernel, which lay at a random address. */
#pragma once

#include "model/schema_profile.h"
#include "symbols/finder.h"
#include "symbols/symbol_lists.h"

typedef struct {
    FoundLibrary image;  /* No files without a vmlinux. */
    uint64_t image_bias; /* To add to a recorded address. */
    Kallsyms list;       /* Empty without one. */
    uint64_t list_bias;  /* If not zero, the list is of another boot, and useless for modules. */
    bool is_list_from_user;
} KernelSymbols;

bool kernel_is_image(Bytes mapping_name);

/* What a recording's frames ask of the kernel's symbols. */
typedef struct {
    RowId image;      /* The kernel's own mapping, or NO_ROW. */
    bool needs_names; /* This machine's kallsyms is read only then. */
    bool has_modules;
    VEC(uint64_t) addresses; /* Those in the image. */
} KernelQuery;

/* Fails if a file in the options cannot be used. */
bool kernel_find(Finder *finder, Arena *arena, const Model *model, const KernelQuery *query,
                 KernelSymbols *kernel, Error *err);

/* An importer that knows that kernel_find will want this machine's kallsyms may have another thread
 * read it meanwhile. The model keeps it. The second uses nothing that an import changes. */
bool kernel_is_worth_listing_early(Arena *arena, const Model *model, Bytes build_id,
                                   bool has_modules);
const Kallsyms *kernel_list_early(const Model *model);
