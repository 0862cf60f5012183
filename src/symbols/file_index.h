/* The binaries below the paths that the user named, known by build id and name. Only headers
 * are read until one is opened. One thread at a time. */
#pragma once

#include "base/monitor.h"
#include "codec/zip.h"
#include "symbols/binary.h"

/* An archive inside an archive is searched; one inside that is not. */
enum { FILE_INDEX_MAX_NESTING = 2 };

typedef struct {
    const char *name; /* A path, or "ARCHIVE!/ENTRY". */
    Zip *zip;         /* NULL for a plain file. */
    size_t entry, slice;
    Bytes build_id;
    Machine machine;
} IndexedFile;

typedef VEC(IndexedFile) IndexedFiles;

/* A parsed binary and a path by which other programs can read it, if there is one. */
typedef struct {
    const Binary *binary; /* NULL if the file could not be used. */
    const char *name, *path;
} SymbolFile;

typedef struct {
    Arena *arena;
    Monitor *monitor;
    IndexedFiles files;
    IndexedFiles method_maps, line_maps, cpp_files; /* What IL2CPP writes beside a game. */
    StringList perf_maps;
    const char *kallsyms; /* Of a binary_cache. */
} FileIndex;

/* Fails if `path` cannot be read. What is unreadable below it is only warned about. */
bool file_index_add(FileIndex *index, const char *path, Error *err);
/* Adds what a zip holds. Both arguments are borrowed. */
void file_index_add_archive(FileIndex *index, const char *name, Bytes archive);
/* Adds only what a folder's build_id_list names, if it has one. */
void file_index_add_listed(FileIndex *index, const char *folder);

/* An archive's entry is unpacked to a temporary file, which lasts as long as `arena`. */
SymbolFile file_index_open(FileIndex *index, Arena *arena, const IndexedFile *file);
/* For IL2CPP's files. False, after a warning, if it cannot be read. */
bool file_index_read_text(FileIndex *index, Arena *arena, const IndexedFile *file, Bytes *text);
