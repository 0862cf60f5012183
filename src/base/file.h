/* Files and folders. Descriptors, mappings and temporary files last as long as their arena. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* For reading. -1 on failure. */
int file_open(Arena *arena, const char *path, Error *err);
/* Closes `fd` when the arena is freed. */
void file_close_with(Arena *arena, int fd);
/* A nameless file in TMPDIR, for reading and writing. -1 on failure. */
int file_temporary(Arena *arena, Error *err);
/* The same with a path, for another program to read. NULL on failure. */
const char *file_temporary_named(Arena *arena, int *fd, Error *err);

/* Reads all of a file, a pipe or "-" (standard input), up to `limit` bytes. A NUL follows. */
bool file_read(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *err);
bool file_map(Arena *arena, const char *path, Bytes *contents, Error *err);
bool file_map_fd(Arena *arena, int fd, uint64_t size, Bytes *contents, Error *err);
/* Lets mapped pages that were read stop counting as resident. They stay readable. */
void file_forget_pages(Bytes mapped);

/* These retry after signals and short counts, and set errno when they fail.
 * file_read_at returns fewer than `size` bytes only at the end of the file, and -1 on failure. */
int64_t file_read_at(int fd, uint64_t offset, void *buffer, size_t size);
bool file_write_all(int fd, Bytes data);

/* A file being written beside `path`, to take its place whole. Freeing the arena before
 * file_replace_commit removes it. A device or pipe at `path` is written directly. */
typedef struct Replacement {
    int fd;
    const char *path;
    const char *temporary_path; /* For a library that must open the file by name. */
} Replacement;

Replacement *file_replace_begin(Arena *arena, const char *path, Error *err);
bool file_replace_commit(Replacement *replacement, Error *err);
/* For a signal handler that ends the process: removes every replacement not yet committed. */
void file_remove_unfinished(void);
bool file_write(Arena *arena, const char *path, Bytes contents, Error *err);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
bool file_is_same(const char *path, const char *other);
char *file_join(Arena *arena, const char *folder, const char *name);
/* Makes missing parents too. */
bool file_make_folder(Arena *arena, const char *path, Error *err);
/* Appends the names in a folder, sorted, without "." and "..". */
bool file_list(Arena *arena, const char *folder, StringList *names, Error *err);
/* Appends the paths of all regular files below a folder, sorted. Links to folders are skipped. */
bool file_list_tree(Arena *arena, const char *folder, StringList *paths, Error *err);
/* Removes a file, or a folder with its contents, without following links. */
bool file_remove_tree(Arena *arena, const char *path, Error *err);
