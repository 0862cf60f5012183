/* The user's stored recordings: traces/DATE-TIME-ID/ under Sonde's home, each folder holding the
 * raw file and a versioned meta.json.
 *
 * There is no index, so several processes may use the library at once. A change touches one
 * entry and takes effect by a rename: a crash or a full disk cannot damage another entry.
 * Results live in the arena that is passed. */
#pragma once

#include "base/vec.h"
#include "codec/input.h"
#include "codec/rows.h"

enum { LIBRARY_VERSION = 1, LIBRARY_MAX_NAME = 200 };

/* What, where and how. Any text may be NULL. */
typedef struct {
    const char *name;    /* The user's label. */
    const char *kind;    /* "trace", "cpu", "heap", "instruments", or the format of an import. */
    const char *target;  /* The app, command or processes, or the name of an imported file. */
    const char *device;  /* "Pixel 8 (Android 14)", or a host's name. */
    const char *command; /* What made the entry. */
    int64_t duration_ns; /* Zero if unknown. */
} LibraryMeta;

typedef enum {
    LIBRARY_COMPLETE,
    LIBRARY_UNFINISHED, /* Being recorded, or left by a recorder that failed. */
    LIBRARY_DAMAGED,    /* Its meta.json is unreadable, or its file is gone. */
    LIBRARY_NEWER,      /* A newer Sonde stored it, so it can only be listed and removed. */
} LibraryState;

typedef struct {
    const char *id;     /* Eight hex digits. */
    const char *folder; /* A recorder may put further files here. */
    const char *path;   /* The raw file. NULL if it is gone, or the entry is newer. */
    LibraryState state;
    int64_t created_ns; /* Since 1970. */
    uint64_t bytes; /* Of the raw file or, unless the entry is complete, of all that it holds. */
    LibraryMeta meta;
} LibraryEntry;

typedef VEC(LibraryEntry) LibraryEntries;

/* Newest first. A library that does not exist yet is empty. */
bool library_list(Arena *arena, LibraryEntries *entries, Error *err);

/* `key` is "last" (the newest that is not still being made, which must be whole), an id, a unique
 * prefix of an id or of a folder's name, or a unique label. ERROR_NOT_FOUND if nothing matches,
 * ERROR_USAGE if several do. */
bool library_find(Arena *arena, const char *key, LibraryEntry *entry, Error *err);

/* Fails, and says why, unless the entry has a file that this Sonde may read. */
bool library_check_readable(const LibraryEntry *entry, Error *err);
/* The path of what a user called `name`: itself if it is "-" or exists, else the raw file of
 * the entry that library_find gives. For a set of runs or one of its sides, that is a typical
 * run's. NULL on failure. */
const char *library_resolve(Arena *arena, const char *name, Error *err);

typedef struct {
    const char *path;  /* NULL on failure. */
    const char *owner; /* The name, less any part. */
    const char *part;  /* Or NULL. */
} ResolvedPart;

/* The same, where a name that is no file or entry may be ARCHIVE#PART. */
ResolvedPart library_resolve_part(Arena *arena, const char *name, Error *err);

/* Makes an unfinished entry, whose `path` the caller then writes. If the arena is freed before
 * library_commit, the entry is removed unless something was written. NULL on failure. */
LibraryEntry *library_begin(Arena *arena, const LibraryMeta *meta, const char *file_name,
                            Error *err);
/* Stores `entry->meta`, which may have changed, and marks the entry complete. */
bool library_commit(Arena *arena, LibraryEntry *entry, Error *err);

/* Copies `input` into a new entry. NULL on failure. */
LibraryEntry *library_import(Arena *arena, const Input *input, const LibraryMeta *meta,
                             Monitor *monitor, Error *err);

/* Sets the label. An empty one removes it. */
bool library_rename(Arena *arena, LibraryEntry *entry, const char *name, Error *err);
/* Whether it is between library_begin and library_commit, in any process. */
bool library_is_being_made(const LibraryEntry *entry);
/* Refuses an entry that is being made. */
bool library_remove(Arena *arena, const LibraryEntry *entry, Error *err);

/* An entry as a row, for `sonde list` and the web app. */
enum {
    LIBRARY_COLUMN_ID,
    LIBRARY_COLUMN_CREATED,
    LIBRARY_COLUMN_KIND,
    LIBRARY_COLUMN_NAME,
    LIBRARY_COLUMN_TARGET,
    LIBRARY_COLUMN_DEVICE,
    LIBRARY_COLUMN_DURATION,
    LIBRARY_COLUMN_BYTES,
    LIBRARY_COLUMN_STATE,
    LIBRARY_COLUMN_PATH,
    LIBRARY_COLUMN_COMMAND,
    LIBRARY_COLUMN_COUNT,
};
extern const RowColumn library_columns[LIBRARY_COLUMN_COUNT];
void library_values(Arena *arena, const LibraryEntry *entry, Value values[LIBRARY_COLUMN_COUNT]);

/* The `device` of what is recorded on this machine. May be NULL. */
const char *library_host_name(Arena *arena);
