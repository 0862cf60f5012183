/* Finds the files that describe a recorded library: among those that the user named, and on
 * this machine. A file whose build id differs is never used. One thread at a time. */
#pragma once

#include "symbols/file_index.h"
#include "symbols/symbolize.h"

/* A folder in a library entry, for the files that its stacks are unwound with. */
#define KEPT_LIBRARIES "libraries"

/* What is known of where a recording was made. */
typedef struct {
    Machine machine;
    bool is_this_machine; /* If so, a file without a build id is taken from its recorded path, */
    int64_t written;      /* unless it changed after this time, in seconds; zero if unknown. */
} Origin;

typedef struct {
    Bytes path, build_id; /* As recorded. The id is hex, and may be empty. */
    uint64_t offset;      /* Of its code, which tells the library if `path` is an APK. */
    bool is_64_bit;       /* False if unknown. */
} LibraryQuery;

/* The stripped library and its debug files, as far as they were found. */
typedef struct {
    VEC(SymbolFile) files;
    bool is_from_user, is_matched_by_id;
    uint64_t offset_in_apk;
} FoundLibrary;

typedef struct {
    const SymbolOptions *options;
    Origin origin;
    FileIndex index;
} Finder;

Origin origin_of(const Model *model, const SymbolOptions *options);

/* `options` is borrowed. NULL if a path in them cannot be read. */
Finder *finder_new(Arena *arena, const SymbolOptions *options, Origin origin, Monitor *monitor,
                   Error *err);
/* Also searches the libraries that came in the options' bundle. */
void finder_add_bundle(Finder *finder);
/* The result has no files if none fits, and lasts as long as `arena`. */
FoundLibrary finder_find(Finder *finder, Arena *arena, const LibraryQuery *query);

/* The finished table of all its files' functions. */
SymbolTable found_symbols(Arena *arena, const FoundLibrary *library);
/* The file that best tells how it was laid out in memory: one with the code, if any has it. */
const Binary *found_layout(const FoundLibrary *library);
/* NULL if no file has line tables. */
const SymbolFile *found_lines(const FoundLibrary *library);
