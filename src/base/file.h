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

/* A path that does not exist yet, in a new hidden folder inside `folder` that only the user may
 * enter. That folder goes, with anything else put in it, when the arena is freed or, if the process
 * is killed, in a later sweep. So it is no place for the only copy of anything, such as a recording
 * in progress. Sweeps `folder` first. NULL on failure, with errno set. */
const char *file_scratch(Arena *arena, const char *folder);
/* Removes what file_scratch made in `folder` for processes that are gone. Returns how many. */
size_t file_sweep(Arena *arena, const char *folder);
/* For a signal handler that ends the process: removes its own. */
void file_remove_unfinished(void);

/* Reads all of a file, a pipe or "-" (standard input), up to `limit` bytes. A NUL follows. */
bool file_read(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *err);

/* If the file shrinks meanwhile, what it lost reads as zeros: call file_check_mapped before using a
 * result. Until file_catch_shrinking is called, these take a copy of the file. */
bool file_map(Arena *arena, const char *path, Bytes *contents, Error *err);
bool file_map_fd(Arena *arena, int fd, uint64_t size, Bytes *contents, Error *err);
/* For contents that are checked once and then relied on, so that zeros would not do. They are read
 * whole unless there is an `on_loss`, which file_can_map_trusted tells. */
bool file_map_trusted(Arena *arena, const char *path, Bytes *contents, Error *err);
bool file_can_map_trusted(void);
/* Fails if a file shrank that is or was mapped in this arena or a descendant. */
bool file_check_mapped(Arena *arena, Error *err);
bool file_fail_shrunk(const char *name, Error *err);
/* Lets mapped pages that were read stop counting as resident. They stay readable. */
void file_forget_pages(Bytes mapped);

/* Handles SIGBUS for the whole process, and passes on what is not about these mappings. `on_loss`
 * is NULL, or ends the process from a signal handler when a trusted file has shrunk. */
typedef void (*FileLossHandler)(const char *path);
void file_catch_shrinking(FileLossHandler on_loss);

/* These retry after signals and short counts, and set errno when they fail.
 * file_read_at returns fewer than `size` bytes only at the end of the file, and -1 on failure. */
int64_t file_read_at(int fd, uint64_t offset, void *buffer, size_t size);
bool file_write_all(int fd, Bytes data);

/* A file being written beside `path`, through file_scratch, to take its place whole. Freeing the
 * arena before file_replace_commit removes it. A device or pipe at `path` is written directly. */
typedef struct Replacement {
    int fd;
    const char *path;
    const char *temporary_path; /* For a library that needs a name. NULL for a device or pipe. */
    Arena *scratch;
} Replacement;

Replacement *file_replace_begin(Arena *arena, const char *path, Error *err);
/* Also fails as file_check_mapped does, for the arena that it began with. */
bool file_replace_commit(Replacement *replacement, Error *err);
bool file_write(Arena *arena, const char *path, Bytes contents, Error *err);

/* From now on, whoever may not read `fd` may not read a replacement that is committed in any arena
 * of the same root. */
void file_note_source(Arena *arena, int fd);
/* The same without opening it, since closing a database would drop SQLite's locks. */
void file_note_source_at(Arena *arena, const char *path);
/* For a file that another library is about to make: if it is absent and a source was private, makes
 * it empty and private. */
void file_create_private(Arena *arena, const char *path);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
/* Zero if it is absent. */
uint64_t file_size(const char *path);
bool file_is_same(const char *path, const char *other);
char *file_join(Arena *arena, const char *folder, const char *name);
/* The folder that holds `path`. */
const char *file_parent(Arena *arena, const char *path);
/* Makes missing parents too. */
bool file_make_folder(Arena *arena, const char *path, Error *err);
/* Appends the names in a folder, sorted, without "." and "..". */
bool file_list(Arena *arena, const char *folder, StringList *names, Error *err);
/* Appends the paths of all regular files below a folder, sorted. Links to folders are skipped. */
bool file_list_tree(Arena *arena, const char *folder, StringList *paths, Error *err);
/* Removes a file, or a folder with its contents, without following links. */
bool file_remove_tree(Arena *arena, const char *path, Error *err);
