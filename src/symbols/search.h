/* One search for a library's files. Private to the finder. */
#pragma once

#include "symbols/finder.h"

typedef struct {
    Finder *finder;
    Arena *arena;
    Bytes build_id; /* The recorded one, or else that of the first file accepted. */
    Bytes name;     /* Of the library's file. */
    Machine machine;
    bool is_64_bit;
    const char *path;  /* Of that file, or of the APK that holds it. */
    const char *entry; /* Its name inside the APK, or NULL. */
    uint64_t offset;
    FoundLibrary found;
    SymbolFile refused; /* One of that name, from the user, with another id. */
} Search;

/* Whether the files so far lack the names or lines that are wanted; or those, or the code. */
bool search_wants_debug_file(const Search *search);
bool search_wants_more(const Search *search);
/* Does nothing for a file without a binary. */
void search_accept(Search *search, SymbolFile file);
/* Accepts the file if it has the wanted id. Returns it if it has another, or none. */
SymbolFile search_try_path(Search *search, const char *path);

/* search_given.c: among the files that the user named. Matching by name is the last resort. */
void search_user_files(Search *search);
void search_index_by_id(Search *search);
void search_index_by_name(Search *search);

/* search_local.c: at the recorded path, and where debug files are installed. */
void search_this_machine(Search *search);
